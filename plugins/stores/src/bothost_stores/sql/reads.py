"""What the store reads. Each read is one statement, so that many can share a round trip."""

import sys
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import Any, Generic, NamedTuple, TypeVar

from bothost.events import Event
from bothost.jsonio import JsonObject, loads
from bothost.store import Stored, Summary
from bothost_stores.sql.database import Connection

T = TypeVar("T")
Rows = Sequence[Sequence[Any]]


class Read(NamedTuple, Generic[T]):
    statement: str
    values: JsonObject
    shape: Callable[[Rows], T]


def read_all(connection: Connection, reads: list[Read[Any]]) -> list[Any]:
    found = connection.run_sorted([read[:2] for read in reads], key=itemgetter(0))
    return [read.shape(rows) for read, rows in zip(reads, found, strict=True)]


def load(conversation_id: str) -> Read[Stored]:
    def shape(rows: Rows) -> Stored:
        if not rows:
            return Stored()
        (version, _, _, snapshot, _), (_, channel, updated, _, _) = rows[0], rows[-1]
        if snapshot is None:
            return Stored(channel, None, 0, _events_in(rows), updated)
        return Stored(channel, loads(snapshot), version, _events_in(rows[1:]), updated)

    return Read("load", {"conversation_id": conversation_id}, shape)


def events(conversation_id: str, since: int) -> Read[list[Event]]:
    def shape(rows: Rows) -> list[Event]:
        return _events_in(rows)[since - rows[0][0] :] if rows else []

    return Read("events", {"conversation_id": conversation_id, "since": since}, shape)


def answer(conversation_id: str, message_id: str) -> Read[list[Event] | None]:
    values = {"conversation_id": conversation_id, "message_id": message_id}
    return Read("answer", values, lambda rows: _events_in(rows) or None)


def summary(conversation_id: str) -> Read[Summary | None]:
    values = {"conversation_id": conversation_id}
    return Read("summary", values, lambda rows: Summary(*rows[0]) if rows else None)


def conversations(limit: int, after: Summary | None) -> Read[list[Summary]]:
    after = after or Summary("", None, 0, sys.float_info.max)
    values = {"limit": limit, "updated": after.updated, "conversation_id": after.conversation_id}
    return Read("conversations", values, lambda rows: [Summary(*row) for row in rows])


def _events_in(rows: Iterable[Sequence[Any]]) -> list[Event]:
    return [event for *_, content in rows for event in loads(content)]
