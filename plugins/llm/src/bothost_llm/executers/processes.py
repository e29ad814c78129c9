"""Executers that run in a process of their own, which can be stopped at its timeout."""

import ast
import asyncio
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress
from pathlib import Path

from bothost import BotError, Turn
from bothost.jsonio import JsonObject, dumps
from bothost.threads import cancel_all
from bothost_llm.executers import MAX_OUTPUT_BYTES, Executer, ExecuterSettings, Outcome, outcome_of

_RUNNER = Path(__file__).with_name("run_code.py")


class ScriptSettings(ExecuterSettings):
    script_path: str
    args: list[str] = []


class ScriptExecuter(Executer):
    settings: ScriptSettings

    def prepare(self) -> None:
        path = self.find(self.settings.script_path)
        needs_python = path.suffix == ".py" and not os.access(path, os.X_OK)
        self._command = [*([sys.executable] if needs_python else []), str(path)]

    async def execute(self, slots: JsonObject, turn: Turn) -> Outcome:
        command = [*self._command, *self.settings.args, dumps(slots).decode()]
        return await _run(command, self.context.root)


class PythonSettings(ExecuterSettings):
    code: str
    config: JsonObject = {}


class PythonExecuter(Executer):
    settings: PythonSettings

    def prepare(self) -> None:
        try:
            compile(self.settings.code, "code", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        except (SyntaxError, ValueError) as error:
            message = f"'{self.name}' will fail. Its code is not valid Python: {error}"
            self.context.problems.warning(self.where, message)

    async def execute(self, slots: JsonObject, turn: Turn) -> Outcome:
        job = {"code": self.settings.code, "data": slots, "config": self.settings.config}
        return await _run([sys.executable, "-P", str(_RUNNER)], self.context.root, dumps(job))


async def _run(command: list[str], folder: Path, given: bytes | None = None) -> Outcome:
    process = await asyncio.create_subprocess_exec(
        *command,
        cwd=folder,
        stdin=PIPE if given else DEVNULL,
        stdout=PIPE,
        stderr=PIPE,
        start_new_session=True,
    )
    assert process.stdout and process.stderr
    readers = [asyncio.create_task(_read(p)) for p in (process.stdout, process.stderr)]
    try:
        if process.stdin and given:
            process.stdin.write(given)
            process.stdin.close()
        output, errors = await asyncio.gather(*readers)
        status = await process.wait()
    except BaseException:
        await _end(process, readers)
        raise
    if status:
        last_line = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise BotError(f"It ended with status {status}. {last_line}")
    return outcome_of(output)


async def _read(pipe: asyncio.StreamReader) -> bytes:
    try:
        await pipe.readexactly(MAX_OUTPUT_BYTES + 1)
    except asyncio.IncompleteReadError as ended:
        return ended.partial
    raise BotError(f"Its output is larger than {MAX_OUTPUT_BYTES:,} bytes.")


async def _end(process: Process, readers: list[asyncio.Task[bytes]]) -> None:
    with suppress(ProcessLookupError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)  # with whatever it has started
    await cancel_all(readers)
    with suppress(TimeoutError):  # a pipe is closed only once it has been read to its end
        await asyncio.wait_for(process.communicate(), 1)
