"""Entities from the bot's regexes and lookup tables."""

from collections.abc import Iterator

import msgspec
import regex

from bothost import Component, Message
from bothost.graph.nodes import Files, TrainingData
from bothost.parts import LenientSettings
from bothost_nlu.entities.found import LOOKUP_ENTRIES, add_entities, entity_at
from bothost_nlu.entities.patterns import BotPattern, valid_regexes
from bothost_nlu.entities.phrases import Phrases
from bothost_nlu.entities.pieces import UNSPACED, Span, fold
from bothost_nlu.entities.synonyms import with_synonyms

_WORD_OR_SIGN = regex.compile(rf"(?V1)[\w--[{UNSPACED}]]+|\S")
_CHARACTER = regex.compile(r"\S")


class RegexSettings(LenientSettings):
    case_sensitive: bool = False
    use_lookup_tables: bool = True
    use_regexes: bool = True
    use_word_boundaries: bool = True

    def spelling(self, text: str) -> str:
        return text if self.case_sensitive else fold(text)


class _Trained(msgspec.Struct):
    regexes: list[tuple[str, str]]
    lookups: dict[str, Phrases[object]]


class RegexEntityExtractor(Component):
    settings: RegexSettings
    needs = frozenset({"nlu"})
    gives = frozenset({"entities"})

    def check(self, data: TrainingData) -> None:
        self._select(data)

    def train(self, data: TrainingData) -> Files:
        regexes, tables = self._select(data)
        lookups = {name: self._index(entries) for name, entries in tables.items()}
        return {"patterns.json": msgspec.json.encode(_Trained(regexes, lookups))}

    def load(self, files: Files) -> None:
        trained = msgspec.json.decode(files["patterns.json"], type=_Trained)
        ignore_case = not self.settings.case_sensitive
        self._regexes = [(name, BotPattern(text, ignore_case)) for name, text in trained.regexes]
        self._lookups = trained.lookups

    def process(self, messages: list[Message]) -> None:
        for message in messages:
            text = message.text
            found = [
                (name, span) for name, pattern in self._regexes for span in pattern.spans(text)
            ]
            if self._lookups:
                entries = list(self._look_up(self.settings.spelling(text)))
                message.scratch.setdefault(LOOKUP_ENTRIES, set()).update(entries)
                found += entries
            add_entities(message, (entity_at(text, *hit, "RegexEntityExtractor") for hit in found))

    def _select(self, data: TrainingData) -> tuple[list[tuple[str, str]], dict[str, list[str]]]:
        """The regexes and tables that are named after an annotated entity."""
        nlu, problems = data.nlu, self.context.problems
        regexes = nlu.regexes if self.settings.use_regexes else []
        tables = nlu.lookups if self.settings.use_lookup_tables else {}
        annotated = {e["entity"] for example in nlu.examples for e in example.entities}
        for item in regexes:
            if item.name in annotated:
                with problems.collecting(item.where):
                    BotPattern(item.pattern, where=item.where)
        valid_regexes([item for item in regexes if item.name not in annotated], problems)
        for name in dict.fromkeys([*(item.name for item in regexes), *tables]):
            if name not in annotated:
                advice = f"To extract it, annotate one example: [text]({name})."
                problems.note(self.where, f"{self.name} does not use '{name}'. {advice}")
        return (
            sorted((item.name, item.pattern) for item in regexes if item.name in annotated),
            {name: with_synonyms(tables[name], nlu) for name in tables if name in annotated},
        )

    def _index(self, entries: list[str]) -> Phrases[object]:
        return Phrases.of({self.settings.spelling(entry.strip()): None for entry in entries})

    def _look_up(self, text: str) -> Iterator[tuple[str, Span]]:
        whole_words = self.settings.use_word_boundaries
        spans = [
            unit.span() for unit in (_WORD_OR_SIGN if whole_words else _CHARACTER).finditer(text)
        ]
        for name, table in self._lookups.items():
            for first, last, _ in table.find(text, spans):
                yield name, (spans[first][0], spans[last][1])
