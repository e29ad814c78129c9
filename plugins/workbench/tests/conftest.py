import asyncio
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from bothost import Incoming
from bothost.app import connect_store, create_bot, read_project, ready_model
from bothost.cli import main
from bothost.project import Source
from bothost.testing import write_files

SHOP = """
pipeline:
- name: KeywordIntentClassifier
- name: RegexEntityExtractor
policies:
- name: RulePolicy
- name: MemoizationPolicy
intents: [greet, bye, wave, order, inform, pay, joke]
entities: [item]
slots:
  item:
    type: text
    influence_conversation: false
    mappings: [{type: from_entity, entity: item}]
  paid: {type: bool, mappings: [{type: custom}]}
  total: {type: any, mappings: [{type: custom}]}
forms:
  order_form: {required_slots: [item]}
actions: [action_pay]
responses:
  utter_greet:
  - {text: Hello!, buttons: [{title: Order, payload: /order}]}
  - {text: Hello Slack!, channel: slack}
  utter_bye: [{text: Bye.}]
  utter_joke: [{text: Ha.}]
  utter_ask_item: [{text: Which item?}]
  utter_ordered: [{text: "One {item}."}]
  utter_total: [{text: "That is {total}."}]
  utter_thanks: [{text: Thanks.}]
  utter_declined: [{text: Declined.}]
nlu:
- {intent: greet, examples: "- hello"}
- {intent: bye, examples: "- goodbye"}
- {intent: order, examples: "- order"}
- {intent: inform, examples: "- [tea](item)"}
- {intent: pay, examples: "- pay"}
- {intent: joke, examples: "- joke"}
- {lookup: item, examples: "- tea\\n- cake"}
rules:
- {rule: greet, steps: [intent: greet, action: utter_greet]}
- {rule: wave, steps: [intent: wave, action: utter_greet]}
- {rule: bye, steps: [intent: bye, action: utter_bye]}
- {rule: joke, steps: [intent: joke, action: utter_joke]}
- {rule: order, steps: [intent: order, action: order_form, active_loop: order_form]}
- rule: submit
  condition: [active_loop: order_form]
  steps:
  - action: order_form
  - active_loop: null
  - slot_was_set: [requested_slot: null]
  - action: utter_ordered
stories:
- story: paid
  steps: [intent: pay, action: action_pay, slot_was_set: [paid: true], action: utter_thanks]
- story: declined
  steps: [intent: pay, action: action_pay, slot_was_set: [paid: false], action: utter_declined]
"""


@pytest.fixture
def run(tmp_path):
    """Runs `bothost test` on a small shop, with `tests` as its tests/test_it.yml."""

    def run(tests, *flags, files=None):
        given = {} if tests is None else {"tests/test_it.yml": tests}
        folder = write_files(tmp_path / "shop", {"bot.yml": SHOP, **given, **(files or {})})
        return CliRunner().invoke(main, ["test", str(folder), *flags], catch_exceptions=False)

    return run


@pytest.fixture
def results(run):
    def results(tests, *flags, files=None):
        outcome = run(tests, "--json", *flags, files=files)
        assert outcome.stdout, outcome.stderr
        found = json.loads(outcome.stdout)
        assert outcome.exit_code == (0 if found["passed"] else 1)
        return found

    return results


@pytest.fixture
def mismatches(results):
    """Each mismatch of a run as (line, what, expected, got)."""

    def mismatches(tests, *flags, files=None):
        found = results(tests, *flags, files=files)
        cases = (found["stories"] or found["conversations"])["cases"]
        return [
            (int(m["where"].rpartition(":")[2]), m["what"], m["expected"], m["got"])
            for case in cases
            for line in case["lines"]
            for m in line["mismatches"]
        ]

    return mismatches


@pytest.fixture
def cli():
    def cli(*arguments, **options):
        return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False, **options)

    return cli


@pytest.fixture
def shop(tmp_path):
    return write_files(tmp_path / "shop", {"bot.yml": SHOP})


@pytest.fixture
def joker(tmp_path):
    """The shop, with a policy of the LLM tier that breaks into a form for a joke."""
    policy = """
from bothost import Policy, Proposal, Tier, hookimpl

class Joker(Policy):
    tier = Tier.GENERATIVE

    async def propose(self, view):
        return None

    async def interrupt(self, view):
        if view.state.latest_message["text"] == (self.context.root / "cue.txt").read_text():
            return Proposal("utter_joke", reason="Cued.")

register_policies = hookimpl(lambda: {"Joker": Joker})
"""
    bot = SHOP.replace("policies:\n", "plugins: [joker.py]\npolicies:\n- name: Joker\n")
    return write_files(tmp_path / "joker", {"bot.yml": bot, "joker.py": policy, "cue.txt": "well?"})


@pytest.fixture
def talk():
    """Sends messages to the bot in a folder, through its own store, and returns the last texts."""

    async def converse(model, store, messages, channel):
        async with create_bot(model, store) as bot:
            for sender, text in messages:
                replies = await bot.handle(Incoming(sender, text, channel))
        return [reply.text for reply in replies]

    def talk(folder, *messages, channel="rest", **flags):
        project = read_project(Source(folder, **flags))
        store = connect_store(project.context())
        return asyncio.run(converse(ready_model(project), store, messages, channel))

    return talk


@pytest.fixture
def rasa(tmp_path):
    """A bot, and the database that Rasa 3.6.21 wrote while serving it."""
    here = Path(__file__).parent
    folder = tmp_path / "bot"
    shutil.copytree(here.parents[2] / "tests/conformance/rasa/form_validation", folder)
    with closing(sqlite3.connect(tmp_path / "rasa #1.db")) as database:
        dump = (here / "recorded/form_validation.sql").read_text(encoding="utf-8")
        database.executescript(dump)
    return SimpleNamespace(bot=folder, database=tmp_path / "rasa #1.db")
