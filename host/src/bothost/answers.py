"""Understand the reply to a question with no model: as its answer, or as a repair.

It would rather not know than guess. The words are those of the language's table.
"""

import asyncio
import re
from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import dropwhile
from typing import Any

import regex

from bothost.commands import CancelFlow, Command, GoBack, HumanHandoff, SetSlot, SkipQuestion
from bothost.language import ALWAYS_UNDERSTOOD, LONGEST_ANSWER, Language, Phrase, words_of
from bothost.parts import Context
from bothost.questions import EMAIL, PATTERN_SECONDS, Check, InvalidAnswer
from bothost.services.values import ReadValues, Value, ValueKind

CANCEL, SKIP = "/cancel", "-"
SPARE_WORDS = 2
"""Unknown words beside a value, as in "three people". None may come just before it: "under 5"."""
SIMILAR = 0.6
"""How much a text must resemble an earlier answer to count as its correction."""

_CLAUSE_END = re.compile(r"[,.;:!?](?!\w)|[，。；：！？、\n]|,(?=\D)| [-–—] ")
_WHOLE = re.compile(r"(?<![\d.,-])\d{1,15}(?![.,]?\d)")
_GROUPED = re.compile(r"[1-9]\d{0,2}\.\d{3}")
"""Only the language tells whether "1.000" is one or a thousand."""
_CHINESE = re.compile("[一-鿿]")
_CUT_OFF = re.compile(r"[-−]\Z")
"""The sign of "-$5", which a value reader may leave out."""
_SPOKEN_EMAIL = rf"(?<!^[A-Za-z] ){EMAIL.pattern}"
"""In "a b@example.org", the space is a slip."""
_DIGIT = re.compile(r"\d")
_FILLER = frozenset({"filler", "polite", "yes"})
_MARKERS = frozenset({"correction", "second_thought"})
_REPAIRS: dict[str, Command] = {
    "human": HumanHandoff(),
    "cancel": CancelFlow(),
    "back": GoBack(),
    "skip": SkipQuestion(),
}
_VALUE_KINDS: dict[str | None, ValueKind] = {
    "integer": "number",
    "number": "number",
    "date": "date",
}


@dataclass(frozen=True)
class Field:
    """What a question asks for."""

    name: str
    check: Check = field(default_factory=Check)
    value: Any = None
    """The answer that it already has."""
    label: str = ""
    """What the user may call it, beside its name."""

    def is_open(self, language: Language) -> bool:
        """Whether it invites the user to tell a story, in which any word may occur."""
        return self.check.is_free_text and language.invites_question(f"{self.name} {self.label}")


def read_repair(text: str, language: Language, asked: Field | None = None) -> Command | None:
    """Cancel, go back, skip or hand over, if the message asks for that and nothing else."""
    text = text.strip()
    if text.lower() in (CANCEL, SKIP):
        return SkipQuestion() if text == SKIP else CancelFlow()
    clauses = clauses_of(text, language)
    phrases = [phrase for clause in clauses for phrase in clause]
    if not (said := [phrase for phrase in phrases if phrase.lists & _REPAIRS.keys()]):
        return None
    check = asked.check if asked else Check(type="boolean")
    is_answer = asked is not None and _accepts(check, text, language)
    # "Cancel" may be one of the choices, and "yes, cancel it" agrees to what was asked.
    is_closed = check.choices is not None or check.type == "boolean"
    if is_closed and (is_answer or (_has(phrases[:1], "yes") and not _has(said, "human"))):
        return None
    if any(_says(clause, "human") and _has(clause, "contact") for clause in clauses):
        return HumanHandoff()  # which often follows a complaint
    if is_answer and all("also_an_answer" in phrase.lists for phrase in said):
        return None
    meant = [clause for clause in clauses if not _is_aside(clause) or _has(clause, "cancel")]
    name = next((n for n in _REPAIRS if meant and all(_says(c, n) for c in meant)), None)
    if name == "cancel" and text.endswith(("?", "？")):
        return None
    is_story = asked and asked.is_open(language) and all(_has(c, "filler") for c in meant)
    return None if name is None or (is_story and name in ("cancel", "skip")) else _REPAIRS[name]


