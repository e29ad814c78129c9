"""Copy conversations into the bot's store. Doing it again adds only what is new."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from bothost import BotError, Store
from bothost.app import connect_store
from bothost.errors import Refusal, StoreUnavailable
from bothost.events import Event
from bothost.hints import did_you_mean
from bothost.project import Project
from bothost.store import Commit, Job
from bothost_core_dst import reminders
from bothost_core_dst.reminders import is_external
from bothost_workbench.history.recording import ConversationFilter, Recording
from bothost_workbench.history.sources import find_source

NEW, EXTENDED, UNCHANGED, LEFT_OUT = "new", "extended", "already there", "left out"


@dataclass
class Importer:
    store: Store
    channels: Collection[str]
    renames: dict[str, str]
    warn: Callable[[str, str], None]
    """Told the id of each conversation that is left out, and why."""
    counts: Counter[str] = field(default_factory=Counter)

    async def copy_all(self, batch: list[Recording]) -> None:
        """Together, so that they share a sync, unless one conversation is there twice."""
        if len({recording.conversation_id for recording in batch}) == len(batch):
            self.counts.update(await asyncio.gather(*map(self._outcome, batch)))
        else:
            self.counts.update([await self._outcome(recording) for recording in batch])

    async def _outcome(self, recording: Recording) -> str:
        try:
            return await self._copy(recording)
        except StoreUnavailable:
            raise
        except Refusal as refusal:
            self.warn(recording.conversation_id, str(refusal))
            return LEFT_OUT

    async def _copy(self, recording: Recording) -> str:
        conversation_id, log = recording.conversation_id, recording.events
        if recording.problem:
            raise Refusal(recording.problem)
        stored = await self.store.events(conversation_id)
        if any(_identity(a) != _identity(b) for a, b in zip(stored, log, strict=False)):
            raise Refusal("the store has other events under this id, and they are kept.")
        if len(stored) >= len(log):
            return UNCHANGED
        commit = Commit(
            conversation_id,
            len(stored),
            log[len(stored) :],
            self._owner(recording),
            schedule=_timers(conversation_id, log),
            updated=log[-1].get("timestamp") or time.time(),
        )
        await self.store.commit(commit)
        return EXTENDED if stored else NEW

    def _owner(self, recording: Recording) -> str | None:
        """The channel of the user's last message. No other may carry the conversation on."""
        said = (e for e in reversed(recording.events) if e["event"] == "user")
        used = (e.get("input_channel") for e in said if not is_external(e))
        name = recording.channel or next(filter(None, used), None)
        if name in self.renames:
            return self.renames[name]
        if name and not recording.channel and name not in self.channels:
            raise Refusal(
                f"its user came by '{name}', which is none of the bot's channels. "
                f"Say where they come back, as in: --channel {name}=rest"
            )
        return name


async def import_conversations(
    project: Project, source: str, renames: dict[str, str], warn: Callable[[str, str], None]
) -> Counter[str]:
    conversations, store = find_source(source, project), connect_store(project.context())
    project.problems.raise_errors()
    channels = {*project.connections.channels, *project.registry.names("channels")}
    for name in set(renames.values()) - channels:
        raise BotError(f"The bot has no channel '{name}'. {did_you_mean(name, channels)}")
    importer = Importer(store, channels, renames, warn)
    await store.start()
    try:
        async for batch in conversations(ConversationFilter()):
            await importer.copy_all(batch)
    finally:
        await store.stop()
    return importer.counts


def _identity(event: Event) -> tuple[object, ...]:
    name = None if event["event"] == "reminder" else event.get("name")  # it may be made up
    return event["event"], event.get("timestamp"), name, event.get("text")


def _timers(conversation_id: str, log: list[Event]) -> list[Job]:
    pending: dict[str, Event] = {}
    for event in log:
        if event["event"] in ("user", "reminder", "cancel_reminder", "restart"):
            pending = reminders.after(pending, event)
    timers = reminders.timers(conversation_id, list(pending.values()))
    return [timer for timer in timers.values() if timer.due > time.time()]
