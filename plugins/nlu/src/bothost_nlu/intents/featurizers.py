"""Rasa's featurizers. Classifiers make their own n-grams and vectors, so most have no work left.

A component that gives `features` adds names to `message.scratch["features"]`, and classifiers
learn from them beside the n-grams.
"""

from msgspec import Struct

from bothost import Component, Message
from bothost.graph.nodes import Files, TrainingData
from bothost.jsonio import dumps, loads_as
from bothost.parts import LenientSettings
from bothost_nlu.entities.patterns import BotPattern
from bothost_nlu.entities.phrases import Phrases
from bothost_nlu.entities.pieces import piece_spans
from bothost_nlu.entities.regexes import RegexSettings


class NgramStandIn(Component):
    stand_in = "the word and character n-grams of the classifiers stand in."

    def prepare(self) -> None:
        self.context.problems.note(self.where, f"{self.name}: {self.stand_in}")

    def process(self, messages: list[Message]) -> None:
        pass


class EncoderStandIn(NgramStandIn):
    stand_in = (
        "the Encoder stands in, with a model for the bot's language. "
        "To choose another, put '- name: Encoder' with 'model: NAME' before the classifier."
    )


class LanguageModelSettings(LenientSettings):
    model_weights: str | None = None


class LanguageModelFeaturizer(NgramStandIn):
    settings: LanguageModelSettings
    stand_in = (
        "the Encoder stands in. It runs model_weights if that is a sentence model, "
        "and else a model for the bot's language."
    )


class FeaturizerSettings(RegexSettings):
    case_sensitive: bool = True


class _Trained(Struct):
    regexes: list[tuple[str, str]]
    lookups: Phrases[list[str]]
    """With each entry, the tables that hold it."""


class RegexFeaturizer(Component):
    """Tells the classifiers which regexes and lookup tables match."""

    settings: FeaturizerSettings
    needs = frozenset({"nlu"})
    gives = frozenset({"features"})

    def check(self, data: TrainingData) -> None:
        for item in data.nlu.regexes if self.settings.use_regexes else ():
            with self.context.problems.collecting(item.where):
                BotPattern(item.pattern, where=item.where)

    def train(self, data: TrainingData) -> Files:
        self.check(data)
        regexes = [(r.name, r.pattern) for r in data.nlu.regexes if self.settings.use_regexes]
        tables: dict[str, list[str]] = {}
        for name, entries in data.nlu.lookups.items() if self.settings.use_lookup_tables else ():
            for entry in entries:
                tables.setdefault(self.settings.spelling(entry.strip()), []).append(name)
        return {"patterns.json": dumps(_Trained(regexes, Phrases.of(tables)))}

    def load(self, files: Files) -> None:
        trained = loads_as(_Trained, files["patterns.json"])
        ignore_case = not self.settings.case_sensitive
        self._regexes = [(name, BotPattern(text, ignore_case)) for name, text in trained.regexes]
        self._lookups = trained.lookups

    def process(self, messages: list[Message]) -> None:
        for message in messages:
            found = message.scratch.setdefault("features", [])
            found += [name for name, pattern in self._regexes if pattern.spans(message.text)]
            if self._lookups.keys:
                text = self.settings.spelling(message.text)
                hits = self._lookups.find(text, self._spans(text))
                found += sorted({name for _, _, names in hits for name in names})

    def _spans(self, text: str) -> list[tuple[int, int]]:
        if self.settings.use_word_boundaries:
            return piece_spans(text)
        return [(start, start + 1) for start in range(len(text))]
