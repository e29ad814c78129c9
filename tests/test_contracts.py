"""The bundled parts keep the promises that any plugin's must."""

import re
import subprocess
import sys
from types import SimpleNamespace

import pytest

from bothost import Settings, hookimpl
from bothost._loading.plugins import PluginRegistry
from bothost.services import Knowledge, Passage
from bothost.testing import MemoryStore, contracts
from bothost.testing.contracts.base import SAMPLE_BOT

REGISTRY = PluginRegistry()


def offering(kind, **parts):
    return {"local": SimpleNamespace(**{f"register_{kind}": hookimpl(lambda: parts)})}


def offered(kind, *plugins):
    chosen = [plugin for plugin in REGISTRY.plugins if plugin.name in plugins]
    return [name for plugin in chosen for name in REGISTRY.offered_by(plugin, kind)]


def each(parts):
    """Runs a suite once for each of the parts."""

    @pytest.fixture(autouse=True, params=list(parts))
    def choose(self, request):
        self.part = request.param
        vars(self).update(getattr(self, "special", {}).get(self.part, {}))

    return choose


class TestTracker(contracts.TrackerContract):
    part = "dialogue"


class TestPolicies(contracts.PolicyContract):
    # UnexpecTEDIntentPolicy always abstains, and an agent's policies work only as a set.
    choose = each(["RulePolicy", "MemoizationPolicy", "AugmentedMemoizationPolicy", "TEDPolicy"])


class TestActions(contracts.ActionContract):
    choose = each(offered("actions", "core_dst"))
    special = {
        "response": {"name": "utter_order"},
        "form": {
            "name": "drinks",
            "bot": {
                "bot.yml": SAMPLE_BOT.replace("utter_greet", "utter_ask_drink")
                + "forms: {drinks: {required_slots: [drink]}}"
            },
        },
        "function": {
            "settings": {"function": "contract_functions.pour"},
            "bot": {
                "bot.yml": SAMPLE_BOT,
                "contract_functions.py": "def pour(call): call.set_slot('drink', call.text)",
            },
        },
        "custom": {
            "bot": {
                "bot.yml": SAMPLE_BOT + "action_endpoint: {actions_module: contract_actions}",
                "contract_actions.py": """
from rasa_sdk import Action

class Custom(Action):
    def name(self):
        return "custom"

    def run(self, dispatcher, tracker, domain):
        dispatcher.utter_message(response="utter_order")
        return []
""",
            },
        },
    }


class TestComponents(contracts.ComponentContract):
    choose = each(offered("components", "core_dst", "nlu"))


class TestMemoryStore(contracts.StoreContract):
    part = "memory"
    extra = offering("stores", memory=MemoryStore)
    test_data_outlives_the_store = test_two_stores_on_the_same_data_say_so_and_agree = None
    test_two_stores_take_turns_with_a_conversation = None
    test_two_stores_only_ever_add_to_the_end_of_a_queue = None
    test_each_store_hears_each_broadcast_once_and_in_order = None


class WordSettings(Settings):
    sources: list[str]


class WordKnowledge(Knowledge):
    """The smallest knowledge base that can keep the contract."""

    settings: WordSettings

    async def sync(self):
        folders = [self.context.root / source for source in self.settings.sources]
        self.texts = {path.name: path.read_text() for f in folders for path in f.iterdir()}

    async def search(self, query, limit=5):
        def words(text):
            return set(re.findall(r"\w+", text.lower()))

        found = [Passage(t, name, len(words(t) & words(query))) for name, t in self.texts.items()]
        return sorted(found, key=lambda passage: -passage.score)[:limit]


class TestKnowledge(contracts.KnowledgeContract):
    part = "words"
    extra = offering("knowledge", words=WordKnowledge)


def test_a_suite_fails_a_faulty_part_with_pytest_alone(tmp_path):
    (tmp_path / "test_careless.py").write_text("""
import bothost
from bothost.testing import MemoryStore
from bothost.testing.contracts import StoreContract

class Careless(MemoryStore):
    async def finish(self, job):
        self._jobs.clear()

class Plugin:
    @bothost.hookimpl
    def register_stores(self):
        return {"careless": Careless}

class TestCareless(StoreContract):
    part = "careless"
    extra = {"mine": Plugin()}
    durable = False
""")
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-q"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "2 failed, " in output
    assert "assert [] == [Job(" in output
