"""Intents from examples that appear, whole, in the message."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile

import regex

from bothost import Component, Message
from bothost.graph.nodes import Files, TrainingData
from bothost.jsonio import dumps, loads
from bothost.parts import LenientSettings
from bothost_nlu.entities.patterns import TIMEOUT_SECONDS
from bothost_nlu.intents import LEARNED

_WORD = regex.compile(r"\w+")
_CERTAIN_WORD = regex.compile(r"(\w+)(?: (?![?*{])[^|]*)?")


class KeywordSettings(LenientSettings):
    case_sensitive: bool = True


class KeywordIntentClassifier(Component):
    settings: KeywordSettings
    needs = frozenset({"nlu"})
    gives = frozenset({"intent"})

    def prepare(self) -> None:
        later = dropwhile(lambda spec: spec.where != self.where, self.context.blueprint.pipeline)
        for spec in later:
            if spec.type in LEARNED and (spec.settings or {}).get("intent_classification", True):
                self.context.problems.note(
                    self.where,
                    f"{self.name} has no effect, as in Rasa: {spec.type} comes later and replaces "
                    "its intent. For keywords to win, swap the two.",
                )

    def train(self, data: TrainingData) -> Files:
        intents: dict[str, set[str]] = defaultdict(set)
        for example in data.nlu.examples:
            intents[_plain(example.text)].add(example.intent)
        keywords = {text: min(names) for text, names in intents.items() if len(names) == 1}
        index = _Index(keywords, self.settings.case_sensitive)
        ambiguous = {
            found
            for text, intent in keywords.items()
            for found in index.search(text)
            if keywords[found] != intent
        }
        if dropped := [text for text in intents if text not in keywords or text in ambiguous]:
            data.report(
                f"{self.name}: {len(dropped)} keywords are left out, because they also match "
                f"an example of another intent: {', '.join(map(repr, dropped[:5]))}"
            )
        return {"keywords.json": dumps({k: v for k, v in keywords.items() if k not in ambiguous})}

    def load(self, files: Files) -> None:
        self._intents: dict[str, str] = loads(files["keywords.json"])
        self._index = _Index(self._intents, self.settings.case_sensitive)

    def process(self, messages: list[Message]) -> None:
        for message in messages:
            if (keyword := next(self._index.search(_plain(message.text)), None)) is not None:
                message.intent = {"name": self._intents[keyword], "confidence": 1.0}


def _plain(text: str) -> str:
    return text.replace("\N{NO-BREAK SPACE}", " ")


class _Index:
    """Keywords by a word that a matching text must hold, so that few are tried."""

    def __init__(self, keywords: dict[str, str], case_sensitive: bool) -> None:
        self._flags = 0 if case_sensitive else regex.IGNORECASE
        self._patterns: dict[str, regex.Pattern[str]] = {}
        self._by_word: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for position, keyword in enumerate(keywords):
            certain = _CERTAIN_WORD.fullmatch(keyword)
            self._by_word[certain[1].casefold() if certain else ""].append((position, keyword))

    def search(self, text: str) -> Iterator[str]:
        """The keywords that match, in the order of the examples."""
        words = {"", *map(str.casefold, _WORD.findall(text))}
        for _, keyword in sorted(k for word in words for k in self._by_word.get(word, ())):
            with suppress(TimeoutError):
                if self._pattern(keyword).search(text, timeout=TIMEOUT_SECONDS):
                    yield keyword

    def _pattern(self, keyword: str) -> regex.Pattern[str]:
        if keyword not in self._patterns:
            try:
                pattern = regex.compile(rf"\b{keyword}\b", self._flags)
            except regex.error:  # not meant as a regex, such as ":)"
                pattern = regex.compile(rf"(?<!\w){regex.escape(keyword)}(?!\w)", self._flags)
            self._patterns[keyword] = pattern
        return self._patterns[keyword]
