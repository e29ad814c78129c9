import asyncio
import json
import sqlite3
from contextlib import closing

import pytest

from bothost.testing import write_files
from bothost.testing.llm import ScriptedLlm


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def trackers(database):
    found = {}
    with closing(sqlite3.connect(database)) as connection:
        for sender, data in connection.execute("SELECT sender_id, data FROM events ORDER BY id"):
            found.setdefault(sender, []).append(json.loads(data))
    return [{"sender_id": sender, "events": events} for sender, events in found.items()]


@pytest.fixture
def causes(cli):
    def causes(bot, source, *flags):
        outcome = cli("replay", bot, "--from", source, "--json", *flags)
        found = json.loads(outcome.stdout)
        assert outcome.exit_code == bool(found["causes"]), outcome.stderr
        assert all(cause["count"] == len(cause["turns"]) for cause in found["causes"])
        return [(cause["cause"], cause["count"]) for cause in found["causes"]]

    return causes


def test_what_rasa_did_is_the_same_and_nothing_is_written(cli, rasa):
    before = rasa.database.read_bytes()
    outcome = cli("replay", rasa.bot, "--from", f"sqlite:///{rasa.database}")
    assert outcome.stdout == "All 47 turns are the same, in 12 conversations.\n"
    assert outcome.exit_code == 0
    assert rasa.database.read_bytes() == before
    assert not list(rasa.bot.rglob("*.db"))


def test_each_change_is_one_cause_and_spoils_no_later_turn(causes, rasa):
    edit(rasa.bot / "data/rules.yml", "action: utter_schedule", "action: utter_whoami")
    edit(rasa.bot / "domain.yml", "Weekly or monthly?", "How often?")
    assert causes(rasa.bot, rasa.database) == [
        ("reply utter_ask_frequency has other content", 6),
        ("action utter_schedule → utter_whoami", 4),
    ]


@pytest.mark.parametrize("changed", ["utter_thanks", "utter_bye, action: utter_thanks"])
def test_a_changed_rule_is_named_and_spoils_no_fallback_after_it(cli, shop, talk, changed):
    talk(shop, ("ann", "goodbye"), ("ann", "asdfgh"))
    edit(shop / "bot.yml", "action: utter_bye", f"action: {changed}")
    text = cli("replay", shop, "--from", "store", "--html", shop / "page.html").stdout
    assert "1 of 2 turns differ" in text
    assert "by RulePolicy: Rule 'bye'" in text
    assert "by RulePolicy: Rule &#39;bye&#39;" in (shop / "page.html").read_text()


def test_a_recorded_validator_does_not_hide_a_lost_mapping(causes, rasa):
    edit(rasa.bot / "domain.yml", "entity: frequency", "entity: nickname")
    assert causes(rasa.bot, rasa.database) == [
        ("action newsletter_form → action_default_fallback", 5)
    ]


def test_recorded_parses_tell_nlu_from_dialogue(causes, shop, talk):
    talk(shop, ("ann", "hello"), ("ann", "order"), ("ann", "cake"), ("ann", "goodbye"))
    edit(shop / "bot.yml", '"- hello"', '"- howdy"')
    edit(shop / "bot.yml", "\\n- cake", "")
    assert causes(shop, "store") == [("intent greet → none", 1), ("entity item is missed", 1)]
    assert causes(shop, "store", "--recorded-parses") == []


def test_another_variation_is_the_same_unless_chance_could_not_give_it(causes, shop, talk):
    edit(shop / "bot.yml", "[{text: Bye.}]", "[{text: Bye.}, {text: 'Ciao {item}.'}]")
    talk(shop, *[("ann", "goodbye")] * 20)
    assert causes(shop, "store") == []
    edit(shop / "bot.yml", "{text: Bye.}", "{text: Bye., channel: slack}")
    assert [cause for cause, _ in causes(shop, "store")] == ["reply utter_bye has other content"]


