"""Throwaway database servers on free loopback ports, for tests and benchmarks to crash."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Self
from urllib.parse import urlsplit

START_SECONDS = 180


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        return int(placeholder.getsockname()[1])


def find_program(name: str) -> str | None:
    debian = ["/usr/sbin", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]
    return shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), *map(str, debian)]))


class ThrowawayServer(ABC):
    """A context manager. `crash` and `start` keep its data and its port."""

    program: ClassVar[str]
    url_pattern: ClassVar[str]
    ready_line: ClassVar[str]
    crash_signal: ClassVar[str] = "SIGKILL"

    def __init__(self, *options: str) -> None:
        self.options = options
        self.port = free_port()
        self.password = secrets.token_hex()
        self.url = self.url_pattern.format(password=self.password, port=self.port)

    @abstractmethod
    def _arguments(self) -> list[str]: ...

    def _initialize(self) -> None:  # noqa: B027
        """Make the data folder."""

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="bothost-server-"))
        self._as_owner: dict[str, Any] = {"cwd": self.folder}
        if os.geteuid() == 0:  # the databases refuse to run as root
            shutil.chown(self.folder, "nobody")
            self._as_owner["user"] = "nobody"
        self._initialize()
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.crash()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        log, deadline = self.folder / "log", time.monotonic() + START_SECONDS
        with log.open("w") as output:
            command = self._command(self.program, *self._arguments(), *self.options)
            self.process = subprocess.Popen(command, stdout=output, stderr=output, **self._as_owner)
        while self.ready_line not in log.read_text():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.crash()
                raise RuntimeError(f"{self.program} did not start:\n{log.read_text()}")
            time.sleep(0.02)

    def crash(self) -> None:
        self.process.send_signal(signal.Signals[self.crash_signal])
        self.process.wait()

    def _command(self, program: str, *arguments: str) -> list[str]:
        return [find_program(program) or program, *arguments]

    def _run(self, *command: str) -> None:
        subprocess.run(self._command(*command), check=True, capture_output=True, **self._as_owner)


class ThrowawayPostgreSql(ThrowawayServer):
    program = "postgres"
    url_pattern = "postgresql://bothost:{password}@127.0.0.1:{port}/postgres"
    ready_line = "ready to accept connections"
    crash_signal = "SIGQUIT"  # ends all of its processes with no checkpoint

    def _initialize(self) -> None:
        (self.folder / "password").write_text(self.password)
        options = "-D data -U bothost --pwfile password -A scram-sha-256 -E UTF8 --no-locale -N"
        self._run("initdb", *options.split())

    def _arguments(self) -> list[str]:
        return ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]


class ThrowawayPgBouncer(ThrowawayServer):
    """In transaction mode. Its one option is the URL of the server behind it."""

    program = "pgbouncer"
    url_pattern = ThrowawayPostgreSql.url_pattern
    ready_line = "process up"

    def __init__(self, url: str) -> None:
        super().__init__()
        self._behind = urlsplit(url)

    def _initialize(self) -> None:
        behind = self._behind
        (self.folder / "users").write_text(f'"bothost" "{self.password}"')
        (self.folder / "pool.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={behind.port} "
            f"user={behind.username} password={behind.password}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\n"
            "unix_socket_dir =\nauth_file = users\nauth_type = scram-sha-256\n"
            "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
        )

    def _arguments(self) -> list[str]:
        return ["pool.ini"]


class ThrowawayMariaDb(ThrowawayServer):
    program = "mariadbd"
    url_pattern = "mysql://bothost:{password}@127.0.0.1:{port}/bothost"
    ready_line = "ready for connections"

    def _initialize(self) -> None:
        (self.folder / "init.sql").write_text(
            "CREATE DATABASE IF NOT EXISTS bothost;\n"
            f"GRANT ALL ON *.* TO bothost@'127.0.0.1' IDENTIFIED BY '{self.password}';\n"
        )
        self._run("mariadb-install-db", *self._data(), "--skip-test-db")

    def _arguments(self) -> list[str]:
        files = [f"--init-file={self.folder}/init.sql", f"--socket={self.folder}/socket"]
        return [*self._data(), *files, "--bind-address=127.0.0.1", f"--port={self.port}"]

    def _data(self) -> list[str]:
        small = "--innodb-log-file-size=8M"
        return ["--no-defaults", f"--datadir={self.folder}/data", "--skip-name-resolve", small]


class ThrowawayRedis(ThrowawayServer):
    """Durable, unless its options say otherwise."""

    program = "redis-server"
    url_pattern = "redis://:{password}@127.0.0.1:{port}/0"
    ready_line = "Ready to accept connections"

    def _arguments(self) -> list[str]:
        address = f"--bind 127.0.0.1 --port {self.port} --requirepass {self.password}"
        return [*address.split(), "--appendonly", "yes", "--appendfsync", "always", "--save", ""]


class ThrowawayMongoDb(ThrowawayServer):
    program = "mongod"
    url_pattern = "mongodb://127.0.0.1:{port}"
    ready_line = "Waiting for connections"

    def _arguments(self) -> list[str]:
        address = f"--bind_ip 127.0.0.1 --port {self.port} --nounixsocket"
        return [*address.split(), "--dbpath", ".", "--wiredTigerCacheSizeGB", "0.25"]


class ThrowawayMongoReplicaSet(ThrowawayMongoDb):
    """Of one member."""

    def _arguments(self) -> list[str]:
        return [*super()._arguments(), "--replSet", "test"]

    def __enter__(self) -> Self:
        from pymongo import MongoClient

        super().__enter__()
        members = [{"_id": 0, "host": f"127.0.0.1:{self.port}"}]
        with MongoClient[Any](self.url, directConnection=True) as client:
            client.admin.command("replSetInitiate", {"_id": "test", "members": members})
        return self


def throwaway(kind: type[ThrowawayServer], *options: str) -> ThrowawayServer:
    """For a test, which skips if the server is not installed, or fails in CI."""
    import pytest

    if not find_program(kind.program):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"{kind.program} is not installed; see CONTRIBUTING.md")
    return kind(*options)
