"""A bot for teaching and inspection: traced, with no store or channels, and quick to retrain."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from bothost import Bot, BotError
from bothost.app import load_model, read_project, ready_model
from bothost.errors import Refusal
from bothost.jsonio import JsonObject
from bothost.project import Project
from bothost.threads import in_thread
from bothost.turn import Model
from bothost_workbench.history.recording import Recording
from bothost_workbench.rehearsal import for_rehearsal, rehearsing
from bothost_workbench.replay.saving import TestWriter
from bothost_workbench.teaching import obstacles
from bothost_workbench.teaching.labels import Label, Labels
from bothost_workbench.teaching.taught_file import (
    Entry,
    TaughtFile,
    describe,
    with_examples,
    with_stories,
)
from bothost_workbench.tracing.tracer import instrument


@dataclass(frozen=True)
class Save:
    """What one act of teaching changed in the taught file."""

    added: list[Entry]
    replaced: list[Entry]

    def view(self) -> JsonObject:
        return {"added": [*map(describe, self.added)], "replaced": [*map(describe, self.replaced)]}


class Workspace:
    """Not safe for concurrent use."""

    def __init__(self, project: Project, bot: Bot) -> None:
        self.bot = bot
        self.saves: dict[int, Save] = {}
        self.progress = ""
        """The last line that the training under way has reported."""
        self._save_numbers = count(1)
        self._stamps = project.stamps()
        self._adopt(project)

    @classmethod
    @asynccontextmanager
    async def open(cls, project: Project, model: Model) -> AsyncIterator["Workspace"]:
        async with rehearsing(model) as bot:
            yield cls(project, bot)

    @property
    def model(self) -> Model:
        return self.bot.model

    async def refresh(self) -> None:
        """Retrain if the bot's files have changed. After a mistake in them, the model stays."""
        source = self.project.source
        stamps = await asyncio.to_thread(self.project.stamps)
        if stamps != self._stamps:
            self.progress = "Training"
            try:
                project = for_rehearsal(await in_thread(lambda: read_project(source)))
                await self.bot.swap(await in_thread(lambda: ready_model(project, self._report)))
            finally:
                self.progress = ""
            self._stamps = stamps
            self._adopt(project)

    async def teach(
        self,
        labels: list[Label],
        stories: Sequence[list[JsonObject]] = (),
        check_actions: Callable[[], Awaitable[None]] | None = None,
    ) -> JsonObject:
        """Save and retrain. Unless the new model has learnt it all, refuse and keep nothing."""
        started = time.perf_counter()
        await self.refresh()
        taught = await asyncio.to_thread(TaughtFile, self.project)
        before = await asyncio.to_thread(taught.read)
        try:
            after = await in_thread(lambda: self._write(taught, before, labels, stories))
            await self.refresh()
            for label in labels:
                await obstacles.check_understood(label, self.project, self.model)
            if check_actions:
                await check_actions()
        except BotError as error:
            if await asyncio.to_thread(taught.read) != before:
                await asyncio.to_thread(taught.write, before)
                await self.refresh()
            raise Refusal(f"Nothing was saved. {error}") from error
        number, save = (
            next(self._save_numbers),
            Save(_except(after, before), _except(before, after)),
        )
        self.saves[number] = save
        seconds = time.perf_counter() - started
        notes = [
            f"Saved to {self._name(taught.path)}, and learnt here in {seconds:.1f} s.",
            *(f"It replaces: {describe(entry)}" for entry in save.replaced),
            "A served bot learns it when it restarts or reloads.",
        ]
        return {"save": number, "notes": notes}

    async def take_back(self, number: int) -> None:
        """Undo one `teach`, and leave the others."""
        if not (save := self.saves.get(number)):
            raise Refusal("This has been taken back already.")
        taught = await asyncio.to_thread(TaughtFile, self.project)
        entries = await asyncio.to_thread(taught.read)
        if _except(save.added, entries):
            raise Refusal("A later correction or an edit has replaced this. Take that back first.")
        kept = _except(entries, save.added)
        await asyncio.to_thread(taught.write, kept + _except(save.replaced, kept))
        del self.saves[number]
        await self.refresh()

    async def save_test(self, recording: Recording) -> str:
        project = for_rehearsal(self.project, "action_servers")
        model = await in_thread(lambda: load_model(project))  # a copy, which is intercepted
        async with rehearsing(model):
            return self._name(await TestWriter(model).save(recording))

    def _write(
        self,
        taught: TaughtFile,
        before: list[Entry],
        labels: list[Label],
        stories: Sequence[list[JsonObject]],
    ) -> list[Entry]:
        """Add the corrections in place of the taught entries that they contradict."""
        for label in labels:
            obstacles.check_example(label, self.project, self.model, taught)
        if stories:
            obstacles.check_stories_are_read(self.project, self.model)
        entries = with_stories(with_examples(before, labels), stories)
        taught.write(entries)
        if names := [entry["story"] for entry in _except(entries, before) if "story" in entry]:
            project = read_project(self.project.source)
            old = obstacles.contradicted_stories(names, project, self.model, taught)
            entries = [entry for entry in entries if entry.get("story") not in old]
            taught.write(entries)
        return entries

    def _report(self, line: str) -> None:
        self.progress = f"Training. {line}"

    def _adopt(self, project: Project) -> None:
        self.project = project
        self.labels = Labels(self.model.context.domain, project.nlu.examples)
        instrument(self.model)

    def _name(self, path: Path) -> str:
        root = self.project.root
        return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)


def _except(entries: list[Entry], others: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry not in others]
