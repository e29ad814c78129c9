"""What a knowledge base is taught while the bot runs. It is kept in the bot's store."""

from collections.abc import Iterable, Iterator, Mapping

import msgspec

from bothost import Bot, Store
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.services.retrieval import Block
from bothost_knowledge.index.records import Chunker, Entry, Key, Update, digest

TAUGHT = "knowledge.taught"
FORGOTTEN = "knowledge.forgotten"
OWNER = "knowledge"
"""The channel that owns the log. No user's message comes through it."""
ORIGINS = ("answer", "document")


class TeachingLog:
    def __init__(self, base: str, store: Store) -> None:
        self.store = store
        self.current: dict[Key, Event] = {}
        self.version = 0
        self._conversation_id = f"bothost.knowledge:{base}"

    async def catch_up(self) -> None:
        since = self.version
        events = await self.store.events(self._conversation_id, since)
        for event in events[self.version - since :]:  # another task may have got there first
            if event["event"] == TAUGHT:
                self.current[event["origin"], event["name"]] = event
            elif event["event"] == FORGOTTEN:
                self.current.pop((event["origin"], event["name"]), None)
            self.version += 1

    async def record(self, bot: Bot, event: Event) -> None:
        async with bot.conversation(self._conversation_id) as turn:
            turn.channel = OWNER
            await turn.record(event)


def taught(key: Key, source: str, blocks: list[Block], metadata: JsonObject) -> Event:
    content = {"source": source, "blocks": msgspec.to_builtins(blocks), "metadata": metadata}
    return {"event": TAUGHT, "origin": key[0], "name": key[1], **content}


def forgotten(key: Key) -> Event:
    return {"event": FORGOTTEN, "origin": key[0], "name": key[1]}


def updates(
    events: Iterable[Event], known: Mapping[Key, Entry], chunker: Chunker
) -> Iterator[Update]:
    for event in events:
        source, metadata = event["source"], event["metadata"]
        content = digest(source, event["blocks"], metadata, chunker)
        entry = Entry(event["origin"], event["name"], content)
        if entry != known.get(entry.key):
            blocks = msgspec.convert(event["blocks"], list[Block])
            yield Update(entry, list(chunker.records(entry, source, blocks, metadata)))
