"""Find the values of several slots in one message, such as "from Monday for three days"."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from bothost.answers import clauses_of, find_values, pattern_of
from bothost.commands import FlowInfo, Question, SetSlot
from bothost.language import Language, Phrase, words_of
from bothost.parts import Context
from bothost.questions import Check
from bothost.services.values import Value

LONGEST_NAME = 4
"""In words, or Chinese characters."""

_DATE = Check(type="date")
_NUMBERS = ("integer", "number")


async def opening_values(text: str, context: Context, flow: FlowInfo) -> list[SetSlot]:
    return await Mentions(text, context).values(flow.questions.values())


def asks_for(question: Question, language: Language, listed: str) -> list[str]:
    """The words of one of the language's lists that describe its slot."""
    label = _label(question)
    return [word for word in language.words[listed] if _names(label, word)]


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
        # Dates are also read for the sake of numbers: the 12 of "12 March" is none.
        if by_type["date"] or by_type["number"]:
            found |= await self._dates(by_type["date"])
        if by_type["number"]:
            found |= await self._numbers(by_type["number"], asked)
        named = [q for q in wanted if q.check.is_free_text and asks_for(q, self._language, "name")]
        if named and (named[0] is asked or len(named) == 1) and (name := self._name()):
            found[named[0].slot] = name
        return [SetSlot(slot, value) for slot, value in found.items()]

    def rest(self) -> str:
        """The one clause that holds no value and says something, if there is just one."""
        spans = [(c[0].start, c[-1].end) for c in self._clauses if not all(p.lists for p in c)]
        free = [span for span in spans if not self._is_taken(Value(*span, None))]
        return self._text[slice(*free[0])] if len(free) == 1 else ""

    def has_other_unit(self, question: Question) -> bool:
        """Two weeks are not two days."""
        own = asks_for(question, self._language, "duration")
        said = [unit for unit in self._language.words["duration"] if _names(self._text, unit)]
        return bool(own and said) and not {*own} & {*said}

    def _claim(self, values: list[Value]) -> list[Value]:
        """Those that no other slot has, and that their clause does not deny."""
        free = [value for value in values if not self._is_taken(value)]
        self._taken += free
        return [v for v in free if not any("doubt" in p.lists for p in self._clause(v))]

    def _is_taken(self, value: Value) -> bool:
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
        is_people = asks_for(question, self._language, "people") and people.search(unit)
        return bool(is_people) or any(_names(_label(question), word) for word in words)

    def _is_noun(self, phrase: Phrase) -> bool:
        """Or a Chinese measure word, which one follows."""
        starts = [value.start for value in self._taken]
        starts += [start for start, _ in self._spans("introduction")]
        is_known = phrase.lists and self._text[phrase.start].isascii()
        return not (is_known or phrase.start in starts)

    def _name(self) -> str:
        """What follows "my name is", up to the next known word or value."""
        for _, end in self._spans("introduction")[-1:]:
            cue, words = Value(end - 1, end, None), list[Phrase]()
            for phrase in (p for p in self._clause(cue) if p.start >= end):
                if phrase.lists or self._is_taken(Value(phrase.start, phrase.end, None)):
                    break
                words.append(phrase)
            name = self._text[words[0].start : words[-1].end] if words else ""
            if len(words) <= LONGEST_NAME and not any(map(str.isdigit, name)):
                return name
        return ""

    def _spans(self, listed: str) -> Sequence[tuple[int, int]]:
        return [m.span() for m in pattern_of(self._language.words[listed]).finditer(self._text)]


def _label(question: Question) -> str:
    return f"{question.slot.replace('_', ' ')} {question.description}"


def _names(text: str, word: str) -> bool:
    """Whether the text has the word, in the singular or the plural."""
    stems = [each.removesuffix("s") for each in words_of(text)]
    wanted = [each.removesuffix("s") for each in words_of(word)]
    return any(stems[n : n + len(wanted)] == wanted for n in range(len(stems)))