def agrees(text: str, language: Language, question: str = "") -> bool:
    """Whether it is a yes that adds nothing, though it may repeat words of the question."""
    if language.means(text, "yes"):
        return True
    clauses = clauses_of(text, language)
    phrases = [phrase for clause in clauses for phrase in clause]
    if not _has(phrases[:1], "yes") or "?" in text or "？" in text or _has(phrases, "doubt"):
        return False
    added = (p for p in phrases if not p.lists & {"yes", "after_yes", "polite"})
    asked = iter(words_of(question))  # in their order, since "from B to A" is no repetition
    words = (word for p in added for word in words_of(text[p.start : p.end]))
    return all(word in language.words["after_yes"] or word in asked for word in words)


def _declines(text: str, language: Language) -> bool:
    """Whether it is a no that adds nothing, such as "hmm no, don't book it"."""
    phrases = [phrase for clause in clauses_of(text, language) for phrase in clause]
    said = list(dropwhile(lambda p: p.lists and p.lists <= {"filler", "second_thought"}, phrases))
    added = (phrase for phrase in said if not phrase.lists & {"no", "polite"})
    words = (word for phrase in added for word in words_of(text[phrase.start : phrase.end]))
    return language.means(text, "no") or (
        _has(said[:1], "no")
        and all(word in language.words["after_yes"] for word in words)
        and not text.endswith(("?", "？"))
    )


async def read_answer(
    text: str,
    context: Context,
    asked: Field | None,
    earlier: Sequence[Field] = (),
    exact: bool = False,
) -> Command | None:
    """A repair, the value that was asked for, or a new one for an `earlier` field.

    A value is still to be checked, and `None` as a value means "ask again". Free text that repairs
    nothing gives no command. With `exact`, neither does a message that has a word to spare.
    """
    text, language = text.strip(), context.language
    if repair := read_repair(text, language, asked):
        return repair
    # With no spaces in it, a Chinese sentence about an e-mail address passes for one.
    is_sentence = asked and asked.check.type == "email" and _CHINESE.search(text)
    is_grouped = asked and asked.check.type in ("integer", "number") and _GROUPED.fullmatch(text)
    if asked and not (asked.check.is_free_text or is_sentence or is_grouped):
        with suppress(InvalidAnswer):
            return SetSlot(asked.name, asked.check.read(text, language))
        is_code = asked.check.pattern and asked.name not in context.secret_slots
        if is_code and _accepts(asked.check, text.upper(), language):
            return SetSlot(asked.name, text.upper())
        is_closed = asked.check.choices is not None or asked.check.type == "boolean"
        if asked.check.optional and not is_closed and _declines(text, language):
            return SkipQuestion()
    return await _Reply(text, context, asked, earlier).command(0 if exact else SPARE_WORDS)


async def find_values(text: str, context: Context, check: Check) -> list[Value]:
    """Each value of the check's type, whatever the words around it say."""
    if check.choices is not None:
        found = [
            Value(*span, choice)
            for word, choice in _choices(check)
            for span in _spans_of(text, word)
        ]
        # "Extra large" is not also "large".
        found = [v for v in found if not any(o != v and _covers(o, v) for o in found)]
        if found or check.type is None:
            return found
    if kind := _VALUE_KINDS.get(check.type):
        return await _read_values(text, context, kind)
    pattern = _SPOKEN_EMAIL if check.type == "email" else rf"(?<![A-Za-z\d])(?:{check.pattern})"
    text = _CHINESE.sub(" ", text) if check.type == "email" else text
    with suppress(TimeoutError, regex.error):
        if check.type == "email" or check.pattern:
            matches = regex.finditer(pattern, text, timeout=PATTERN_SECONDS)
            # Any word would fit a pattern of letters.
            return [Value(*m.span(), m[0]) for m in matches if regex.search(r"[\d@]", m[0])]
    return []


