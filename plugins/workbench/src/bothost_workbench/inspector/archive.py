"""Look through stored conversations, without ever writing to where they are."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from bothost.errors import NotFound
from bothost.jsonio import JsonObject
from bothost_core_dst.names import NLU_FALLBACK
from bothost_core_dst.reminders import is_external
from bothost_workbench.history.recording import (
    ConversationFilter,
    Exchange,
    Recording,
    exchanges,
)
from bothost_workbench.history.sources import Conversations
from bothost_workbench.masking import mask_for
from bothost_workbench.teaching.workspace import Workspace
from bothost_workbench.tracing.cards import flags, understanding

SEARCHED = 20_000
REVIEWED = 2_000
LISTED = 100
UNSURE_BELOW = 0.7
MAX_EXAMPLE_LENGTH = 500


class Archive:
    def __init__(self, workspace: Workspace, source: Conversations) -> None:
        self._workspace = workspace
        self._source = source

    async def search(self, query: str, flag: str) -> JsonObject:
        """The latest conversations whose id or messages hold the query."""
        rows: list[JsonObject] = []
        searched, query = 0, query.casefold()
        async with aclosing(self._latest(SEARCHED)) as recordings:
            async for recording in recordings:
                searched += 1
                if (row := self._row(recording, query)) and flag in ("", *row["flags"]):
                    rows.append(row)
                if len(rows) == LISTED:
                    break
        return {"conversations": rows, "searched": searched}

    async def find(self, conversation_id: str) -> Recording:
        async with aclosing(self._source(ConversationFilter([conversation_id]))) as found:
            async for batch in found:
                return batch[0]
        raise NotFound("There is no such conversation.")

    async def unsure(self) -> list[JsonObject]:
        """Messages to label, the most frequent first."""
        workspace = self._workspace
        taught = {_key(example.text) for example in workspace.project.nlu.examples}
        if not taught:  # a bot without intents is sure of nothing, and need not be
            return []
        found: dict[str, JsonObject] = {}
        async for recording in self._latest(REVIEWED):
            mask = mask_for(workspace.model, recording.events)
            for exchange in filter(self._is_unsure, exchanges(recording.events)):
                text = exchange.message["text"]
                if _key(text) not in taught and mask(text) == text:
                    entry = found.setdefault(_key(text), {"parsed": exchange.parsed, "count": 0})
                    entry.update(count=entry["count"] + 1, text=text)
        labels = workspace.labels
        return [
            {
                "text": entry["text"],
                "count": entry["count"],
                "annotated": labels.annotate(entry["text"], entry["parsed"]["entities"]),
                "ranking": [
                    guess
                    for guess in understanding(entry["parsed"])["ranking"]
                    if guess["name"] in labels.intents
                ][:3],
            }
            for entry in sorted(found.values(), key=lambda entry: -entry["count"])[:LISTED]
        ]

    async def _latest(self, limit: int) -> AsyncGenerator[Recording, None]:
        async with aclosing(self._source(ConversationFilter(latest=limit))) as found:
            async for batch in found:
                for recording in batch[:limit]:
                    yield recording
                if (limit := limit - len(batch)) <= 0:
                    return

    def _row(self, recording: Recording, query: str) -> JsonObject | None:
        log = recording.events
        said = [event for event in log if event["event"] in ("user", "bot")]
        texts = mask_for(self._workspace.model, log)([event.get("text") or "" for event in said])
        hit = next((text for text in texts if query in text.casefold()), None)
        if not texts or (hit is None and query not in recording.conversation_id.casefold()):
            return None
        return {
            "id": recording.conversation_id,
            "time": log[-1].get("timestamp"),
            "messages": sum(event["event"] == "user" for event in said),
            "preview": (hit or texts[0])[:200],
            "flags": sorted(flags(log)),
        }

    def _is_unsure(self, exchange: Exchange) -> bool:
        text, intent = exchange.message.get("text") or "", exchange.parsed["intent"]
        if is_external(exchange.message) or text.startswith("/"):
            return False
        if intent.get("name") != NLU_FALLBACK and (intent.get("confidence") or 0) >= UNSURE_BELOW:
            return False
        # What a form took as its answer, such as a name, needs no intent.
        forms = self._workspace.model.context.domain.forms
        answers_form = any(
            step.ran
            and step.name in forms
            and not any(e["event"] == "active_loop" and e.get("name") for e in step.results)
            for step in exchange.steps()[1:2]
        )
        return 0 < len(text.strip()) <= MAX_EXAMPLE_LENGTH and not answers_form


def _key(text: str) -> str:
    return " ".join(text.casefold().split())
