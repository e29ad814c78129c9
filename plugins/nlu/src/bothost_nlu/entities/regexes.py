"""Entities from the bot's regexes and lookup tables."""

import msgspec
import regex

from bothost import Component, Message
from bothost.graph.nodes import Files, TrainingData
from bothost.parts import LenientSettings
from bothost_nlu.entities.found import add_entities


class RegexSettings(LenientSettings):
    case_sensitive: bool = False
    use_lookup_tables: bool = True
    use_regexes: bool = True
    use_word_boundaries: bool = True


class RegexEntityExtractor(Component):
    settings: RegexSettings
    needs = frozenset({"nlu"})
    gives = frozenset({"entities"})

    def train(self, data: TrainingData) -> Files:
        annotated = {e["entity"] for example in data.nlu.examples for e in example.entities}
        patterns = [(r.name, r.pattern) for r in data.nlu.regexes if self.settings.use_regexes]
        edge = r"\b" if self.settings.use_word_boundaries else ""
        for name, entries in data.nlu.lookups.items() if self.settings.use_lookup_tables else ():
            patterns.append((name, f"{edge}(?:{'|'.join(map(regex.escape, entries))}){edge}"))
        return {"patterns.json": msgspec.json.encode([p for p in patterns if p[0] in annotated])}

    def load(self, files: Files) -> None:
        flags = 0 if self.settings.case_sensitive else regex.IGNORECASE
        patterns = msgspec.json.decode(files["patterns.json"])
        self._patterns = [(name, regex.compile(pattern, flags)) for name, pattern in patterns]

    def process(self, messages: list[Message]) -> None:
        for message in messages:
            found = [
                {
                    "entity": name,
                    "start": m.start(),
                    "end": m.end(),
                    "value": m[0],
                    "extractor": "RegexEntityExtractor",
                }
                for name, pattern in self._patterns
                for m in pattern.finditer(message.text)
            ]
            add_entities(message, found)
