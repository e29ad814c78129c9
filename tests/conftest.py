"""Real server processes, for tests that go through the command line and HTTP."""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import pytest

START_SECONDS = 120


@contextmanager
def running(arguments, folder, find_url, **environment):
    """Run `python -m ...` until the block ends. `find_url` gets its output until it is ready."""
    with tempfile.NamedTemporaryFile("a+") as log:

        def output():
            log.seek(0)
            return log.read()

        process = subprocess.Popen(
            [sys.executable, "-m", *map(str, arguments)],
            cwd=folder,
            env={**os.environ, **environment},
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            deadline = time.monotonic() + START_SECONDS
            while not (url := find_url(output())):
                if process.poll() is not None or time.monotonic() > deadline:
                    pytest.fail(f"{arguments[0]} did not start:\n{output()}", pytrace=False)
                time.sleep(0.02)
            yield SimpleNamespace(url=url, process=process, output=output)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)  # its own group, with any workers
            process.wait()


@pytest.fixture(scope="session")
def serve():
    """`with serve(folder, *flags) as server` runs `bothost serve`, with the API, on a free port."""

    def find_url(output):
        return (match := re.search(r"Listening on (\S+)\n", output)) and match[1]

    def start(folder, *flags):
        return running(["bothost", "serve", "--port=0", "--enable-api", *flags], folder, find_url)

    return start


@pytest.fixture(scope="session")
def serve_actions():
    """`with serve_actions(folder) as server` runs a `rasa_sdk` server on a free port."""

    def start(folder):
        with socket.create_server(("127.0.0.1", 0)) as placeholder:
            host, port = placeholder.getsockname()

        def find_url(output):
            with suppress(ConnectionError), socket.create_connection((host, port)):
                return f"http://{host}:{port}/webhook"
            return None

        arguments = ["rasa_sdk", "--actions", "actions", "--port", port]
        return running(arguments, folder, find_url, SANIC_HOST=host)

    return start


@pytest.fixture(scope="session")
def start_module():
    """`running`, for a test that needs a command line of its own."""
    return running
