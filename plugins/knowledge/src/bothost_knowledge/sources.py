"""Find what has changed among a knowledge base's files."""

import mimetypes
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import quote, urljoin

from bothost import BotError
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject
from bothost.parts import Context
from bothost.services.retrieval import Block, Progress, read_blocks
from bothost_knowledge.index.records import Chunker, Entry, Key, Update, digest
from bothost_knowledge.settings import SourceSettings

READING_VERSION = 2
"""Raise it when the readers or the chunks change, and each file is read again."""
MAX_FILE_BYTES = 100 * 2**20
SETTLING_SECONDS = 2
"""A file this young could change again and keep its stamp, on a file system with a coarse clock."""
_EMPTY = "It has no text."
_NOT_DOCUMENTS = ("image/", "audio/", "video/", "font/", "text/css", "text/javascript")


class File(NamedTuple):
    path: str
    metadata: JsonObject
    published: tuple[str, str] | None
    """The source's `link`, and the file's path within the source."""


@dataclass
class Listing:
    files: dict[str, File] = field(default_factory=dict)
    """By name."""
    closed: dict[str, str] = field(default_factory=dict)
    """The folders that cannot be listed, each with the reason."""

    def lacks(self, name: str) -> bool:
        return name not in self.files and not any(name.startswith(f"{f}/") for f in self.closed)


class Sources:
    def __init__(
        self, sources: Sequence[SourceSettings], chunker: Chunker, context: Context
    ) -> None:
        self._paths = [(context.root / Path(s.path).expanduser(), s) for s in sources]
        whole = [Path(os.path.normpath(path)) for path, _ in self._paths]
        outside = [path.parent for path in whole if not path.is_relative_to(context.root)]
        self._outer = os.path.commonpath(outside or [context.root])
        self._chunker = chunker
        self._context = context

    def check(self) -> None:
        """A source that is gone may be a disk that is not mounted, so it deletes nothing."""
        for path, _ in self._paths:
            if not path.exists():
                near = [other.name for other in path.parent.glob("*")]
                advice = did_you_mean(path.name, near, "Create it, or take it out of 'sources'.")
                raise BotError(f"The source '{self._name(path)}' does not exist. {advice}")

    def listing(self) -> Listing:
        self.check()
        listing = Listing()
        for source, settings in self._paths:
            found = self._walk(source, listing) if source.is_dir() else [(self._name(source), "")]
            for name, path in found:
                _, metadata, published = listing.files.get(name, File("", {}, None))
                if settings.link:
                    within = Path(path).relative_to(source).as_posix() if path else ""
                    published = str(settings.link), _printable(within)
                metadata = metadata | settings.metadata
                listing.files[name] = File(path or str(source), metadata, published)
        return listing

    def updates(
        self, listing: Listing, known: Mapping[Key, Entry], progress: Progress
    ) -> Iterator[Update]:
        for done, (name, file) in enumerate(listing.files.items(), 1):
            old = known.get(("file", name), Entry("file", name))
            try:
                update = self._read(old, file)
            except (BotError, OSError) as error:
                problem = f"{error.strerror}." if isinstance(error, OSError) else str(error)
                update = Update(old._replace(stamp="", problem=problem))
            if update.entry != old:
                yield update
            progress("Reading files", done, len(listing.files))

    def _read(self, old: Entry, file: File) -> Update:
        path, metadata, published = file
        status, shape = os.stat(path), [READING_VERSION, self._chunker, metadata, published]  # noqa: PTH116
        stamp = str(digest(status.st_size, status.st_mtime_ns, status.st_ctime_ns, shape))
        if stamp == old.stamp:
            return Update(old)
        if not Path(path).is_file():
            raise BotError("It is not a regular file.")
        if status.st_size > MAX_FILE_BYTES:
            raise BotError(f"It is over {MAX_FILE_BYTES >> 20} MB. Split it.")
        data = Path(path).read_bytes()
        settled = abs(time.time() - status.st_mtime) > SETTLING_SECONDS
        entry = Entry("file", old.name, digest(data, shape), stamp if settled else "")
        if entry.digest == old.digest:
            return Update(entry)
        blocks = read_blocks(self._context.registry, old.name, data)
        blocks = _with_link(blocks, *published) if published else blocks
        records = list(self._chunker.records(entry, old.name, blocks, metadata))
        return Update(entry if records else entry._replace(digest=0, problem=_EMPTY), records)

    def _walk(self, source: Path, listing: Listing) -> Iterator[tuple[str, str]]:
        def refused(error: OSError) -> None:
            listing.closed[self._name(Path(error.filename))] = f"{error.strerror}."

        readable = tuple(self._context.registry.names("readers"))
        seen = set()
        for folder, inner, files in os.walk(source, onerror=refused, followlinks=True):
            if (real := os.path.realpath(folder)) in seen:
                inner.clear()
                continue
            seen.add(real)
            inner[:] = sorted(name for name in inner if not name.startswith((".", "__")))
            prefix = f"{self._name(Path(folder))}/".removeprefix("./")
            for name in sorted(files):
                if not name.startswith((".", "~$")) and (
                    name.lower().endswith(readable) or not _is_decoration(name)
                ):
                    yield prefix + _printable(name), f"{folder}{os.sep}{name}"

    def _name(self, path: Path) -> str:
        """Users see it in citations, so it does not say where on the machine the bot is."""
        root = self._context.root
        inside = Path(os.path.normpath(path)).is_relative_to(root)
        return _printable(Path(os.path.relpath(path, root if inside else self._outer)).as_posix())


def _with_link(blocks: list[Block], base: str, within: str) -> list[Block]:
    """Site generators publish `a/b.md` as `a/b`, and `a/index.md` as `a/`."""
    title = next((block for block in blocks if block.kind == "title"), Block("", "title"))
    path = PurePosixPath(within)
    if path.suffix.lower() in (".md", ".markdown", ".mdx", ".rst"):
        name = "" if path.stem.lower() in ("index", "_index", "readme") else path.stem
        within = within.removesuffix(path.name) + name
    if slug := title.metadata.get("slug"):
        within = str(path.parent / slug).lstrip("/")
    link = f"{base.rstrip('/')}/{quote(within)}" if path.name else base
    link = urljoin(link, title.metadata.get("link", ""))
    return [replace(title, metadata={"link": link}), *(b for b in blocks if b is not title)]


def _is_decoration(name: str) -> bool:
    kind = mimetypes.guess_type(name)[0] or ""
    return kind.startswith(_NOT_DOCUMENTS) or name.lower() in ("thumbs.db", "desktop.ini")


def _printable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()
