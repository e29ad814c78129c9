"""Find what has changed among a knowledge base's files."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import quote, urljoin

from bothost import BotError
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject
from bothost.parts import Context
from bothost.services.retrieval import Block, Progress, read_blocks
from bothost_knowledge.changes import EMPTY, READING_VERSION, UNKNOWN_TYPE, Changes, is_decoration
from bothost_knowledge.index.records import Chunker, Entry, Key, Update, digest
from bothost_knowledge.settings import SourceSettings

MAX_FILE_BYTES = 100 * 2**20
SETTLING_SECONDS = 2
"""A file this young could change again and keep its stamp, on a file system with a coarse clock."""
_SITE_SETTINGS = ("package.json", "package-lock.json", "_category_.json")


class File(NamedTuple):
    path: str
    metadata: JsonObject
    published: tuple[str, str] | None
    """The source's `link`, and the file's path within the source."""


class Sources:
    def __init__(
        self, sources: Sequence[SourceSettings], chunker: Chunker, context: Context
    ) -> None:
        self.sites = [source for source in sources if source.is_site]
        self._paths = [
            (context.root / Path(s.path).expanduser(), s) for s in sources if not s.is_site
        ]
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

    async def of_sites(
        self, known: Mapping[Key, Entry], progress: Progress, only_new: bool
    ) -> Changes:
        """With `only_new`, a site that has pages in the index stays as it is."""
        from bothost_knowledge.site import Site  # its libraries are slow to import

        changes = Changes()
        for settings in self.sites:
            site = Site(settings, self._chunker, self._context, known)
            if only_new and site.is_indexed:
                changes.documents |= site.unchanged
                changes.is_partial = True
            else:
                await site.add_to(changes, progress)
        return changes

    def of_files(self, known: Mapping[Key, Entry], progress: Progress) -> Changes:
        changes = Changes()
        files = self._files(changes.failures)
        for done, (name, file) in enumerate(files.items(), 1):
            try:
                update = self._read(known.get(("file", name), Entry("file", name)), file)
            except (BotError, OSError) as error:
                problem = f"{error.strerror}." if isinstance(error, OSError) else str(error)
                update = Update(Entry("file", name, problem=problem), [])
            changes.documents[name] = update
            progress("Reading files", done, len(files))
        closed = tuple(f"{folder}/" for folder in changes.failures)
        changes.documents |= {
            e.name: Update(e) for e in known.values() if e.name.startswith(closed)
        }
        return changes

    def _files(self, closed: dict[str, str]) -> dict[str, File]:
        """By name. Folders that cannot be listed are put in `closed`."""
        self.check()
        files: dict[str, File] = {}
        for source, settings in self._paths:
            found = self._walk(source, closed) if source.is_dir() else [(self._name(source), "")]
            for name, path in found:
                _, metadata, published = files.get(name, File("", {}, None))
                if settings.link:
                    within = Path(path).relative_to(source).as_posix() if path else ""
                    published = str(settings.link), _printable(within)
                metadata = metadata | settings.metadata
                files[name] = File(path or str(source), metadata, published)
        return files

    def _read(self, old: Entry, file: File) -> Update:
        path, metadata, published = file
        if Path(path).suffix.lower() not in self._context.registry.names("readers"):
            raise BotError(UNKNOWN_TYPE)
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
        return Update(entry if records else entry._replace(digest=0, problem=EMPTY), records)

    def _walk(self, source: Path, closed: dict[str, str]) -> Iterator[tuple[str, str]]:
        def refused(error: OSError) -> None:
            closed[self._name(Path(error.filename))] = f"{error.strerror}."

        readable = tuple(self._context.registry.names("readers"))
        seen = set()
        for folder, inner, files in os.walk(source, onerror=refused, followlinks=True):
            if (real := os.path.realpath(folder)) in seen:
                inner.clear()
                continue
            seen.add(real)
            inner[:] = sorted(n for n in inner if not n.startswith((".", "__", "node_modules")))
            prefix = f"{self._name(Path(folder))}/".removeprefix("./")
            for name in sorted(files):
                if not name.startswith((".", "~$", *_SITE_SETTINGS)) and (
                    name.lower().endswith(readable) or not is_decoration(name)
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


def _printable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()
