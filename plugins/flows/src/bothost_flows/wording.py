"""What the words of the language's table tell about a message."""

import re
from functools import cached_property

from bothost.answers import clauses_of, pattern_of
from bothost.language import LONGEST_ANSWER, Language, Phrase, words_of

_ASIDES = frozenset({"filler", "polite", "second_thought"})
_AROUND_A_NAME = frozenset({*_ASIDES, "yes", "after_yes", "no"})
_LIKE_A_NAME = re.compile("[A-Z][a-z]{2,}")
_NO_NAME = re.compile(r"\b\d|[?？]")


class Wording:
    def __init__(self, text: str, language: Language) -> None:
        self.text, self._language = text, language
        self.length = len(words_of(text))

    @cached_property
    def _phrases(self) -> list[Phrase]:
        return [phrase for clause in clauses_of(self.text, self._language) for phrase in clause]

    @cached_property
    def is_question(self) -> bool:
        return self._language.is_question(self.text)

    @property
    def asks_for_facts(self) -> bool:
        """As "How much leave do I get?" does, and "Can I take leave?" does not."""
        follow_ups = pattern_of(
            self._language.words["hesitation_start"]
        )  # "What about sick leave?"
        return bool(follow_ups.match(self.text)) or self._language.is_question(
            self.text.rstrip("?？")
        )

    @property
    def is_correction(self) -> bool:
        opens_with_no = any("no" in phrase.lists for phrase in self._phrases[:1])
        return opens_with_no or self.has("correction", "second_thought")

    @property
    def unknown_words(self) -> int:
        return sum(not phrase.lists for phrase in self._phrases)

    def has(self, *lists: str) -> bool:
        return any(not phrase.lists.isdisjoint(lists) for phrase in self._phrases)

    def opens_with(self, *lists: str) -> bool:
        """Whether the first thing that it says is in one of the lists."""
        first = next((phrase for phrase in self._phrases if not phrase.lists & _ASIDES), None)
        words = [word for name in lists for word in self._language.words[name]]
        found = pattern_of(words).search(self.text, 0, LONGEST_ANSWER)
        return bool(first and found and found.start() < first.end)

    def as_name(self) -> str:
        """A person's name, without "it's" and "please". "Yes" and "what?" are none."""
        text = self.text
        if _NO_NAME.search(text) or self._language.means(text, "yes", "no", "polite"):
            return ""
        # A Chinese name may begin or end with any character.
        if self.length == 1 or (self.length <= 3 and not text.isascii() and " " not in text):
            return text
        kept = [phrase for phrase in self._phrases if self._may_be_name(phrase)]
        return text[kept[0].start : kept[-1].end] if kept else ""

    def _may_be_name(self, phrase: Phrase) -> bool:
        if phrase.lists == {"filler"}:  # such as "Will"
            return _LIKE_A_NAME.fullmatch(self.text, phrase.start, phrase.end) is not None
        return phrase.lists.isdisjoint(_AROUND_A_NAME)
