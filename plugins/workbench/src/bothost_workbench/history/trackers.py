"""Read trackers as Rasa's API gives them: one, a list, or one on each line."""

import codecs
from collections.abc import Iterator
from pathlib import Path

import ijson  # type: ignore[import-untyped]

from bothost import BotError
from bothost_workbench.history.recording import ConversationFilter, Recording

SUFFIXES = (".json", ".jsonl", ".ndjson")


def read_trackers(path: Path, wanted: ConversationFilter) -> Iterator[Recording]:
    """Of a file, or of the JSON files in a folder."""
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            if file.suffix.lower() in SUFFIXES and not file.name.startswith("."):
                yield from read_trackers(file, wanted)
        return
    number = 0
    try:
        with path.open("rb") as stream:
            start = stream.read(4096)
            stream.seek(len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0)
            is_list = start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"[")
            found = ijson.items(
                stream, "item" if is_list else "", multiple_values=True, use_float=True
            )
            for number, tracker in enumerate(found, 1):
                sender, events = _fields(tracker, f"{path}: item {number}")
                if wanted.includes(sender):
                    yield Recording.checked(sender, events)
    except OSError as error:
        raise BotError(f"{path} cannot be read: {error.strerror}.") from None
    except (ijson.JSONError, UnicodeError) as error:
        cause = str(error).partition("\n")[0][:100]
        cause += f" (after item {number:,})" if number else ""
        raise BotError(f"{path} is neither SQLite nor valid JSON in UTF-8: {cause}") from None


def _fields(tracker: object, place: str) -> tuple[str, list[object]]:
    fields = tracker if isinstance(tracker, dict) else {}
    sender, events = fields.get("sender_id"), fields.get("events")
    if not (isinstance(sender, str | int) and isinstance(events, list)):
        raise BotError(f"{place} is no tracker, which has a 'sender_id' and a list of 'events'.")
    return str(sender), events
