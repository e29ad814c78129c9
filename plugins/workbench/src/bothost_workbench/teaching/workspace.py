"""A bot for teaching and inspection: traced, with no store or channels, and quick to retrain."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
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
from bothost_workbench.replay.player import Player
from bothost_workbench.replay.saving import save_as_test
from bothost_workbench.teaching.labels import Label, Labels
from bothost_workbench.teaching.taught_file import TaughtFile
from bothost_workbench.testing.parses import intent_like
from bothost_workbench.tracing.tracer import instrument


class Workspace:
    """Not safe for concurrent use."""

    def __init__(self, project: Project, bot: Bot) -> None:
        self.bot = bot
        self.saves: list[TaughtFile] = []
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
            project = for_rehearsal(await in_thread(lambda: read_project(source)))
            await self.bot.swap(await in_thread(lambda: ready_model(project)))
            self._stamps = stamps
            self._adopt(project)

    async def teach(
        self, labels: list[Label], stories: Sequence[list[JsonObject]] = ()
    ) -> JsonObject:
        """Save, retrain, and say what has still not been learnt. What cannot train is not kept."""
        started = time.perf_counter()
        taught_file = await asyncio.to_thread(TaughtFile, self.project)
        await asyncio.to_thread(taught_file.add, labels, list(stories))
        try:
            await self.refresh()
        except BotError as error:
            await asyncio.to_thread(taught_file.take_back)
            raise Refusal(f"Nothing was saved. {error}") from error
        self.saves.append(taught_file)
        seconds, notes = time.perf_counter() - started, []
        for label in labels:
            parsed = await self.model.parse(label.text)
            if (got := intent_like(label.intent, parsed)) != label.intent:
                notes.append(f"'{label.text}' is still understood as {got or 'nothing'}.")
        return {"file": self._name(taught_file.path), "seconds": seconds, "notes": notes}

    async def take_back(self) -> None:
        """Undo the last `teach`."""
        if not self.saves:
            raise Refusal("Nothing has been saved.")
        await asyncio.to_thread(self.saves.pop().take_back)
        await self.refresh()

    async def save_test(self, recording: Recording) -> str:
        project = for_rehearsal(self.project, "action_servers")
        model = await in_thread(lambda: load_model(project))  # a copy, which `Player` intercepts
        async with rehearsing(model):
            return self._name(await save_as_test(Player(model, recorded_parses=True), recording))

    def _adopt(self, project: Project) -> None:
        self.project = project
        self.labels = Labels(self.model.context.domain, project.nlu.examples)
        instrument(self.model)

    def _name(self, path: Path) -> str:
        root = self.project.root
        return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)
