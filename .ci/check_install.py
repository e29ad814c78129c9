"""Install the last commit as users do, outside the checkout, and use what was installed."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from contextlib import contextmanager
from importlib.metadata import distributions
from pathlib import Path
from threading import Timer

ROOT = Path(__file__).resolve().parent.parent
CONSTRAINTS = f"--constraint={ROOT / 'constraints.txt'}"
SERVE_SECONDS = 300


class Environment:
    def __init__(self, folder):
        self.folder = folder
        self.bin = folder / "bin"
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)

    def run(self, program, *arguments, text="", should_fail=False):
        command = [self.bin / program, *arguments]
        done = subprocess.run(command, cwd=self.folder, input=text, capture_output=True, text=True)
        if bool(done.returncode) != should_fail or "Traceback" in done.stderr:
            sys.exit(f"{program} {arguments} gave {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stderr if should_fail else done.stdout

    def install(self, *arguments):
        output = self.run("pip", "install", "--no-compile", "-vv", CONSTRAINTS, *arguments)
        # On a registry, a stranger could own these names.
        assert not re.search(r"to search for versions of bothost", output), "pip asked an index"

    def plugins(self):
        listing = json.loads(self.run("bothost", "plugins", "--json"))
        return {plugin["distribution"]: plugin for plugin in listing}

    def needing(self, name):
        """The installed distributions that declare a dependency on this one."""
        paths = [str(path) for path in self.folder.glob("lib/*/site-packages")]
        return {d.name for d in distributions(path=paths) if name in (d.requires or ())}

    @contextmanager
    def serving(self):
        command = [self.bin / "bothost", "serve", "bot", "--port=0"]
        with subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.PIPE, text=True
        ) as server:
            watchdog = Timer(SERVE_SECONDS, server.kill)
            watchdog.start()
            try:
                ready = next((line for line in server.stdout if "Listening on" in line), None)
                assert ready, "bothost serve did not start"
                yield ready.split()[-1]
            finally:
                watchdog.cancel()
                server.terminate()

    def start_a_bot(self):
        for name, plugin in self.plugins().items():
            assert not plugin["failure"], f"{name} is broken: {plugin['failure']}"
        self.run("bothost", "init", "bot")
        with self.serving() as url:
            status, replies = fetch(f"{url}/webhooks/rest/webhook", b'{"message": "hello"}')
        assert status == 200 and replies[0]["text"], replies


def fetch(url, body=None):
    try:
        with urllib.request.urlopen(url, body, timeout=30) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        return error.code, None


def check_git_url(scratch):
    environment = Environment(scratch / "from-git")
    environment.install(f"git+{ROOT.as_uri()}")
    environment.start_a_bot()
    print("An install from a git URL serves a new bot.")


def check_wheels(scratch):
    environment, clone, dist = Environment(scratch / "from-wheels"), scratch / "c", scratch / "dist"
    subprocess.run(["git", "clone", "-q", ROOT, clone], check=True)
    environment.run("pip", "wheel", CONSTRAINTS, "--wheel-dir", dist, clone)
    shutil.rmtree(clone)
    environment.install(*dist.glob("bothost*.whl"))
    environment.start_a_bot()
    print("An install from wheels serves a new bot.")

    everything = environment.plugins()
    for name in everything:
        dependants = environment.needing(name)
        environment.run("pip", "uninstall", "-y", name)
        left = environment.plugins()
        assert left.keys() == everything.keys() - {name}
        for other in left.keys() - dependants:
            assert left[other] == everything[other], f"{other} changed when {name} was removed"
        check_life_without(name, environment)
        environment.install("--no-deps", *dist.glob(f"{name.replace('-', '_')}-*.whl"))
        print(f"Uninstalling {name} removes only its features.")


def check_life_without(name, environment):
    if name in ("bothost-core-dst", "bothost-flows", "bothost-stores"):
        # The new bot needs these, so it is told what is missing.
        assert "plugin" in environment.run("bothost", "shell", "bot", should_fail=True)
        return
    assert "Bot:" in environment.run("bothost", "shell", "bot", text="hello\n")
    if name == "bothost-channels":
        with environment.serving() as url:
            assert fetch(f"{url}/health")[0] == 200
            assert fetch(f"{url}/webhooks/rest/")[0] == 404


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        check_git_url(Path(folder))
        check_wheels(Path(folder))
