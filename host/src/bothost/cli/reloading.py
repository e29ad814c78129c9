"""`serve --reload`: retrain when the bot's files change, and swap the model in."""

import asyncio
import logging
from pathlib import Path

from bothost.app import read_project, ready_model
from bothost.bot import Bot
from bothost.cli.options import report
from bothost.errors import BotError
from bothost.jsonio import dumps
from bothost.project import Project
from bothost.threads import in_thread

Stamps = dict[Path, tuple[int, int]]

POLL_SECONDS = 0.4

logger = logging.getLogger("bothost")


async def reload_on_edits(bot: Bot, project: Project, seen: Stamps) -> None:
    """`seen` is how the files stood before the running model was trained."""
    source, workers = project.source, project.connections.workers

    def read_again() -> Project:
        edited = read_project(source)
        edited.connections.workers = workers
        if _held_open(edited) != _held_open(project):
            logger.warning("The channels or the store have been edited. Restart to apply that.")
        return edited

    while True:
        await asyncio.sleep(POLL_SECONDS)
        if (stamps := await asyncio.to_thread(project.stamps)) == seen:
            continue
        seen = stamps
        try:
            await bot.swap(await in_thread(lambda: ready_model(read_again(), report)))
            report(f"Reloaded (model {bot.model.id[:8]})")
        except Exception as error:
            trace = None if isinstance(error, BotError) else error
            logger.error("The previous model stays. %s", error, exc_info=trace)


def _held_open(project: Project) -> bytes:
    return dumps([project.connections.channels, project.connections.store])
