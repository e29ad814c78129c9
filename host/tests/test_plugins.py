import json
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from bothost import BotError, hookimpl
from bothost._loading.plugins import PluginRegistry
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
        PluginRegistry(extra={"rival": rival}).load("policies", "RulePolicy")


def test_only_the_chosen_plugins_load():
    assert PluginRegistry(only=["core_dst"]).names("policies") == []


def offering(function, **options):
    return SimpleNamespace(register_policies=hookimpl(**options)(function), identity=object())


def test_wrappers_run_around_the_others_and_may_change_their_offers():
    calls, kept = [], {"Mine": int}

    def new_style():
        calls.append("before")
        results = yield
        for offers in results:
            offers.pop("Mine", None)
        return [*results, {"Mine": str}]

    def old_style():
        outcome = yield
        outcome.force_result([*outcome.get_result(), {"Old": float}])

    extra = {
        "new": offering(new_style, wrapper=True),
        "old": offering(old_style, hookwrapper=True),
        "plain": offering(lambda: calls.append("plain") or kept),
        "broken": offering(lambda: 1 / 0),
    }
    registry = PluginRegistry(["policies"], extra)
    assert [registry.load("policies", name) for name in ("Mine", "Old")] == [str, float]
    assert "RulePolicy" in registry.offered_by(registry.plugins[0], "policies")
    assert (calls, kept) == (["before", "plain"], {"Mine": int})
    assert [plugin.name for plugin in registry.plugins if plugin.failure] == ["broken"]


def passes_on():
    return (yield)


def fails_before():
    raise SystemExit("no")
    yield


def fails_after():
    return (yield)["RulePolicy"]


def forgets_to_return():
    yield


@pytest.mark.parametrize("wrapper", [fails_before, fails_after, forgets_to_return])
def test_a_failing_wrapper_stops_nothing_else(wrapper):
    functions = {"inner": passes_on, "bad": wrapper, "outer": passes_on}
    registry = PluginRegistry(
        ["policies"], {n: offering(f, wrapper=True) for n, f in functions.items()}
    )
    assert registry.load("policies", "RulePolicy").__name__ == "RulePolicy"
    assert [plugin.name for plugin in registry.plugins if plugin.failure] == ["bad"]


def test_tryfirst_and_trylast_order_the_offers():
    extra = {
        "a": offering(lambda: {"last": int}, trylast=True),
        "b": offering(lambda: {"second": int}),
        "c": offering(lambda: {"third": int}),
        "d": offering(lambda: {"first": int}, tryfirst=True),
    }
    assert PluginRegistry([], extra).names("policies") == ["first", "second", "third", "last"]


async def test_a_variable_in_archived_settings_is_reported_with_its_line(monkeypatch):
    monkeypatch.setenv("DUCKLING", "http://127.0.0.1:1")
    bot_file = """policies:
- name: RulePolicy
  model_token: ${TOKEN}
pipeline: [{name: DucklingEntityExtractor, url: "${DUCKLING}"}]
slots: {a: text}
responses: {utter_ask_a: Well?}
workflows: {flow: flow.yml}
forms:
  form:
    required_slots: [a]
    validate:
      a: {message: "${value} is too much",
          choices: ["${CHOICE}"]}
"""
    flow = """steps:
- js: 'function main() { const A = 1; return {a: `${A}`} }'
- {http: 'http://127.0.0.1', headers: {Authorization: 'Bearer ${KEY}'}}
"""
    async with open_bot({"bot.yml": bot_file, "flow.yml": flow}) as bot:
        found = [str(w) for w in bot.project.problems.of("warning") if "stays as" in w.message]
    assert [text.partition(" stays")[0] for text in found] == [
        "flow.yml:3: ${KEY}",
        "bot.yml:3: ${TOKEN}",
        "bot.yml:13: ${CHOICE}",
    ]