async def _read_values(text: str, context: Context, kind: ValueKind) -> list[Value]:
    registry = context.registry
    if not (readers := registry.defaults("value_readers")):
        return [Value(*m.span(), int(m[0])) for m in _WHOLE.finditer(text) if kind == "number"]
    for name in readers:
        read: ReadValues = registry.load("value_readers", name)
        for code in dict.fromkeys([context.blueprint.language, *ALWAYS_UNDERSTOOD]):
            if found := await asyncio.to_thread(read, text, kind, code):
                return found
    return []


def pattern_of(phrases: Iterable[str]) -> re.Pattern[str]:
    """Finds any of them as whole words, and prefers the longest."""
    listed = "|".join(re.escape(each.strip()) for each in sorted(phrases, key=len, reverse=True))
    return re.compile(rf"(?<![^\W一-鿿])(?<!\w['’])(?:{listed})(?![^\W一-鿿])", re.IGNORECASE)


def _spans_of(text: str, phrase: str) -> list[tuple[int, int]]:
    return [match.span() for match in pattern_of([phrase]).finditer(text) if match[0]]


class _Reply:
    """A message that may hold a value among other words."""

    def __init__(
        self, text: str, context: Context, asked: Field | None, earlier: Sequence[Field]
    ) -> None:
        self.text, self.context, self.asked = text, context, asked
        self.language = context.language
        self.latest_first = list(reversed(earlier))
        clauses = clauses_of(text, self.language)
        self.opens_with_no = len(clauses) > 1 and _is_no(clauses[0])
        self.phrases = [phrase for clause in clauses if not _is_no(clause) for phrase in clause]
        if _has(self.phrases[:1], "no") and _has(self.phrases[1:2], *_MARKERS):
            del self.phrases[0]

    async def command(self, spare: int) -> Command | None:
        asked, earlier = self.asked, self.latest_first
        is_correction = _has(self.phrases, "correction")
        is_marked = self.opens_with_no or _has(self.phrases, *_MARKERS)
        is_free = asked is not None and asked.check.is_free_text
        is_open = asked is not None and asked.is_open(self.language)
        if is_open and not is_marked:
            return None
        named = [each for each in earlier if len(self._about(each)) < len(self.phrases)]
        if asked and len(self._about(asked)) < len(self.phrases):
            named = []
        typed = [asked] if asked and not is_free else []
        corrected = named or (earlier if is_marked else [])
        # "Sorry, it was 600" is about an earlier question if this one would refuse it.
        is_earlier = is_correction or named or (corrected and typed and await self._fails(typed[0]))
        for each in [*corrected, *typed] if is_earlier else [*typed, *corrected]:
            value = await self._typed(each, spare if each is asked else 0)
            if value is not None:
                return SetSlot(each.name, value)
        for each in corrected if is_marked else ():
            new, old = self._rest(each), str(each.value)
            if not new and named and is_correction and not is_open:
                return SetSlot(each.name, None)
            is_meant = (named and not is_open) or (is_correction and typed and each is earlier[0])
            fits = is_meant and bool(_DIGIT.search(new)) == bool(_DIGIT.search(old))
            is_sure = each.check.is_free_text and not self._is_doubtful(self.phrases)
            if new and is_sure and (fits or _resembles(new, old)):
                return SetSlot(each.name, new)
        return None

    async def _fails(self, wanted: Field) -> bool:
        value = await self._typed(wanted, 0)
        return value is not None and not _accepts(wanted.check, str(value), self.language)

    async def _typed(self, wanted: Field, spare: int) -> Any:
        """The one value of the field's type, unless the other words may change its meaning."""
        if (agreed := self._yes_or_no(wanted)) is not None:
            return agreed
        if wanted.check.is_free_text or not self.phrases:
            return None
        found = await find_values(self.text, self.context, wanted.check)
        if len({str(value.value) for value in found}) != 1:
            return None
        if found[1:] and wanted.check.type in ("integer", "number"):
            return None  # "2 adults and 2 children"
        others = [p for p in self._about(wanted) if not any(_covers(v, p) for v in found)]
        unknown = [p for p in others if not p.lists & (_FILLER | _MARKERS)]
        before = [p for p in self.phrases if p.end <= found[0].start][-1:]
        is_unsure = (
            len(unknown) > (spare if wanted.check.choices is None else 0)  # "Friday is bad"
            or any(p in before or _DIGIT.search(self.text, p.start, p.end) for p in unknown)
            or _CUT_OFF.search(self.text, 0, found[0].start)
            or self._is_doubtful(others)
        )
        return None if is_unsure else found[0].value

    def _yes_or_no(self, wanted: Field) -> Any:
        """The choice that a yes or a no stands for, such as "Yes, return it"."""
        language, check = self.language, wanted.check
        is_yes = agrees(self.text, language)
        if wanted is not self.asked or not (is_yes or _declines(self.text, language)):
            return None
        if check.type == "boolean":
            return is_yes
        lists = ["yes"] if is_yes else ["no", "cancel"]
        opening = ((_CLAUSE_END.split(word)[0], choice) for word, choice in _choices(check))
        fitting = [choice for words, choice in opening if language.means(words, *lists)]
        return fitting[0] if len(set(map(str, fitting))) == 1 else None

    def _about(self, wanted: Field) -> list[Phrase]:
        """The phrases, without those that name the field."""
        words = [*wanted.name.split("_"), wanted.name.replace("_", " "), wanted.label]
        spans = [Value(*span, None) for word in words for span in _spans_of(self.text, word)]
        return [
            phrase
            for phrase in self.phrases
            if phrase.lists & _FILLER or not any(_covers(span, phrase) for span in spans)
        ]

    def _rest(self, wanted: Field) -> str:
        """The text between the known words at its ends."""
        unknown = [p for p in self._about(wanted) if not p.lists & (_FILLER | _MARKERS)]
        return self.text[unknown[0].start : unknown[-1].end] if unknown else ""

    def _is_doubtful(self, phrases: list[Phrase]) -> bool:
        return _has(phrases, "doubt", "no", *_REPAIRS) or self.language.is_question(self.text)


