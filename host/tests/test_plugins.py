import json
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from bothost import BotError, hookimpl
from bothost._loading.plugins import Registry
from bothost.cli import main
from bothost.testing import open_bot, write_files

BOT = """
intents: [a]
responses: {utter_a: [text: A]}
rules: [{rule: a, steps: [intent: a, action: utter_a]}]
"""
HOOK = "from bothost import hookimpl\n@hookimpl\n"
BROKEN = {
    "import missing_library": "No module named 'missing_library'",
    "raise SystemExit('go away')": "SystemExit: go away",
    HOOK + "def register_polices(): return {}": "Did you mean 'register_policies'",
    HOOK + "def register_policies(): 1 / 0": "ZeroDivisionError",
    HOOK + "async def register_policies(): return {}": "is async",
    HOOK + "def register_policies(host): return {}": "host",
    HOOK + "def register_policies(): return [1]": "must return a dict",
    HOOK + "def register_policies(): return {'Acme': 'nowhere:Acme'}": "No module named 'nowhere'",
}


@pytest.fixture(params=BROKEN, ids=BROKEN.values())
def cause(request, tmp_path, monkeypatch):
    """Installs a broken plugin, and gives the cause that should be reported."""
    module = f"acme_{list(BROKEN).index(request.param)}"
    files = {
        f"{module}.py": request.param,
        "acme_bot-1.0.dist-info/METADATA": "Name: acme-bot\nVersion: 1.0\n",
        "acme_bot-1.0.dist-info/entry_points.txt": f"[bothost]\nacme = {module}\n",
    }
    monkeypatch.syspath_prepend(write_files(tmp_path / "site", files))
    return BROKEN[request.param]


def test_a_broken_plugin_is_listed_with_its_cause(cause):
    assert CliRunner().invoke(main, ["--help"]).exit_code == 0
    listing = {
        p["name"]: p for p in json.loads(CliRunner().invoke(main, ["plugins", "--json"]).stdout)
    }
    assert cause in listing["acme"]["failure"]
    assert "RulePolicy" in listing["policies"]["provides"]["policies"]


async def test_a_broken_plugin_stops_only_a_bot_that_needs_it(cause):
    async with open_bot({"bot.yml": BOT}) as bot:
        assert await bot.say("/a") == ["A"]
    with pytest.raises(BotError) as refusal:
        async with open_bot({"bot.yml": BOT + "policies: [name: Acme]"}):
            pass
    assert "acme (acme-bot)" in str(refusal.value)
    assert cause in str(refusal.value)


def test_two_plugins_cannot_share_a_name():
    rival = SimpleNamespace(register_policies=hookimpl(lambda: {"RulePolicy": object}))
    with pytest.raises(BotError, match=r"policies \(bothost-policies\) and rival both offer"):
        Registry(extra={"rival": rival}).load("policies", "RulePolicy")


def test_only_the_chosen_plugins_load():
    assert Registry(only=["core_dst"]).names("policies") == []
