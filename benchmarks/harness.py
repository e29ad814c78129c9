"""What the benchmarks share: pinned processes, their CPU time and memory, and Markdown tables."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

BOTHOST = [sys.executable, "-m", "bothost"]
START_SECONDS = 600
SERVER_CORE, LOAD_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
ENVIRONMENT = {**os.environ, "RASA_TELEMETRY_ENABLED": "false", "SANIC_HOST": "127.0.0.1"}


class Server(NamedTuple):
    port: int
    pid: int


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def pinned(*command: object) -> list[str]:
    return ["taskset", "-c", str(SERVER_CORE), *map(str, command)]


def copy_bot(source: Path, folder: Path) -> Path:
    """Without the modes of its files, which may be read-only."""
    for path in filter(Path.is_file, source.rglob("*")):
        copy = folder / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    return folder


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        return placeholder.getsockname()[1]


def cost_of(command: Iterable[object], folder: Path, check: bool = True) -> Cost:
    """Run a command to its end on the server's core."""
    log_path, started = folder / "command.log", time.perf_counter()
    with log_path.open("w") as log:
        process = subprocess.Popen(
            pinned(*command), cwd=folder, env=ENVIRONMENT, stdout=log, stderr=log
        )
    _, status, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
    if check and process.returncode:
        sys.exit(f"{process.args} failed:\n{log_path.read_text()}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


@contextmanager
def serving(command: Iterable[object], folder: Path) -> Iterator[Server]:
    """Run a command with `--port` on the server's core, and yield once it takes connections."""
    port, log_path = free_port(), folder / "serve.log"
    with log_path.open("w") as log:
        process = subprocess.Popen(
            pinned(*command, "--port", port), cwd=folder, env=ENVIRONMENT, stdout=log, stderr=log
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _answers(port):
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{process.args} did not start:\n{log_path.read_text()}")
            time.sleep(0.01)
        yield Server(port, process.pid)
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        process.kill()


def cpu_seconds(pid: int) -> float:
    """Of a process and all below it, ended ones included."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
        return own + sum(map(cpu_seconds, _children(pid)))
    except (FileNotFoundError, ProcessLookupError):
        return 0.0


def resident_megabytes(pid: int) -> float:
    """Of a process and all below it."""
    own = re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return (int(own[1]) / 1024 if own else 0) + sum(map(resident_megabytes, _children(pid)))


def markdown(header: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _children(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


def _answers(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), START_SECONDS) as probe:
        probe.sendall(b"GET /health HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n")
        return bool(probe.recv(1))
    return False
