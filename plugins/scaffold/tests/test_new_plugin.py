import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from bothost.cli import main
from bothost_scaffold.names import HOOKS


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def new_plugin(*arguments):
    return CliRunner().invoke(main, ["new-plugin", *arguments])


def python(*arguments, **environment):
    command, environment = [sys.executable, "-m", *arguments], {**os.environ, **environment}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, input="hello")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_every_kind_passes_its_own_tests_with_pytest_alone():
    for kind in HOOKS:
        assert new_plugin(kind, f"acme-{kind}").exit_code == 0
    folders = [f"bothost-acme-{kind}" for kind in HOOKS]
    sources = os.pathsep.join(f"{folder}/src" for folder in folders)
    alone = ["--disable-plugin-autoload", "-p", "bothost.testing.fixtures"]
    output = python("pytest", "-v", *alone, *folders, PYTHONPATH=sources)
    assert output.count("test_a_conversation PASSED") == len(HOOKS)
    assert "skipped" not in output


def test_pip_installs_it_and_its_bot_answers():
    new_plugin("store", "acme", "--folder", "a folder")
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    python("pip", "install", *offline, "--target", "site", "./a folder")
    assert Path("site/bothost_acme/py.typed").exists()
    assert python("bothost", "shell", "a folder/bot", PYTHONPATH="site") == "Bot: Hello!\n"
    assert Path("a folder/bot/.bothost/acme.db").exists()


@pytest.mark.parametrize(
    ("given", "name", "cls"),
    [
        ("My Gateway", "my_gateway", "MyGatewayChannel"),
        ("MyGatewayChannel", "my_gateway_channel", "MyGatewayChannel"),
        ("bothost-my--gateway-", "my_gateway", "MyGatewayChannel"),
        ("class", "class", "ClassChannel"),
        ("bothost-2", "bothost_2", "Bothost2Channel"),
    ],
)
def test_a_name_is_tidied(given, name, cls):
    assert new_plugin("Channel", given, "--folder", ".").exit_code == 0
    project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
    assert project["entry-points"]["bothost"] == {name: f"bothost_{name}"}
    assert f"class {cls}(Channel)" in Path(f"src/bothost_{name}/channel.py").read_text()
    for path in Path().rglob("*.py"):
        compile(path.read_text(), path, "exec")


@pytest.mark.parametrize(
    ("kind", "name", "complaint"),
    [
        *(("policy", n, "cannot name") for n in ("", "2fa", "../x", "café", "a\n", "a" * 41)),
        ("policy", "null", "would not be a name"),
        ("policy", "NLU", "taken by the plugin nlu"),
        ("channel", "rest", "taken by the plugin channels"),
        ("channel", "rules", "a key of bot.yml"),
        ("chanel", "acme", "is not one of"),
    ],
)
def test_an_unusable_name_is_refused_and_nothing_is_written(kind, name, complaint):
    result = new_plugin(kind, name)
    assert result.exit_code != 0
    assert complaint in result.stderr
    assert not any(Path().iterdir())


def test_existing_files_are_left_alone():
    mine = Path("bothost-acme/README.md")
    mine.parent.mkdir()
    mine.write_text("mine")
    assert "already exists" in new_plugin("policy", "acme").stderr
    assert "already exists" in new_plugin("policy", "acme", "--folder", str(mine)).stderr
    assert "cannot be written" in new_plugin("policy", "acme", "--folder", f"{mine}/x").stderr
    assert [path.read_text() for path in mine.parent.iterdir()] == ["mine"]
