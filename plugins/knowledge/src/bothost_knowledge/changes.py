"""What a sync finds, among files and pages alike."""

import mimetypes
from dataclasses import dataclass, field

from bothost_knowledge.index.records import Update

READING_VERSION = 3
"""Raise it when the readers or the chunks change, and each file is read again."""
EMPTY = "It has no text."
UNKNOWN_TYPE = "No plugin reads this type of file."
_NOT_DOCUMENTS = ("image/", "audio/", "video/", "font/", "text/css", "text/javascript")


@dataclass
class Changes:
    """What a sync found. A document that is not among `documents` leaves the index."""

    documents: dict[str, Update] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    """The folders, sites and pages that cannot be reached, each with the reason."""

    @property
    def skipped(self) -> dict[str, str]:
        entries = (update.entry for update in self.documents.values())
        return {entry.name: entry.problem for entry in entries if entry.problem} | self.failures

    @property
    def unread(self) -> list[str]:
        """What has text that the index may lack."""
        return [name for name, why in self.skipped.items() if why not in (EMPTY, UNKNOWN_TYPE)]


def is_decoration(name: str) -> bool:
    kind = mimetypes.guess_type(name)[0] or ""
    return kind.startswith(_NOT_DOCUMENTS) or name.lower() in ("thumbs.db", "desktop.ini")
