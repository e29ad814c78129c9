"""The words that decide a dialogue, and the built-in messages. Each language is one file here."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import yaml

PLACEHOLDER = re.compile(r"\{(\w+)\}")
ALWAYS_UNDERSTOOD = ("en", "zh")
"""COTA agents and FastGPT exports name no language, and are written in one of these."""

_LABELS = {"yes": ("yes", "confirm_yes"), "no": ("no", "confirm_no")}
"""What a button says counts as its answer, also when it is typed."""
_SPOKEN = (
    *("yes", "after_yes", "no", "cancel", "skip", "back", "human", "contact", "also_an_answer"),
    *("correction", "second_thought", "doubt", "filler", "polite"),
)
"""The lists that `phrases` finds."""
LONGEST_ANSWER = 200
_ACCENT = re.compile(r"[\u0300-\u036f]")
_TOKEN = re.compile(r"[-.]?\d(?:[\d.,]*\d)?|[一-鿿?]|[^\W\d一-鿿]+")
"""A number, a Chinese character or a word. A question mark too, because "yes?" is no consent."""
_QUESTION_MARK = re.compile(r"[?؟]\W{0,3}\Z|\A¿")
_ONE_WORD_QUESTION = re.compile(r"¿?[a-zà-ɏа-я\d]+ ?\?+")
_WORD = re.compile(r"[一-鿿]|[^\W一-鿿]+(?:['’.@-][^\W一-鿿]+)*")
_LONGEST_PHRASE = 7


class Phrase(NamedTuple):
    """A part of a text, with the lists that have it. Any other word has none."""

    start: int
    end: int
    lists: frozenset[str]


class Language:
    """A language's table, with a bot's own `messages` and `words` in place of the table's."""

    def __init__(
        self,
        code: str = "en",
        messages: Mapping[str, str] | None = None,
        words: Mapping[str, list[str]] | None = None,
    ) -> None:
        codes = _with_parents(code)
        self.messages: dict[str, str] = {}
        for each in ["en", *codes]:
            self.messages |= _table(each).get("messages", {})
        self.messages |= messages or {}

        self.words: dict[str, list[str]] = {}
        for each in dict.fromkeys([*codes, *ALWAYS_UNDERSTOOD]):
            for name, phrases in _table(each).get("words", {}).items():
                self.words[name] = [*self.words.get(name, ()), *phrases]
        self.words |= words or {}
        for name, keys in _LABELS.items():
            self.words[name] = [*self.words[name], *(self.messages[key] for key in keys)]
        self._patterns: dict[tuple[str, ...], re.Pattern[str]] = {}

    def message(self, key: str, /, **values: object) -> str:
        """A built-in message. A placeholder with no value stays as it is."""
        return PLACEHOLDER.sub(lambda name: str(values.get(name[1], name[0])), self.messages[key])

    def means(self, text: str, *lists: str) -> bool:
        """Whether the whole text is up to four phrases of these lists, and perhaps a "please"."""
        if lists not in self._patterns:
            phrase = _any_of(_tokens(phrase) for name in lists for phrase in self.words[name])
            polite = _any_of(map(_tokens, self.words["polite"]))
            self._patterns[lists] = re.compile(f"{polite}?(?:{phrase}{polite}{{0,2}}){{1,4}}")
        return len(text) <= LONGEST_ANSWER and bool(self._patterns[lists].fullmatch(_tokens(text)))

    def phrases(self, text: str, start: int, stop: int) -> list[Phrase]:
        """Split part of a text into the longest phrases of any list, and the words between them."""
        matches = list(_WORD.finditer(text, start, stop))
        words, found, at = [_plain(match[0]) for match in matches], [], 0
        while at < len(words):
            end = min(at + _LONGEST_PHRASE, len(words))
            while not (lists := self._lists.get(tuple(words[at:end]))) and end > at + 1:
                end -= 1
            found.append(Phrase(matches[at].start(), matches[end - 1].end(), lists or frozenset()))
            at = end
        return found

    @cached_property
    def _lists(self) -> dict[tuple[str, ...], frozenset[str]]:
        lists: dict[tuple[str, ...], frozenset[str]] = {}
        for name in _SPOKEN:
            for words in map(words_of, self.words[name]):
                lists[words] = lists.get(words, frozenset()) | {name}
        return lists

    def is_question(self, text: str) -> bool:
        """A hesitant answer, such as "Friday?" or "How about noon?", is not one."""
        text = _fold(text).strip()
        is_asked = (
            _QUESTION_MARK.search(text)
            or self._finds(r"\A{}\b", "question_start", text)
            or self._finds(r"{}\W{{0,3}}\Z", "question_end", text)
        )
        return bool(is_asked) and not (
            _ONE_WORD_QUESTION.fullmatch(text)
            or self._finds(r"\A¿?{}\b", "hesitation_start", text)
            or self._finds("{}", "hesitation", text)
        )

    def invites_question(self, text: str) -> bool:
        """Whether a prompt or a slot's name asks for free text, which may well be a question."""
        return self._finds("{}", "invitation", f" {_fold(text)}")

    def _finds(self, template: str, name: str, text: str) -> bool:
        if (key := (template, name)) not in self._patterns:
            self._patterns[key] = re.compile(template.format(_any_of(map(_fold, self.words[name]))))
        return self._patterns[key].search(text) is not None


def messages_to_match(text: str) -> dict[str, str]:
    """For a bot that names no language: the Chinese messages, if its own text is in Chinese."""
    is_chinese = re.search("[一-鿿]", text) and not re.search("[ぁ-ヿ]", text)
    return Language("zh").messages if is_chinese else {}


def words_of(text: str) -> tuple[str, ...]:
    """Its words and Chinese characters, without case, accents or punctuation."""
    return tuple(map(_plain, _WORD.findall(text)))


def _plain(word: str) -> str:
    return (word.lower() if word.isascii() else _fold(word)).replace("'", "")


def _with_parents(code: str) -> list[str]:
    """`pt-BR` gives `pt` and `pt-br`."""
    tags = re.findall(r"[a-z\d]+", code.lower())
    return ["-".join(tags[: n + 1]) for n in range(len(tags))]


@cache
def _table(code: str) -> dict[str, Any]:
    path = Path(__file__).with_name(f"{code}.yml")
    if not path.is_file():
        return {}
    # The base loader keeps every scalar as text, `yes` and `no` too.
    table: dict[str, Any] = yaml.load(path.read_bytes(), yaml.CBaseLoader)
    return table


def _fold(text: str) -> str:
    """Lower case, with no accents and no full-width forms."""
    # By the character, because normalising a long run of accents takes quadratic time.
    decomposed = "".join([unicodedata.normalize("NFKD", each) for each in text.casefold()])
    return _ACCENT.sub("", decomposed).replace("’", "'")


def _tokens(text: str) -> str:
    """Each word, followed by a space. A symbol counts only where it stands alone."""
    tokens = _TOKEN.findall(_fold(text).replace("'", "")) or text.split()
    return "".join(f"{token} " for token in tokens)


def _any_of(phrases: Iterable[str]) -> str:
    choices = "|".join(re.escape(phrase) for phrase in dict.fromkeys(phrases) if phrase)
    return f"(?:{choices or '(?!)'})"