def clauses_of(text: str, language: Language) -> list[list[Phrase]]:
    """None for a long text, which is no mere repair or value."""
    clauses, start = [], 0
    for end in _CLAUSE_END.finditer(f"{text}\n" if len(text) <= LONGEST_ANSWER else ""):
        clauses.append(language.phrases(text, start, end.start()))
        start = end.end()
    return [clause for clause in clauses if clause]


def _has(phrases: Sequence[Phrase], *lists: str) -> bool:
    return any(not phrase.lists.isdisjoint(lists) for phrase in phrases)


def _consists_of(clause: list[Phrase], lists: Set[str]) -> bool:
    return all(phrase.lists & lists for phrase in clause)


def _says(clause: list[Phrase], name: str) -> bool:
    return _has(clause, name) and _consists_of(
        clause, {name, "contact", "second_thought", *_FILLER}
    )


def _is_no(clause: list[Phrase]) -> bool:
    return _consists_of(clause, {"no"})


def _is_aside(clause: list[Phrase]) -> bool:
    return _is_no(clause) or _consists_of(clause, {"second_thought", *_FILLER})


def _covers(outer: Value, inner: Value | Phrase) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def _choices(check: Check) -> list[tuple[str, Any]]:
    return [*((str(choice), choice) for choice in check.choices or ()), *check.synonyms.items()]


def _accepts(check: Check, text: str, language: Language) -> bool:
    try:
        check.read(text, language)
    except InvalidAnswer:
        return False
    return True


def _resembles(new: str, old: str) -> bool:
    matcher = SequenceMatcher(None, new.casefold(), old[:LONGEST_ANSWER].casefold())
    return len(words_of(new)) == len(words_of(old)) and matcher.ratio() >= SIMILAR
