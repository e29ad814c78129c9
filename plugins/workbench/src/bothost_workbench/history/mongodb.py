"""Read the trackers that Rasa keeps in MongoDB, and change nothing."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from bothost import BotError
from bothost_stores.mongodb.server import MongoServer, MongoSettings, cause_of
from bothost_workbench.history.recording import ConversationFilter, Recording

_PATIENT: dict[str, Any] = {"timeoutMS": 600_000, "serverSelectionTimeoutMS": 5_000}
"""Finding the latest conversations reads them all."""


def read_collection(given: str, wanted: ConversationFilter) -> Iterator[Recording]:
    """A collection other than `conversations` is named after a # at the end of the URL."""
    from pymongo import MongoClient
    from pymongo.errors import PyMongoError

    url, _, name = given.partition("#")
    server, name = MongoServer(MongoSettings(url=url)), unquote(name) or "conversations"
    if "@" in name:  # it is the rest of a password
        raise BotError("In MongoDB's URL, write any # in the password as %23.")
    # Rasa once stored ids as numbers.
    ids = [*wanted.ids, *(int(id_) for id_ in wanted.ids if id_.isdecimal() and len(id_) < 19)]
    try:
        client: MongoClient[Any] = MongoClient(**server.options | _PATIENT)
        with client:
            collection = client[server.db][name]
            if not collection.find_one({"sender_id": {"$exists": True}}, ["_id"]):
                raise BotError(
                    f"{server} has no trackers in the collection '{name}'. "
                    "Name the right one, as in mongodb://host/db#collection."
                )
            # The ids come first, since a cursor would not outlast a slow replay.
            found = collection.find({"sender_id": {"$in": ids}} if ids else {}, ["_id"])
            if wanted.latest:
                found = found.sort("latest_event_time", -1).limit(wanted.latest)
            for key in list(found):
                if tracker := collection.find_one(key, ["sender_id", "events"]):
                    yield _recording(tracker)
    except (PyMongoError, OSError, ValueError) as error:
        raise BotError(f"{server} cannot be read: {cause_of(error)}") from None


def _recording(tracker: dict[str, Any]) -> Recording:
    sender, events = tracker.get("sender_id"), tracker.get("events")
    if not (isinstance(sender, str | int) and isinstance(events, list)):
        return Recording(str(tracker["_id"]), [], problem="it lacks a 'sender_id' or 'events'.")
    # BSON has more types than JSON: a date becomes text, and NaN becomes null.
    plain = json.loads(json.dumps(events, default=str), parse_constant=lambda _: None)
    return Recording.checked(str(sender), plain)
