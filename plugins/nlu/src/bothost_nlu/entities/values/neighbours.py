"""Tell from the words around a reading whether it is the whole of what was said."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from bothost_nlu.entities.pieces import Span
from bothost_nlu.entities.values.chart import Item
from bothost_nlu.entities.values.times import When

TIMES = {"time", "interval", "day_of_month", "stay", "open_hours", "lone_time", "lone_date"}
"""The roles of readings that are times."""

_MATTERS_BEFORE = {
    "time": "month weekday closest before after since since_or_from until by inside before_hour"
    " day_from end_of_day unread_before unread_after",
    "number": "scale point",
    "amount-of-money": "scale point",
    "duration": "scale point fraction amount-of-money month",
}
_MATTERS_AFTER = {
    "time": "month weekday part weekend season holiday meridiem zone ago later shift_after"
    " coming_after edge_after after_hour oclock unread_after",
    "number": "scale suffix money_suffix parts_of or_more",
    "amount-of-money": "scale suffix money_suffix",
    "duration": "and_half unread_after",
}
"""By dimension, the roles that change the meaning of a reading beside them."""
_NOT_NOUNS = {"link", "of", "on", "in", "at", "the", "a", "and", "or", "but", "to", "from", "for"}
_NOT_NOUNS |= {"until", "before", "after", "about", "shift", "coming", "relative", "weekday"}
_NOT_NOUNS |= {"dated_part"}
_CODE = re.compile(r"[a-wyz]\d|\d[a-z]\d")
_LEFT, _RIGHT = -1, 1
_MAX_GAP = 2
_SHORT_WORD = 3
"""An unknown word of so few letters may be a preposition."""

Gap = tuple[str, ...]
"""The roles of the small words that lie between two items."""


class Neighbours:
    def __init__(
        self, text: str, spans: list[Span], gaps: dict[int, int], items: Iterable[Item]
    ) -> None:
        self._text, self._spans, self._gaps = text, spans, gaps
        words = [span for span in spans if text[span[0]].isalnum()]
        self._outer_words = words[:1] + words[-1:]
        self._starting: dict[int, list[Item]] = defaultdict(list)
        self._ending: dict[int, list[Item]] = defaultdict(list)
        for item in items:
            self._add(item)
        for start, end in words:
            if 1 < end - start <= _SHORT_WORD and not (self._starting[start] or self._ending[end]):
                self._add(Item("unknown", start, end))
        self._owners: dict[int, Item] = {}

    def _add(self, item: Item) -> None:
        self._starting[item.start].append(item)
        self._ending[item.end].append(item)

    def is_alone(self, item: Item) -> bool:
        """Whether the message has no other word."""
        return all(item.start <= start < item.end for start, _ in self._outer_words)

    def may_stand(self, item: Item) -> bool:
        """If not, a shorter reading of the same words may."""
        # "5 may be enough"
        ends_in_verb = (
            item.words == 2
            and "verb" in self._edge_roles(item, _RIGHT)
            and "digits" in self._edge_roles(item, _LEFT)
        )
        is_doubtful = ends_in_verb or getattr(item.value, "is_doubtful", False)
        if is_doubtful and self._counts_something(item):
            return False
        if item.role in TIMES:
            has_other_number = self._starts_with_other_number(item) or self._ends_in_other_number(
                item
            )
            return not (has_other_number or self._is_cut(item, ":/.-"))
        match item.role:
            case "number":
                return not (
                    self._is_cut(item, ":/'") or self._is_in_code(item) or self._is_pronoun(item)
                )
            case "duration":  # 3月 is March
                return not (self._is_cut(item, ":/.-") or "month" in self._edge_roles(item, _LEFT))
        return item.role != "amount-of-money" or not self._is_cut(item, "'")

    def whole_readings(self, chosen: Collection[Item]) -> list[Item]:
        """Those beside which no word that matters was left unread."""
        self._owners = {at: item for item in chosen for at in range(item.start, item.end)}
        return [
            item
            for item in chosen
            if not (self._is_part_of_time if item.role in TIMES else self._is_part_of_amount)(item)
        ]

    def _counts_something(self, item: Item) -> bool:
        """Whether a noun follows, as in "at 12 Oak Street", "the 3rd floor" or "at 5%"."""
        following = self._next_spans(item.end)[:1]
        if not following or "\n" in self._text[item.end : following[0][0]]:
            return False
        start, end = following[0]
        if self._text[start:end].isalpha():
            roles = self._roles_at(start)
            return "counted" in roles or roles.isdisjoint(_NOT_NOUNS)
        return self._text[start] in "%°$€£"

    def _is_cut(self, item: Item, signs: str) -> bool:
        """Whether one of the signs ties it to more digits, as in "12:75" or "1.2.3"."""
        before = self._text[max(item.start - 2, 0) : item.start + 1]
        after = self._text[item.end - 1 : item.end + 2]
        return any(len(s) == 3 and s[::2].isdigit() and s[1] in signs for s in (before, after))

    def _is_in_code(self, number: Item) -> bool:
        """As in "AB1234", but not in "USD20" or "x2"."""
        if any(word.role in ("sign", "prefix") for word in self._ending[number.start]):
            return False
        return bool(_CODE.search(self._text, max(number.start - 1, 0), number.start + 1)) or bool(
            _CODE.match(self._text, number.end - 1)
        )

    def _is_pronoun(self, number: Item) -> bool:
        """As in "the second one" and "the blue one"."""
        if number.words > 1 or "pronoun" not in self._edge_roles(number, _LEFT):
            return False
        at = bisect_left(self._spans, (number.start, 0))
        before = [self._roles_at(start) for start, _ in self._spans[max(at - 2, 0) : at]]
        return any(roles & {"the", "a", "shift", "ordinal"} for roles in before)

    def _starts_with_other_number(self, time: Item) -> bool:
        """As in "mesa para 5 para las 9", which is not five to nine."""
        clock = getattr(time.value, "clock", None)
        if not clock or (clock.minute or 0) >= 0 or "integer" not in self._edge_roles(time, _LEFT):
            return False
        return any(word.role == "to_hour" for word, _ in self._beside(time, _LEFT))

    def _ends_in_other_number(self, item: Item) -> bool:
        """Whether its last digits are a house number or a price."""
        words = self._next_spans(item.end) if self._text[item.end - 1].isdigit() else []
        for start, end in words:
            roles = self._roles_at(start)
            if "street" in roles or ("currency" in roles and start == words[0][0]):
                return True
            if not (roles.isdisjoint(_NOT_NOUNS) and self._text[start:end].isalpha()):
                break
        return False

    def _is_part_of_amount(self, item: Item) -> bool:
        for side, matters in ((_LEFT, _MATTERS_BEFORE), (_RIGHT, _MATTERS_AFTER)):
            for word, _ in self._beside(item, side) if item.role in matters else ():
                if word.role in matters[item.role].split():
                    return True
                # "Two fifty dollars" and "one twenty two"
                is_spelt = word.role == "spelt" and "spelt" in self._edge_roles(item, side)
                if is_spelt and (side == _LEFT or item.role == "number"):
                    return True
        return False

    def _is_part_of_time(self, time: Item) -> bool:
        if any(w.role == "open_hours" and w.start < time.start for w in self._ending[time.end]):
            return True  # "à 7" in "de 5 à 7"
        sides = [
            (_LEFT, ("of", "the"), _MATTERS_BEFORE["time"], self._leads_into),
            (_RIGHT, ("of", "the", "on", "in", "at"), _MATTERS_AFTER["time"], self._goes_on_from),
        ]
        for side, skipped, matters, belongs_to in sides:
            for word, gap in self._beside(time, side, skipped):
                owner = self._owners.get(word.start) or self._owners.get(word.end - 1)
                if owner and owner.role in TIMES:
                    if word is owner and _shape(word) != _shape(time):
                        return True  # two halves that no rule joins
                elif belongs_to(word, gap, time) or (word.role in matters.split() and not owner):
                    return True
        return self._shares_words(time) or self._has_unknown_zone(time)

    def _leads_into(self, word: Item, gap: Gap, time: Item) -> bool:
        """Whether a word that often comes before a time by chance belongs to this one."""
        first = self._edge_roles(time, _LEFT)
        stands_alone = not first.isdisjoint(
            {"relative", "dated_part", "at", "on", "in", "from_now"}
        )
        match word.role:
            case "shift" | "coming" | "final":  # but "do this May 5" and "it is coming today"
                return word.value != 0 and not gap and not stands_alone
            case "edge" | "rest_of" | "part" | "weekend" | "season" | "holiday":
                return "of" in gap or not (gap or stands_alone)  # but "one night on Friday"
            case "unit" | "fraction":
                return "of" in gap
            case "duration":
                leads = (
                    {"after", "before", "on"} if word.value.unit == "week" else {"after", "before"}
                )
                return not gap and bool(first & leads)  # "2 weeks on Friday"
            case "ordinal":
                return "of" in gap or (not gap and bool(first & {"weekday", "closest", "final"}))
            case "digits" | "spelt":
                close = {"month", "upcoming"} | ({word.role} & {"spelt"})
                return "of" in gap or (not gap and bool(first & close))
        return False

    def _goes_on_from(self, word: Item, gap: Gap, time: Item) -> bool:
        """A number that counts nothing, as in "tomorrow at 25"."""
        owner = self._owners.get(word.start)
        if word.role == "unread_before":
            return gap == ("of",)  # "the 1st of every month"
        if not gap and word.role == "of" and time.words == 1:
            return "written_fraction" in self._edge_roles(time, _RIGHT)  # "1/2 of it"
        if word.role != "integer" or (owner and owner.role != "number"):
            return False
        last = self._edge_roles(time, _RIGHT)
        is_close = gap in (("at",), ("in",)) or (
            not gap and last & {"integer", "month", "ordinal", "oclock"}
        )
        return bool(is_close) and not self._counts_something(word)

    def _shares_words(self, time: Item) -> bool:
        """As in "Friday at 1 or 2pm" and "Mon-Fri at 9", or across a word that is not known."""
        for side in (_LEFT, _RIGHT):
            for word, gap in self._beside(time, side, ("or", "and", "dash", "unknown"), True):
                owner = self._owners.get(word.start)
                is_time = word is owner and word.role in TIMES
                shapes = (_shape(time), _shape(word)) if is_time else ()
                if gap == ("dash",) and word.role == "weekday":
                    return True
                if gap == ("unknown",) and word.role == "part" and side == _RIGHT and not owner:
                    return True
                if gap and shapes == ((None, True), ("day", True)):
                    return True
        return False

    def _has_unknown_zone(self, time: Item) -> bool:
        """As in "3pm Tokyo time"."""
        is_named = any("zone_word" in self._roles_at(s) for s, _ in self._next_spans(time.end)[1:2])
        return is_named and _shape(time)[1] and self._counts_something(time)

    def _beside(
        self,
        item: Item,
        side: int,
        skipped: Collection[str] = (),
        with_vague: bool = False,
        gap: Gap = (),
    ) -> Iterator[tuple[Item, Gap]]:
        """The items on one side. Vague words and idioms are only what they seem."""
        if side == _LEFT:
            words = self._ending[self._gaps.get(item.start, item.start)]
        else:
            starts = [start for start, _ in self._next_spans(item.end)[:1]]
            near = [start for start in starts if self._gaps.get(start, start) == item.end]
            words = self._starting[near[0]] if near else []
        for word in words:
            owner = self._owners.get(word.start)
            is_vague = owner and owner.role in ("vague", "idiom") and word.end <= owner.end
            if with_vague or not is_vague:
                yield word, gap
            if word.role in skipped and len(gap) < _MAX_GAP:
                yield from self._beside(word, side, skipped, with_vague, (*gap, word.role))

    def _edge_roles(self, item: Item, side: int) -> set[str]:
        """The roles of its first words, or of its last."""
        words = self._starting[item.start] if side == _LEFT else self._ending[item.end]
        return {word.role for word in words if item.start <= word.start and word.end <= item.end}

    def _roles_at(self, start: int) -> set[str]:
        return {word.role for word in self._starting[start]}

    def _next_spans(self, position: int) -> list[Span]:
        at = bisect_left(self._spans, (position, 0))
        return self._spans[at : at + 3]


def _shape(time: Item) -> tuple[str | None, bool]:
    """How exact its date is, and whether it has a clock. A list has items of one shape."""
    said = time.value
    return (said.date_unit, bool(said.clock)) if isinstance(said, When) else ("interval", False)
