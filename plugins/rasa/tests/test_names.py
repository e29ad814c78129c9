"""Where the `rasa.*` names are provided, and what a missing one says."""

import os
import subprocess
import sys

import pytest

from bothost import BotError
from bothost.testing import open_bot, write_files

BOT = """
intents: [hello]
actions: [action_hello]
rules: [{rule: hello, steps: [intent: hello, action: action_hello]}]
action_endpoint: {actions_module: actions}
"""
ACTIONS = """
from pathlib import Path
import rasa
from rasa.nlu.utils import write_json_to_file
from rasa.utils.endpoints import read_endpoint_config
from rasa_sdk import Action

class Hello(Action):
    def name(self):
        return "action_hello"

    def run(self, dispatcher, tracker, domain):
        here = Path(__file__).parent
        write_json_to_file(here / "a.json", {"é": 1})
        endpoint = read_endpoint_config(here / "more.yml", "shop")
        read = rasa.shared.utils.io.read_json_file(here / "a.json")
        dispatcher.utter_message(f"{read} {endpoint.url} {endpoint.kwargs}")
        return []
"""
COMPONENT = {"bot.yml": "pipeline: [name: own.A]"}


async def test_actions_in_the_process_have_the_utilities(monkeypatch):
    monkeypatch.setenv("SHOP", "shop")
    files = {"bot.yml": BOT, "actions.py": ACTIONS, "more.yml": "shop: {url: '${SHOP}', a: no}"}
    async with open_bot(files) as bot:
        assert await bot.say("/hello") == ["{'é': 1} shop {'a': 'no'}"]


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("from rasa.core.agent import Agent", "rasa.core.agent"),
        ("import rasa.core.policies.policy", "rasa.core.policies"),
        ("from rasa.engine.graph import GraphSchema", "rasa.engine.graph.GraphSchema"),
        ("import rasa; rasa.shared.utils.io.bcolors", "rasa.shared.utils.io.bcolors"),
    ],
)
@pytest.mark.parametrize("files", [COMPONENT, {"bot.yml": BOT.replace("e: actions", "e: own")}])
async def test_a_missing_name_gives_one_message(files, line, name):
    with pytest.raises(BotError) as caught:
        async with open_bot(
            {**files, "own.py": "import helper_of_own", "helper_of_own.py": f"\n{line}"}
        ):
            pass
    message = str(caught.value)
    assert f"helper_of_own.py, line 2, needs {name}, which bothost does not provide" in message
    assert message.count("docs/porting.md") == 1


def python(code, folder, path=""):
    paths = os.pathsep.join(filter(None, [str(path), os.environ.get("PYTHONPATH")]))
    check = "from bothost import app, project; from pathlib import Path\n"
    check += "bot = app.read_project(project.Source(Path.cwd())); app.check_parts(bot)\n"
    command, environment = [sys.executable, "-c", check + code], {**os.environ, "PYTHONPATH": paths}
    return subprocess.check_output(command, cwd=folder, env=environment, text=True)


def test_a_bot_with_no_code_loads_none_of_it(tmp_path):
    write_files(tmp_path, {"bot.yml": "intents: [hello]"})
    code = "import sys, importlib.util as u; print(u.find_spec('rasa'), *sys.modules)"
    found, *modules = python(code, tmp_path).split()
    assert found == "None"
    assert {"sanic", "bothost_rasa.provided", "bothost_rasa.custom"}.isdisjoint(modules)


def test_an_installed_rasa_is_neither_hidden_nor_added_to(tmp_path):
    site = write_files(tmp_path / "site", {"rasa/__init__.py": "class Base: pass"})
    bot = write_files(tmp_path / "bot", {**COMPONENT, "own.py": "from rasa import Base as A"})
    code = (
        "import importlib.util as u; print(u.find_spec('rasa.engine'), *bot.problems.of('error'))"
    )
    assert python(code, bot, site).startswith(
        f"None bot.yml:1: 'own.A' is built on the Rasa at {site}"
    )


def test_a_folder_named_rasa_is_no_installed_rasa(tmp_path):
    own = "from rasa.shared.nlu.constants import TEXT; print(TEXT)"
    write_files(tmp_path, {**COMPONENT, "own.py": own, "rasa/notes.txt": ""})
    assert python("", tmp_path) == "text\n"
