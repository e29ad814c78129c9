import json
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from bothost.testing import write_files

# The recording is older than any session, and the bot's own validators need their server.
BESIDE = """
session_config: {session_expiration_time: 0}
actions:
- validate_newsletter_form: {function: accepting.accept}
- action_validate_slot_mappings: {function: accepting.accept}
"""


def said(text, channel="rest", when=None):
    parsed = {"intent": {"name": "greet"}, "entities": []}
    about = {"input_channel": channel, "timestamp": when or time.time()}
    return {"event": "user", "text": text, "parse_data": parsed, **about}


@pytest.fixture
def bring(cli, shop, tmp_path):
    def bring(events, *flags):
        (tmp_path / "ann.json").write_text(json.dumps({"sender_id": "ann", "events": events}))
        return cli("import", shop, "--from", tmp_path / "ann.json", *flags)

    return bring


def test_a_user_in_the_middle_of_a_form_carries_on(cli, rasa, talk):
    # bothost's tables may go into the very database that is being read.
    store = f"tracker_store: {{type: sql, db: '{rasa.database}'}}"
    write_files(rasa.bot, {"bot.yml": BESIDE + store, "accepting.py": "def accept(call): pass"})
    assert "12 new" in cli("import", rasa.bot, "--from", rasa.database).stdout
    answer = "midway", '/tell{"frequency": "weekly"}'
    assert talk(rasa.bot, answer) == ["Sending weekly to ann@example.org."]
    again = cli("import", rasa.bot, "--from", rasa.database)
    assert again.stdout == "Conversations: 0 new, 0 extended, 12 already there, 0 left out.\n"
    assert "All 48 turns" in cli("replay", rasa.bot, "--from", "store").stdout
    assert "ann@example.org" not in str(talk(rasa.bot, answer, channel="web"))


def test_a_second_import_adds_what_is_new_and_overwrites_nothing(bring):
    one, two, other = said("one"), said("two"), said("other")
    assert "1 new" in bring([one]).stdout
    assert "1 extended" in bring([one, two]).stdout
    outcome = bring([one, other])
    assert (outcome.exit_code, "other events under this id" in outcome.stderr) == (1, True)
    assert "1 already there" in bring([one, two]).stdout


def test_an_unknown_channel_must_be_named(bring, shop, talk):
    events = [said("hello", "mobile")]
    assert "--channel mobile=rest" in bring(events).stderr
    assert bring(events, "--channel", "mobile=rst").exit_code == 2
    assert "1 new" in bring(events, "--channel", "mobile=rest").stdout
    assert talk(shop, ("ann", "goodbye")) == ["Bye."]


def test_only_reminders_that_are_still_ahead_get_timers(bring, shop):
    def reminder(name, hours):
        due = datetime.now(UTC) + timedelta(hours=hours)
        return {"event": "reminder", "name": name, "intent": "joke", "date_time": due.isoformat()}

    bring([reminder("killed", 1), said("hello"), reminder("past", -1), reminder("ahead", 1)])
    with closing(sqlite3.connect(shop / ".bothost/conversations.db")) as database:
        timers = database.execute("SELECT payload FROM bothost_jobs").fetchall()
    assert [json.loads(payload)["name"] for (payload,) in timers] == ["ahead"]
