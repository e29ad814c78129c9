"""Merge what the domain's files and `bot.yml` define, before any of it is interpreted."""

from collections.abc import Callable, Iterable

from bothost.documents import Section
from bothost.problems import Problems
from bothost_core_dst.layout.shapes import Entry, entries, merged


class Definitions:
    def __init__(self, domain: Iterable[Section], bot_file: Section, problems: Problems) -> None:
        self.domain = list(domain)
        self.bot_file = bot_file
        self.problems = problems

    def of(self, key: str, expand: Callable[[Entry], Entry] = lambda entry: entry) -> list[Entry]:
        """One entry for each name. `expand` spells out the shorthands of `bot.yml`."""
        found = self.in_files(key, self.domain)
        for name, entry in self.in_files(key, [self.bot_file]).items():
            entry = expand(entry)
            earlier = found[name].body if name in found else None
            if isinstance(earlier, dict) and isinstance(entry.body, dict | None):
                entry = found[name]._replace(body=merged(earlier, entry.body or {}))
            found[name] = entry
        return list(found.values())

    def in_files(self, key: str, documents: Iterable[Section]) -> dict[str, Entry]:
        """Of two definitions of one name, the first counts."""
        found: dict[str, Entry] = {}
        for document in documents:
            for entry in entries(document, key, self.problems):
                first = found.setdefault(entry.name, entry)
                if first.body is None and entry.body is not None:
                    found[entry.name] = entry
                elif entry.body not in (None, first.body):
                    message = f"'{entry.name}' is already defined at {first.where}, which counts."
                    self.problems.warning(entry.where, f"{message} Keep one of them.")
        return found
