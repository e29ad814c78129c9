"""The stored messages that the bot was unsure of, to be labelled or dismissed."""

import asyncio
from collections import Counter
from hashlib import sha256

from bothost.jsonio import JsonObject
from bothost_core_dst.names import NLU_FALLBACK
from bothost_core_dst.reminders import is_external
from bothost_workbench.history.recording import Exchange, exchanges
from bothost_workbench.inspector.archive import Archive
from bothost_workbench.masking import mask_for
from bothost_workbench.teaching.labels import text_key
from bothost_workbench.teaching.workspace import Workspace
from bothost_workbench.tracing.cards import understanding

REVIEWED = 2_000
UNSURE_BELOW = 0.7
MAX_EXAMPLE_LENGTH = 500


class Review:
    def __init__(self, workspace: Workspace, archive: Archive) -> None:
        self._workspace = workspace
        self._archive = archive
        # It holds hashes, so that no user's text outlives their conversation.
        self._dismissed = workspace.project.root / ".bothost" / "dismissed.txt"

    async def messages(self) -> list[JsonObject]:
        """The most frequent first."""
        workspace = self._workspace
        if not (examples := workspace.project.nlu.examples):
            return []  # a bot without intents is sure of nothing, and need not be
        settled = {_hash(example.text) for example in examples}
        settled.update(await asyncio.to_thread(self._read_dismissed))
        counts: Counter[str] = Counter()
        latest: dict[str, Exchange] = {}
        async for recording in self._archive.latest(REVIEWED):
            mask = mask_for(workspace.model, recording.events)
            for exchange in filter(self._is_unsure, exchanges(recording.events)):
                text = exchange.message["text"]
                if (key := _hash(text)) not in settled and mask(text) == text:
                    counts[key] += 1
                    latest.setdefault(key, exchange)
        return [{**self._entry(latest[key]), "count": count} for key, count in counts.most_common()]

    async def dismiss(self, text: str) -> None:
        def append() -> None:
            self._dismissed.parent.mkdir(exist_ok=True)
            with self._dismissed.open("a", encoding="ascii") as file:
                file.write(f"{_hash(text)}\n")

        await asyncio.to_thread(append)

    def _read_dismissed(self) -> list[str]:
        return self._dismissed.read_text("ascii").split() if self._dismissed.exists() else []

    def _entry(self, exchange: Exchange) -> JsonObject:
        text, parsed = exchange.message["text"], exchange.parsed
        annotated = self._workspace.labels.annotate(text, parsed["entities"])
        return {"text": text, "annotated": annotated, "guesses": understanding(parsed)["guesses"]}

    def _is_unsure(self, exchange: Exchange) -> bool:
        text, parsed = exchange.message.get("text") or "", exchange.parsed
        if is_external(exchange.message) or text.startswith("/"):
            return False
        best = max((guess["confidence"] for guess in understanding(parsed)["guesses"]), default=0)
        if parsed["intent"].get("name") != NLU_FALLBACK and best >= UNSURE_BELOW:
            return False
        return 0 < len(text.strip()) <= MAX_EXAMPLE_LENGTH and not self._is_answer(exchange)

    def _is_answer(self, exchange: Exchange) -> bool:
        """What a form or a flow took as its answer, such as a name, needs no intent."""
        forms = self._workspace.model.context.domain.forms
        commands = {command["command"] for command in exchange.commands or ()}
        return commands == {"set slot"} or any(
            step.ran
            and step.name in forms
            and not any(e["event"] == "active_loop" and e.get("name") for e in step.results)
            for step in exchange.steps()[1:2]
        )


def _hash(text: str) -> str:
    return sha256(text_key(text).encode(errors="replace")).hexdigest()
