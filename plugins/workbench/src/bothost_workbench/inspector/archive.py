"""Look through stored conversations, without ever writing to where they are."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from bothost.errors import NotFound
from bothost.jsonio import JsonObject
from bothost_workbench.history.recording import ConversationFilter, Recording
from bothost_workbench.history.sources import Conversations
from bothost_workbench.masking import mask_for
from bothost_workbench.teaching.workspace import Workspace
from bothost_workbench.tracing.cards import flags, stored_turns

FOUND_AT_ONCE = 100
SEARCHED_AT_ONCE = 20_000


class Archive:
    def __init__(self, workspace: Workspace, source: Conversations) -> None:
        self._workspace = workspace
        self._source = source

    async def search(self, query: str, flag: str, skip: int) -> JsonObject:
        """The latest conversations, after the first `skip`, that have all the query's words."""
        rows: list[JsonObject] = []
        searched, limit, words = 0, skip + SEARCHED_AT_ONCE, query.casefold().split()
        async with aclosing(self.latest(limit + 1)) as recordings:
            async for recording in recordings:
                if len(rows) == FOUND_AT_ONCE or searched == limit:
                    return {"conversations": rows, "searched": searched, "has_more": True}
                searched += 1
                if searched > skip and (row := self._row(recording, words, flag)):
                    rows.append(row)
        return {"conversations": rows, "searched": searched, "has_more": False}

    async def find(self, conversation_id: str) -> Recording:
        async with aclosing(self._source(ConversationFilter([conversation_id]))) as found:
            async for batch in found:
                return batch[0]
        raise NotFound("There is no such conversation.")

    async def latest(self, limit: int) -> AsyncGenerator[Recording, None]:
        async with aclosing(self._source(ConversationFilter(latest=limit))) as found:
            async for batch in found:
                for recording in batch[:limit]:
                    yield recording
                if (limit := limit - len(batch)) <= 0:
                    return

    def _row(self, recording: Recording, words: list[str], flag: str) -> JsonObject | None:
        """Its `turn` is the one to open: with the flag and the most words, or else the last."""
        model, log = self._workspace.model, recording.events
        turns = stored_turns(log)
        said = [[e for e in turn if e["event"] in ("user", "bot")] for turn in turns]
        texts = mask_for(model, log)([[event.get("text") or "" for event in turn] for turn in said])
        everything = " ".join([recording.conversation_id, *map(" ".join, texts)])
        if not turns or _count(words, everything) < len(words):
            return None
        flagged = [flags(turn, model) for turn in turns]
        if not (candidates := [n for n, found in enumerate(flagged) if flag in ("", *found)]):
            return None
        best = max(candidates, key=lambda n: _count(words, " ".join(texts[n])))
        return {
            "id": recording.conversation_id,
            "time": log[-1].get("timestamp"),
            "messages": len(turns),
            "preview": max(texts[best], key=lambda text: _count(words, text))[:200],
            "flags": sorted(set().union(*flagged)),
            "turn": best if words or flag else None,
        }


def _count(words: list[str], text: str) -> int:
    text = text.casefold()
    return sum(word in text for word in words)
