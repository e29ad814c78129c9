"""Python in Monty, an interpreter without access to the host, in worker processes."""

import ast
import asyncio
from contextlib import AsyncExitStack
from functools import lru_cache
from typing import TYPE_CHECKING

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost_workflow.sandbox.outcome import Outcome, read_outcome, too_slow
from bothost_workflow.values import plain

if TYPE_CHECKING:
    from pydantic_monty import AsyncMonty, ResourceLimits

WORKERS = 4
MAX_LOG = 20_000


class Python:
    def __init__(self, seconds: float, memory: int) -> None:
        self._seconds = seconds
        self._memory = memory
        self._open = AsyncExitStack()
        self._opening = asyncio.Lock()
        self._pool: AsyncMonty | None = None

    async def close(self) -> None:
        self._pool = None
        await self._open.aclose()

    async def run(self, code: str, inputs: JsonObject) -> Outcome:
        from pydantic_monty import AsyncMonty, MontyError

        async with self._opening:
            self._pool = self._pool or await self._open.enter_async_context(
                AsyncMonty(max_processes=WORKERS, request_timeout=self._seconds + 2)
            )
        limits: ResourceLimits = {
            "max_feed_duration_secs": self._seconds,
            "max_total_sleep_secs": self._seconds,
            "max_memory": self._memory,
        }
        log = ""

        def printed(stream: str, text: str) -> None:
            nonlocal log
            log += text[: MAX_LOG - len(log)]

        call, arguments = _invocation(code, plain(inputs))
        script = f"{code}\nimport json as _json\n_json.dumps({{'result': {call}}})"
        try:
            async with self._pool.checkout(limits=limits) as session:
                text = await session.feed_run(
                    script, inputs={"_arguments": arguments}, print_callback=printed
                )
        except MontyError as error:
            is_slow = str(error).startswith("TimeoutError")
            raise (too_slow(self._seconds) if is_slow else BotError(str(error)[:1_000])) from None
        return Outcome(read_outcome(str(text)).result, log)


def _invocation(code: str, inputs: JsonObject) -> tuple[str, JsonObject]:
    """One parameter that names no input takes them all. Otherwise they go by name."""
    main = _main(code)
    names = [argument.arg for argument in [*main.args.args, *main.args.kwonlyargs]]
    if len(names) == 1 and names[0] not in inputs:
        inputs = {names[0]: inputs}
    elif not main.args.kwarg:
        inputs = {name: inputs[name] for name in names if name in inputs}
    waiting = "await " if isinstance(main, ast.AsyncFunctionDef) else ""
    return f"{waiting}main(**_arguments)", inputs


@lru_cache(maxsize=64)
def _main(code: str) -> ast.FunctionDef | ast.AsyncFunctionDef:
    try:
        statements = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError) as error:
        raise BotError(f"SyntaxError: {error}") from None
    for found in reversed(statements):
        if isinstance(found, ast.FunctionDef | ast.AsyncFunctionDef) and found.name == "main":
            return found
    raise BotError("The script should define a function named main.")
