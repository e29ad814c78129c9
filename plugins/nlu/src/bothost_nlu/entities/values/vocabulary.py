"""A language's words: those of its file in `words`, and the names that CLDR gives."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import regex

from bothost.documents import read_yaml
from bothost_nlu.entities.pieces import UNSPACED, Span, fold, piece_spans
from bothost_nlu.entities.values.chart import Item
from bothost_nlu.entities.values.periods import SECONDS
from bothost_nlu.entities.values.times import DayPart, When

if TYPE_CHECKING:
    from babel import Locale

FOLDER = Path(__file__).with_name("words")
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_VOWELS = "aeiou"
_GROUP = regex.compile(r"\(([^()]*)\)")
_ALTERNATIVE = regex.compile(r"(?:[^|()]|\((?:\||(?R))*+\))++")
_PLAIN = {
    code: plain
    for code in [*range(0xC0, 0x180), *range(0xFF01, 0xFF5F)]
    if (plain := unicodedata.normalize("NFKD", chr(code))[0]).isascii()
} | str.maketrans("’`´–—￥", "'''--¥")

_TYPES: dict[str, Callable[..., object]] = {
    "adverb_part": DayPart,
    "holiday": lambda month, day: When(month=month, day=day),
    "zone": ZoneInfo,
}

Entry = tuple[str, str, Any]
"""A phrase, its role and its value."""


@dataclass
class Vocabulary:
    language: str
    region: str
    decimal_sign: str
    groups_with_space: bool
    month_first: bool
    writes_24_hours: bool
    letters: dict[int, Any]
    phrases: dict[str, list[Entry]]
    """By their pieces, with a space after each. The beginning of a phrase is listed too."""

    def plain(self, text: str) -> str:
        """Lower case and no accents. Every character keeps its position."""
        return fold(text).translate(self.letters)

    def find(self, text: str, plain: str, spans: list[Span]) -> list[Item]:
        """None that ends within a `word`: 前台 holds no 前."""
        found = list(self._find_all(text, plain, spans))
        words = (each for each in found if each.role == "word")
        hidden = {end for word in words for end in range(word.start + 1, word.end + 1)}
        return [each for each in found if each.end not in hidden]

    def _find_all(self, text: str, plain: str, spans: list[Span]) -> Iterator[Item]:
        pieces = [f"{plain[start:end]} " for start, end in spans]
        for first, key in enumerate(pieces):
            last = first
            while (entries := self.phrases.get(key)) is not None:
                start, end = spans[first][0], spans[last][1]
                capitals = [e for e in entries if e[0].isupper() and e[0] == text[start:end]]
                for _, role, value in capitals or (e for e in entries if not e[0].isupper()):
                    yield Item(role, start, end, value)
                if (last := last + 1) == len(pieces):
                    break
                key += pieces[last]


@cache
def has_words(locale: str) -> bool:
    return regex.split("[-_]", locale)[0].lower() in {path.stem for path in FOLDER.glob("*.yml")}


def is_known(locale: str) -> bool:
    return has_words(locale) or _locale(locale) is not None


def _locale(name: str) -> "Locale | None":
    from babel import Locale, UnknownLocaleError

    for spelling in (name.replace("-", "_"), regex.split("[-_]", name)[0]):
        try:
            return Locale.parse(spelling)
        except (UnknownLocaleError, ValueError):
            continue
    return None


@cache
def load_vocabulary(name: str) -> Vocabulary:
    """English for a language that is not known."""
    from babel import Locale
    from babel.core import get_global
    from babel.numbers import get_decimal_symbol, get_group_symbol

    locale = _locale(name) or Locale("en")
    language = locale.language
    path = FOLDER / f"{language}.yml"
    common, own = (
        read_yaml(p, p.name) if p.exists() else {} for p in (FOLDER / "common.yml", path)
    )
    edges = {**common["edges"], **own.get("edges", {})}
    entries = [*_listed(own.get("words", {}), edges)]
    redefined = {entry[:2] for entry in entries}  # ¥ is the yuan in Chinese
    entries += (entry for entry in _listed(common["words"], edges) if entry[:2] not in redefined)
    entries += _currencies(locale)
    entries += _calendar(locale) if own else _from_dateparser(language)
    entries += _compounds(entries, own.get("compounds", "").split("|"))
    entries += _typos(entries) if own else []
    layout = locale.date_formats["short"].pattern
    pairs = own.get("letters", "").split()
    vocabulary = Vocabulary(
        language,
        locale.territory or get_global("likely_subtags").get(language, "US").split("_")[-1],
        get_decimal_symbol(locale),
        get_group_symbol(locale).isspace() or own.get("groups_with_space", False),
        layout.find("M") < layout.find("d"),
        own.get("writes_24_hours", False),
        _PLAIN | {ord(variant): usual for variant, usual in pairs},
        {},
    )
    vocabulary.phrases = _index(entries, vocabulary)
    return vocabulary


def _index(entries: list[Entry], vocabulary: Vocabulary) -> dict[str, list[Entry]]:
    doubtful = {phrase for phrase, role, _ in entries if role in ("vague", "doubtful")}
    phrases: dict[str, dict[object, Entry]] = defaultdict(dict)
    for phrase, role, value in entries:
        if role in ("month", "weekday"):
            value = When(**{role: value}, is_doubtful=phrase in doubtful)
        # People write "week-end", "week end" and "weekend".
        for spelling in {phrase, *(regex.sub(r"\b-\b", gap, phrase) for gap in ("", " "))}:
            plain, key = vocabulary.plain(spelling), ""
            for start, end in piece_spans(plain):
                key += f"{plain[start:end]} "
                phrases.setdefault(key, {})
            phrases[key].setdefault((role, value, phrase.isupper()), (phrase, role, value))
    return {key: list(meanings.values()) for key, meanings in phrases.items()}


def _listed(words: dict[str, str], edges: dict[str, dict[str, list[int]]]) -> Iterator[Entry]:
    for meaning, phrases in words.items():
        role, *given = meaning.split()
        values: list[Any] = [_argument(each) for each in given]
        if "edge" in role:
            values[0] = tuple((unit, tuple(ends)) for unit, ends in edges[values[0]].items())
        value = values[0] if len(values) == 1 else tuple(values) or None
        value = _TYPES[role](*values) if role in _TYPES else value
        for alternative in _ALTERNATIVE.findall(phrases):
            yield from ((phrase, role, value) for phrase in _spellings(alternative.strip()))


def _compounds(entries: list[Entry], endings: list[str]) -> list[Entry]:
    """A day and a part of it, as in "maandagochtend"."""
    parts = [entry for entry in entries if entry[0] in endings and entry[1] != "relative"]
    return [
        (day + ending, "compound", (role, value, hours, kind == "night"))
        for day, role, value in entries
        if role in ("weekday", "relative") and day.isalpha() and len(day) > 4
        for ending, kind, hours in parts
    ]


def _typos(entries: list[Entry]) -> list[Entry]:
    """Of the names of days and months. The longer a name, the less a typo is like another word."""
    listed = {phrase for phrase, _, _ in entries}
    typos: list[Entry] = []
    for name, role, value in entries:
        is_name = role in ("weekday", "month") or (role == "relative" and value[0] == "day")
        if is_name and len(name) > 5 and name.replace(" ", "").isalpha():
            for at in range(1, len(name) - 1):
                head, letter, tail = name[:at], name[at], name[at + 1 :]
                slips = {head + tail[0] + letter + tail[1:], head + 2 * letter + tail}
                slips |= {head + tail} if len(name) > 6 else set()
                slips |= {head + v + tail for v in _VOWELS if len(name) > 7 and letter in _VOWELS}
                typos += ((slip, role, value) for slip in sorted(slips - listed))
    return typos


def _argument(text: str) -> str | float:
    if text[0].isalpha() or text in "$£":
        return text
    return float(text) if "." in text else int(text)


def _spellings(phrase: str) -> list[str]:
    """`dollar(s|)` stands for both spellings."""
    if not (group := _GROUP.search(phrase)):
        return [phrase.strip()]
    before, after = phrase[: group.start()], phrase[group.end() :]
    return [each for part in group[1].split("|") for each in _spellings(before + part + after)]


def _currencies(locale: "Locale") -> Iterator[Entry]:
    """Many codes are words too, so they count in capitals only, and some only after a number."""
    from babel.core import get_global
    from babel.numbers import get_currency_name

    listed = get_global("territory_currencies").values()
    in_use = {code for each in listed for code, _, until, tender in each if tender and not until}
    for code in in_use:
        yield code, "currency" if code in ("ALL", "TOP", "TRY") else "sign", code
        names = {get_currency_name(code, count, locale) for count in (1, 2, 5)} - {code}
        yield from ((name.lower(), "currency", code) for name in names)


def _calendar(locale: "Locale") -> Iterator[Entry]:
    for role, names in (("month", locale.months), ("weekday", locale.days)):
        for number, name in names["format"]["wide"].items():
            yield name.lower(), role, number
            short = names["format"]["abbreviated"][number].lower().rstrip(".")
            for word in (short, f"{short}.") if short.isalpha() else (short,):
                yield word, role, number
                # A short form is often another word too.
                if short != name.lower() and regex.fullmatch(r"\p{Latin}+", short):
                    yield word, "vague", None


def _from_dateparser(language: str) -> Iterator[Entry]:
    """Dates and durations, for a language that has no file."""
    try:
        info = import_module(f"dateparser.data.date_translation_data.{language}").info
    except ModuleNotFoundError:
        return
    for role, names in (("month", _MONTHS), ("weekday", _WEEKDAYS)):
        for number, name in enumerate(names.split(), role == "month"):
            for word in map(str.lower, info[name]):
                if word.isascii() and len(word) <= 3 and len(word) < max(map(len, info[name])):
                    if role == "weekday":
                        continue
                    yield word, "vague", None
                if len(word) > 2 or not word.isascii():
                    yield word, role, number
    for unit in SECONDS.keys() & info.keys():
        yield from (
            (word.lower(), "unit", unit) for word in info[unit] if len(word) > 1 or word > "z"
        )
    for unit, role in (("day", "day_sign"), ("year", "year_mark")):  # 2027年3月5日
        yield from ((word, role, None) for word in info[unit] if regex.match(f"[{UNSPACED}]", word))
    for listed, role in (("ago", "ago"), ("ago", "ago_before"), ("in", "from_now")):
        yield from ((word.lower(), role, None) for word in info.get(listed, ()))
    for meaning, phrases in info["relative-type"].items():
        if match := regex.fullmatch(rf"(in )?(\d+) ({'|'.join(SECONDS)})( ago)?", meaning):
            count = int(match[2]) * (-1 if match[4] else 1)
            yield from ((phrase.lower(), "relative", (match[3], count)) for phrase in phrases)
