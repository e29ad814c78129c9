"""`serve --reload`: retrain when the bot's files change, and swap the model in."""

import asyncio
import logging
import os
from pathlib import Path

from bothost._runtime.bot import Bot
from bothost._runtime.model import ready_model
from bothost.cli.options import report
from bothost.errors import BotError
from bothost.project import Project, Source, read_project
from bothost.threads import in_thread

Stamps = dict[Path, tuple[int, int]]

POLL_SECONDS = 0.4
_WATCHED_SUFFIXES = (".yml", ".yaml", ".json")
_NOT_THE_BOTS = ("node_modules", "venv", "__pycache__")

logger = logging.getLogger("bothost")


async def reload_on_edits(bot: Bot, project: Project, seen: Stamps) -> None:
    """`seen` is how the files stood before the running model was trained."""
    source, root, workers = project.source, project.root, project.connections.workers

    def read_again() -> Project:
        edited = read_project(source)
        edited.connections.workers = workers
        return edited

    while True:
        await asyncio.sleep(POLL_SECONDS)
        if (stamps := await asyncio.to_thread(stamp_files, source, root)) == seen:
            continue
        seen = stamps
        try:
            await bot.swap(await in_thread(lambda: ready_model(read_again(), report)))
            report(f"Reloaded (model {bot.model.id[:8]})")
        except Exception as error:
            trace = None if isinstance(error, BotError) else error
            logger.error("The previous model stays. %s", error, exc_info=trace)


def stamp_files(source: Source, root: Path) -> Stamps:
    named = [source.domain, source.config, source.endpoints, *source.data]
    paths = [source.model] if source.model else [root, *filter(None, named)]
    files = list(paths)
    for folder, subfolders, names in (step for path in paths for step in os.walk(path)):
        subfolders[:] = [n for n in subfolders if not n.startswith(".") and n not in _NOT_THE_BOTS]
        files += (Path(folder, name) for name in names if name.lower().endswith(_WATCHED_SUFFIXES))
    stamps = {}
    for file in files:
        try:
            if file.is_file():
                stamps[file] = file.stat().st_mtime_ns, file.stat().st_size
        except FileNotFoundError:  # an editor is saving it
            continue
    return stamps