def test_an_action_without_a_recording_is_not_run(causes, shop, talk):
    talk(shop, ("ann", "joke"))
    write_files(shop, {"jokes.py": "def tell(call):\n    raise SystemExit"})
    edit(shop / "bot.yml", "[action_pay]", "[action_pay, action_joke: {function: jokes.tell}]")
    edit(shop / "bot.yml", "action: utter_joke", "action: action_joke")
    assert causes(shop, "store") == [("action utter_joke → action_joke", 1)]


async def test_no_llm_is_called(causes, shop, talk):
    await asyncio.to_thread(talk, shop, ("before", "why?"))
    agent = "agent: {actions: {LookUp: {description: Look., executer: {mock: true, output: [a]}}}}"
    async with ScriptedLlm({"action": "LookUp"}, {"action": "BotUtter", "text": "Blue."}) as llm:
        edit(shop / "bot.yml", "\npipeline:", f"\n{llm.config}{agent}\npipeline:")
        assert await asyncio.to_thread(talk, shop, ("after", "why?")) == ["Blue."]
        found = await asyncio.to_thread(causes, shop, "store")
    assert len(llm.requests) == 2
    assert [(cause.split(" (")[0], count) for cause, count in found] == [
        ("action action_default_fallback →", 1)
    ]


def test_a_recorded_interruption_stands_in_and_so_does_its_absence(causes, joker, talk):
    assert talk(joker, ("ann", "order"), ("ann", "well?"))[0] == "Ha."
    talk(joker, ("ann", "cake"))
    write_files(joker, {"cue.txt": "cake"})
    assert causes(joker, "store") == []


def test_trackers_are_read_however_they_were_saved(cli, rasa, tmp_path):
    one, two, *rest = trackers(rasa.database)
    files = {
        "one.JSON": "\ufeff" + json.dumps(one, indent=1).replace("\n", "\r\n"),
        "deep/list.json": json.dumps([two]),
        "lines.jsonl": "\n\n".join(map(json.dumps, rest)),
    }
    outcome = cli("replay", rasa.bot, "--from", write_files(tmp_path / "dump", files))
    assert "All 47 turns" in outcome.stdout


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"sender_id": "a", "events": [', "neither SQLite nor valid JSON"),
        ('[{"event": "user"}]', "item 1 is no tracker"),
        ("[]", "no messages"),
        ('{"sender_id": "a", "events": [{"event": "slot"}]}', "'a': event 1: The 'slot' event"),
        ("SQLite format 3\0", "cannot be read"),
    ],
)
def test_a_bad_source_is_an_error(cli, shop, tmp_path, content, message):
    (tmp_path / "source").write_text(content)
    outcome = cli("replay", shop, "--from", tmp_path / "source")
    assert (outcome.exit_code, message in outcome.stderr) == (2, True), outcome.stderr


def test_a_missing_database_is_not_created(cli, shop, tmp_path):
    assert cli("replay", shop, "--from", f"sqlite:///{tmp_path}/no.db").exit_code == 2
    assert cli("replay", shop, "--from", "store").exit_code == 2
    assert not list(tmp_path.rglob("*.db"))


def test_reports_keep_text_as_text_and_secrets_secret(cli, shop, talk, tmp_path):
    edit(shop / "bot.yml", "    type: text\n", "    type: text\n    secret: true\n")
    talk(shop, ("ann", "order"), ("ann", "cake"))
    edit(shop / "bot.yml", "One {item}", "Two <b>{item}\\e[2J")
    text = cli("replay", shop, "--from", "store", "--html", tmp_path / "page.html").stdout
    page = (tmp_path / "page.html").read_text()
    assert "<b>***" in text and "\x1b[2J" not in text
    assert "&lt;b&gt;***" in page
    assert "cake" not in text + page


def test_saved_conversations_pass_as_tests_until_the_bot_changes(cli, rasa):
    flags = [f"--save-test={tracker['sender_id']}" for tracker in trackers(rasa.database)]
    assert cli("replay", rasa.bot, "--from", rasa.database, *flags).exit_code == 0
    assert "12/12 passed" in cli("test", rasa.bot).stdout
    edit(rasa.bot / "domain.yml", "Jazz at six", "Jazz at five")
    assert cli("test", rasa.bot).exit_code == 1
