"""Find the values of several slots in one message, such as "from Monday for three days"."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import pairwise, takewhile

from bothost.answers import clauses_of, find_values, pattern_of
from bothost.commands import FlowInfo, Question, SetSlot
from bothost.language import LONGEST_ANSWER, Language, Phrase, words_of
from bothost.parts import Context
from bothost.questions import Check
from bothost.services.values import Value

LONGEST_NAME = 4
"""In words, or Chinese characters."""
SHORTEST_PREFIX = 3
MISSPELT = 0.85
"""Thursday is 0.8 like Tuesday."""

_DATE = Check(type="date")
_NUMBERS = ("integer", "number")


async def opening_values(text: str, context: Context, flow: FlowInfo) -> list[SetSlot]:
    return await Mentions(text, context).values(flow.questions.values())


def asks_for_a_person(question: Question, language: Language) -> bool:
    labels = words_of(question.slot.replace("_", " ")), words_of(question.description)
    return question.check.is_free_text and any(
        words_of(name) in labels for name in language.words["name"]
    )


def nearest_choice(text: str, check: Check) -> object:
    """The one choice that a word abbreviates or misspells."""
    word = text.casefold().strip(".!")
    choices = {str(choice).casefold(): choice for choice in check.choices or ()}
    near = [each for each in choices if len(word) >= SHORTEST_PREFIX and each.startswith(word)]
    near = near or get_close_matches(word[:LONGEST_ANSWER], choices, cutoff=MISSPELT)
    return choices[near[0]] if len(near) == 1 and word.isalpha() else None


class Mentions:
    """A value that was not asked for is taken only if there is no doubt which slot it is for."""

    def __init__(self, text: str, context: Context) -> None:
        self._text, self._context, self._language = text, context, context.language
        self._clauses = clauses_of(text, self._language)
        self._taken: list[Value] = []

    async def values(
        self, questions: Iterable[Question], asked: Question | None = None
    ) -> list[SetSlot]:
        """The question that was `asked` has the first claim."""
        secret = self._context.secret_slots
        wanted = [q for q in questions if q.is_open and (q is asked or q.slot not in secret)]
        wanted.sort(key=lambda question: question is not asked)
        if not self._clauses:
            return []
        by_type: dict[str | None, list[Question]] = {"date": [], "number": []}
        found: dict[str, object] = {}
        for question in wanted:
            check = question.check
            if check.choices is None and check.type in ("date", *_NUMBERS):
                by_type["date" if check.type == "date" else "number"].append(question)
            elif check.type != "boolean" and not check.is_free_text:
                fitting = self._claim(await find_values(self._text, self._context, check))
                if len({str(value.value) for value in fitting}) == 1:
                    found[question.slot] = fitting[0].value
        people = [q for q in wanted if asks_for_a_person(q, self._language)]
        if people and (people[0] is asked or len(people) == 1):
            for name in self._claim(self._names()):
                found[people[0].slot] = name.value
        # Dates are also read for the sake of numbers: the 12 of "12 March" is none.
        if by_type["date"] or by_type["number"]:
            found |= await self._dates(by_type["date"])
        if by_type["number"]:
            found |= await self._numbers(by_type["number"], asked)
        return [SetSlot(slot, value) for slot, value in found.items()]

    def rest(self) -> str:
        """The one clause that holds no value and says something, if there is just one."""
        spans = [(c[0].start, c[-1].end) for c in self._clauses if not all(p.lists for p in c)]
        free = [span for span in spans if not self._is_taken(Value(*span, None))]
        return self._text[slice(*free[0])] if len(free) == 1 else ""

    def has_other_unit(self, question: Question) -> bool:
        """Two weeks are not two days."""
        own = self._units(question, "duration") if question.check.type in _NUMBERS else []
        said = [unit for unit in self._language.words["duration"] if _has_word(self._text, unit)]
        return bool(own and said) and not {*own} & {*said}

    def _claim(self, values: list[Value]) -> list[Value]:
        """Those that no other slot has, and that their clause does not deny."""
        free = [value for value in values if not self._is_taken(value)]
        self._taken += free
        return [value for value in free if not self._is_denied(value)]

    def _is_denied(self, value: Value) -> bool:
        clause = self._clause(value)
        before = [phrase for phrase in clause if phrase.end <= value.start]
        refusal = pattern_of(self._language.words["refusal"])
        return any("doubt" in phrase.lists for phrase in clause) or bool(
            before
            and (
                "no" in before[-1].lists or refusal.search(self._text, before[0].start, value.start)
            )
        )

    def _is_taken(self, value: Value | Phrase) -> bool:
        return any(other.start < value.end and value.start < other.end for other in self._taken)

    def _clause(self, value: Value) -> list[Phrase]:
        """The phrases around a value. "Yes, but" denies nothing."""
        clause = next((c for c in self._clauses if value.start < c[-1].end), [])
        clause = clause[2:] if clause and "yes" in clause[0].lists else clause
        return [p for p in clause if p.end <= value.start or p.start >= value.end]

    async def _dates(self, questions: list[Question]) -> dict[str, object]:
        """In their order. Of "Monday to Friday", a lone slot takes the beginning."""
        dates = await find_values(self._text, self._context, _DATE)
        cuts = self._spans("until") if questions and not dates else []
        edges = [0, *(edge for cut in cuts for edge in cut), len(self._text)] if cuts else []
        for start, end in list(pairwise(edges))[::2]:
            dates += await find_values(" " * start + self._text[start:end], self._context, _DATE)
        dates = self._claim(dates)
        if len(dates) > len(questions) and not cuts:
            return {}
        return {q.slot: date.value for q, date in zip(questions, dates, strict=False)}

    async def _numbers(
        self, questions: list[Question], asked: Question | None
    ) -> dict[str, object]:
        numbers = await find_values(self._text, self._context, questions[0].check)
        named: dict[str, list[object]] = {}
        bare: dict[str, list[object]] = {}
        default = questions[0] if len(questions) == 1 or questions[0] is asked else None
        for number in (n for n in numbers if self._claim([n])):
            after = [p for p in self._clause(number) if p.start >= number.end]
            unit = self._text[number.end : after[:2][-1].end] if after else ""
            if counted := [q for q in questions if self._counts(q, unit, after)]:
                named.setdefault(counted[0].slot, []).append(number.value)
            elif default and not (after and self._is_noun(after[0])):
                # "The one that I ordered" counts nothing.
                is_pronoun = self._language.means(self._text[number.start : number.end], "filler")
                if not (is_pronoun and after):
                    bare.setdefault(default.slot, []).append(number.value)
        return {slot: given[0] for slot, given in (bare | named).items() if len(given) == 1}

    def _counts(self, question: Question, unit: str, after: list[Phrase]) -> bool:
        """Whether the words after a number say that it is this slot's."""
        words = [self._text[p.start : p.end] for p in after[:2] if not p.lists][:1]
        people = pattern_of(self._language.words["people"])
        is_people = self._units(question, "people") and people.search(unit)
        return bool(is_people) or any(_has_word(_label(question), word) for word in words)

    def _units(self, question: Question, listed: str) -> list[str]:
        """The words of one of the language's lists that describe its slot."""
        return [word for word in self._language.words[listed] if _has_word(_label(question), word)]

    def _is_noun(self, phrase: Phrase) -> bool:
        """Or a Chinese measure word, which one follows."""
        starts = [value.start for value in self._taken]
        starts += [start for start, _ in self._spans("introduction")]
        is_known = phrase.lists and self._text[phrase.start].isascii()
        return not (is_known or phrase.start in starts)

    def _names(self) -> list[Value]:
        """What follows "my name is", up to the next known word or value."""
        for _, end in self._spans("introduction")[-1:]:
            after = (p for p in self._clause(Value(end - 1, end, None)) if p.start >= end)
            words = list(takewhile(lambda p: not (p.lists or self._is_taken(p)), after))
            if 0 < len(words) <= LONGEST_NAME:
                name = self._text[words[0].start : words[-1].end]
                return [Value(words[0].start, words[-1].end, name)] * (not re.search(r"\d", name))
        return []

    def _spans(self, listed: str) -> Sequence[tuple[int, int]]:
        return [m.span() for m in pattern_of(self._language.words[listed]).finditer(self._text)]


def _label(question: Question) -> str:
    return f"{question.slot.replace('_', ' ')} {question.description}"


def _has_word(text: str, word: str) -> bool:
    """Whether the text has the word, in the singular or the plural."""
    stems = [each.removesuffix("s") for each in words_of(text)]
    wanted = [each.removesuffix("s") for each in words_of(word)]
    return any(stems[n : n + len(wanted)] == wanted for n in range(len(stems)))
