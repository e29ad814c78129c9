"""Move the edges of what the tagger found: out to whole words, and in from punctuation.

The examples overrule both. If they annotate `[5](weight)kg` or `[Yahoo!](firm)`, so may the tagger.
"""

from collections.abc import Iterator
from itertools import pairwise

import regex
from msgspec import Struct

from bothost.training_data import Example
from bothost_nlu.entities.features import Mention, Pieces
from bothost_nlu.entities.pieces import UNSPACED, Span

_LETTERS = rf"[[\p{{L}}\p{{M}}\d]--[{UNSPACED}]]+"
# Most apostrophes join two words, as in "Ann's" and "l'hôtel". Not those of O'Neill, D'Arcy
# and Villeneuve-d'Ascq.
_APOSTROPHE = r"(?<=\b[Oo]|-[dl])['’]|(?<=\b\p{Lu}\p{L}*)['’](?=\p{Lu}\p{Ll})"
_JOINT = rf"[-‐‑_@&]|\.(?=[\p{{Ll}}\d])|(?<=\d)[,:/](?=\d)|{_APOSTROPHE}"
_WORD = regex.compile(rf"(?V1){_LETTERS}(?:(?:{_JOINT}){_LETTERS})*|[\p{{Katakana}}ー]+")
_PUNCTUATION = regex.compile(
    r"(?V1)[[\p{P}\p{Extended_Pictographic}\p{Emoji_Modifier}\p{RI}\ufe0f~]--[%‰#@]]"
)
_PREFIX = regex.compile(r"(?<!\S)[-.]\w")  # -5, .net
_PAIRS = ("()", "[]", "{}", "（）", "“”", "«»", "《》", "「」", '""')
_PARTNERS = {pair[side]: pair[1 - side] for pair in _PAIRS for side in (0, 1)}

Signs = list[tuple[str, str]]
"""Each item is an entity and a sign."""


class Edges(Struct):
    """What the examples show of the edges of each entity's values."""

    cuts: Signs
    """Where one begins or ends inside a word. Between a letter and a digit, the sign is ""."""
    openings: Signs
    endings: Signs
    listed: list[str]
    """The entities of which one value follows another, with at most a space between."""

    @classmethod
    def of(cls, examples: list[Example]) -> "Edges":
        cuts, openings, endings = (set[tuple[str, str]]() for _ in range(3))
        listed = set()
        for example in examples:
            text = example.text
            words = _words(text) if example.entities else {}
            values = sorted((e["start"], e["end"], e["entity"]) for e in example.entities)
            for start, end, name in values:
                if start in words:
                    cuts.add((name, _sign(text[start - 1])))
                if end in words:
                    cuts.add((name, _sign(text[end])))
                openings.update((name, sign) for sign in _PUNCTUATION.findall(text[start:end][:1]))
                endings.update((name, sign) for sign in _PUNCTUATION.findall(text[start:end][-1:]))
            for (_, end, name), (start, _, other) in pairwise(values):
                if name == other and not text[end:start].strip():
                    listed.add(name)
        return cls(sorted(cuts), sorted(openings), sorted(endings), sorted(listed))

    def adjust(self, pieces: Pieces, found: list[Mention], known: set[Mention]) -> list[Mention]:
        """Also join the parts of one value. `known` values are not trimmed, nor joined together."""
        trimmed = [m if m in known else self._trimmed(pieces, m) for m in found]
        adjusted: list[Mention] = []
        for mention in self._widened(pieces, [m for m in trimmed if m.first <= m.last], known):
            if adjusted and self._continues(adjusted[-1], mention, known):
                adjusted[-1] = adjusted[-1]._replace(last=max(mention.last, adjusted[-1].last))
            else:
                adjusted.append(mention)
        return adjusted

    def _continues(self, before: Mention, mention: Mention, known: set[Mention]) -> bool:
        if mention.first != before.last + 1:
            return mention.first <= before.last
        may_be_two = mention.entity in self.listed or {before, mention} <= known
        return mention.entity == before.entity and not may_be_two

    def _trimmed(self, pieces: Pieces, mention: Mention) -> Mention:
        name, first, last = mention
        words = pieces.words

        def is_stray(i: int, allowed: Signs) -> bool:
            if not _PUNCTUATION.match(words[i]) or (name, words[i]) in allowed:
                return False
            return _PARTNERS.get(words[i]) not in words[first + 1 : last]

        while first <= last:
            is_prefix = _PREFIX.match(pieces.text, pieces.spans[first][0])
            if is_stray(last, self.endings):
                last -= 1
            elif is_stray(first, self.openings) and not is_prefix:
                first += 1
            else:
                break
        return Mention(name, first, last)

    def _widened(
        self, pieces: Pieces, found: list[Mention], known: set[Mention]
    ) -> Iterator[Mention]:
        text, spans = pieces.text, pieces.spans
        words = _words(text) if found else {}
        for a, b in pairwise(found):
            # Two values in one word, as in "Paris-Rome" or "5kg", stay apart.
            end, start = pieces.span_of(a)[1], pieces.span_of(b)[0]
            has_number = text[end - 1].isdigit() or text[start].isdigit()
            are_two = {a, b} <= known or (a.entity != b.entity and has_number)
            if are_two and words.get(end) == words.get(start):
                words.pop(end, None)
                words.pop(start, None)

        def is_cut(name: str, inner: int, outer: int) -> bool:
            return not _sign(text[inner]) and (name, _sign(text[outer])) in self.cuts

        for name, first, last in found:
            if any(map(str.isalnum, text[spans[first][0] : spans[last][1]])):
                while (at := spans[first][0]) in words and not is_cut(name, at, at - 1):
                    first -= 1
                while (at := spans[last][1]) in words and not is_cut(name, at - 1, at):
                    last += 1
            yield Mention(name, first, last)


def _words(text: str) -> dict[int, Span]:
    """For each position inside a word, that word."""
    spans = (word.span() for word in _WORD.finditer(text))
    return {position: span for span in spans for position in range(span[0] + 1, span[1])}


def _sign(character: str) -> str:
    return "" if regex.match(r"[\p{L}\p{M}\d]", character) else character
