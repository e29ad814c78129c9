"""What a plugin's author is told of the usual slips, and the fixtures that they test with."""

import re
import subprocess
import sys
import threading

import pytest
from click.testing import CliRunner

from bothost import BotError
from bothost._loading.plugins import PluginRegistry
from bothost.cli import main
from bothost.testing import BlockingBot, open_bot, write_files
from bothost.testing.blocking import Background

BOT = """
plugins: [mine.py]
intents: [a, b]
responses: {utter_a: A, utter_b: B}
rules: [{rule: a, steps: [intent: a, action: utter_a]}]
policies: [name: RulePolicy, name: Mine]
"""
PLUGIN = """import time
from bothost import *
class Mine({base}):
    {body}
{decorator}
def register_policies(): return {{"Mine": Mine}}
"""
PROPOSE = "\n    async def propose(self, view): pass"


def files(body, base="Policy", decorator="@hookimpl"):
    return {"bot.yml": BOT, "mine.py": PLUGIN.format(body=body, base=base, decorator=decorator)}


@pytest.mark.parametrize(
    ("plugin", "complaint"),
    [
        (files("def propse(self, view): pass"), r"yml:6: Mine lacks 'async def propose\(self, v"),
        (files("pass", base="Action"), "Mine should subclass bothost.policy.Policy"),
        (files("def __init__(self): pass" + PROPOSE), "cannot call Mine.__init__.*prepare"),
        (files("def __init__(self, *a): pass" + PROPOSE), "does not call its base.*prepare"),
        (files("async def prepare(self): pass" + PROPOSE), "Mine.prepare is never awaited"),
        (files("settings = Settings" + PROPOSE), "write 'settings: Settings'"),
        (files("settings: dict" + PROPOSE), "subclass of bothost.Settings"),
        (files(PROPOSE, decorator=""), "register_policies needs the decorator @hookimpl"),
        (files("x = y"), r"mine.py cannot be loaded: NameError.*line 4"),
        (files("async def start(self): 1 / 0" + PROPOSE), "'Mine' could not start: Zero.*line 4"),
        (files("def start(self): 1 / 0" + PROPOSE), "'Mine' could not start: Zero.*line 4"),
    ],
)
def test_a_slip_is_named_before_any_turn(start_bot, plugin, complaint):
    with pytest.raises(BotError, match=complaint):
        start_bot(plugin)


@pytest.mark.parametrize(
    ("result", "complaint"),
    [
        ("'utter_b'", "propose returned a str"),
        ("Proposal('uter_b')", "It proposed 'uter_b'.* Did you mean 'utter_b'"),
        ("Proposal(['utter_b'])", r"(cannot use 'list' as a dict key \()?unhashable"),
        ("time.sleep(60)", "The turn took over 1 s"),
    ],
)
def test_a_bad_proposal_is_blamed_on_its_policy_and_spoils_one_turn(
    start_bot, caplog, result, complaint
):
    plugin = files(f"def propose(self, view): return {result}")
    limit = "limits: {turn_seconds: 1}" if "sleep" in result else ""
    bot = start_bot({**plugin, "bot.yml": BOT + limit})
    bot.expect("/b", re.compile("^Sorry"))
    assert re.search(f"Mine failed in 'user': {complaint}", caplog.text)
    bot.expect("/a", "A")


def test_the_listing_shows_a_name_that_two_plugins_claim(tmp_path, monkeypatch):
    installed = ",".join(plugin.name for plugin in PluginRegistry().plugins)
    monkeypatch.setenv("BOTHOST_DISABLE_PLUGINS", installed)  # listing them would import them all
    write_files(tmp_path, {"bot.yml": "plugins: [one.py, two.py]"})
    write_files(tmp_path, dict.fromkeys(["one.py", "two.py"], files(PROPOSE)["mine.py"]))
    listing = CliRunner().invoke(main, ["plugins", str(tmp_path)]).stdout
    assert listing.count("broken: one.py and two.py both offer 'Mine'") == 2


def test_a_plain_def_does_the_work_of_an_async_one(start_bot):
    proposal = "Proposal('action_listen' if view.state.latest_action == 'utter_b' else 'utter_b')"
    start_bot(files(f"def propose(self, view): return {proposal}")).expect("/b", "B")


@pytest.mark.parametrize("expected", [(), ("a",), ("A", "A"), (re.compile("B"),), (..., ...)])
def test_expect_fails_on_any_difference(start_bot, expected):
    bot = start_bot(files(PROPOSE))
    bot.expect("/a", ...)
    with pytest.raises(AssertionError, match=r"got +'A'\n +the turn +intent a"):
        bot.expect("/a", *expected)


def test_the_blocking_bot_serves_its_api_and_leaves_no_thread():
    before = set(threading.enumerate())
    with Background() as background:
        bot = BlockingBot(background.enter(open_bot(files(PROPOSE))), background)
        bot.say("/a", "ada")
        tracker = bot.request("GET", "/conversations/ada/tracker").json()
        assert tracker["latest_message"]["text"] == "/a"
    assert not [t for t in set(threading.enumerate()) - before if t.name == "bothost"]


def test_the_pytest_plugin_costs_other_projects_no_heavy_library():
    script = (
        "import sys, pytest; before = set(sys.modules); import bothost.testing.fixtures;"
        "print(*{m.split('.')[0] for m in sys.modules.keys() - before} - sys.stdlib_module_names)"
    )
    imported = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert set(imported.split()) == {"bothost", "lazy_loader"}
