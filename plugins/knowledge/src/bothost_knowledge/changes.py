"""What a sync finds, among files and pages alike."""

import mimetypes
from collections.abc import Mapping
from dataclasses import dataclass, field

from bothost_knowledge.index.records import Entry, Update

READING_VERSION = 5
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
    is_partial: bool = False
    """Whether a site was left for later."""

    def add(self, pages: "Changes", outdated: Mapping[str, Entry | None]) -> None:
        """`outdated` has what another process made of a page while it was being visited."""
        self.failures |= pages.failures
        self.is_partial = pages.is_partial
        for name, update in pages.documents.items():
            if update.records is not None or name not in outdated:
                self.documents[name] = update
            elif entry := outdated[name]:
                self.documents[name] = Update(entry)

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
