import json
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest
from pymongo import MongoClient

from bothost.testing import write_files

pytestmark = pytest.mark.xdist_group("servers")


def test_rasas_trackers_are_replayed_and_imported_beside_them(cli, rasa, mongod):
    with closing(sqlite3.connect(rasa.database)) as recorded, MongoClient(mongod.url) as client:
        trackers = client.history.trackers
        for sender, data in recorded.execute("SELECT sender_id, data FROM events ORDER BY id"):
            event = json.loads(data)
            state = {"latest_event_time": event["timestamp"]}
            update = {"$push": {"events": event}, "$set": state}
            trackers.update_one({"sender_id": sender}, update, upsert=True)
        url = f"{mongod.url}/history#trackers"
        everything = "All 47 turns are the same, in 12 conversations.\n"
        assert cli("replay", rasa.bot, "--from", url).stdout == everything
        assert "#collection" in cli("replay", rasa.bot, "--from", mongod.url + "/history").stderr

        odd = {"event": "slot", "name": "n", "value": [datetime(2020, 1, 1), float("nan")]}
        trackers.insert_many([{"sender_id": 7, "events": [odd]}, {"note": "no tracker"}])
        before = str(list(trackers.find()))
        store = {"type": "mongod", "url": mongod.url, "db": "history", "collection": "trackers"}
        write_files(rasa.bot, {"bot.yml": json.dumps({"tracker_store": store})})
        imported = cli("import", rasa.bot, "--from", url).stdout
        assert imported == "Conversations: 13 new, 0 extended, 0 already there, 1 left out.\n"
        assert "All 47 turns" in cli("replay", rasa.bot, "--from", "store").stdout
        assert str(list(trackers.find())) == before
