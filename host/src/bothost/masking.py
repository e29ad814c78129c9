"""Hide secrets in text and JSON data, however they are spaced, cased, escaped or cut."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import Any
from urllib.parse import quote

HIDDEN = "***"

# Lengths count letters and digits only. The shorter a match, the likelier it is a coincidence.
_SHORTEST_SECRET = 3
"""A shorter one is hidden only where it is a whole value, or a whole line after any label."""
_SHORTEST_PART = 4
_SHORTEST_PUNCTUATED = 6
"""So the PIN 1230 is not found in 12:30."""
_SHORTEST_INSIDE_A_WORD = 8
_SHORTEST_PHRASE = 12
"""Of a secret with several words, fewer letters than this are ordinary language."""

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(rf"\\[nrt]|\\u[0-9a-f]{{4}}|%20|(\d+|[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+)")
"""A number, a word, or a character of a script without spaces. Escapes are skipped."""
_SHORT_LINE = re.compile(r"^((?:\w+: ?)?)(\S{1,3})$", re.MULTILINE)

_Token = tuple[int, int, str]


class Mask:
    """Call it with a text or with JSON data, for a copy with `***` in place of the secrets."""

    def __init__(
        self, secrets: Iterable[object] = (), parts: bool = True, public: Collection[str] = ()
    ) -> None:
        """Without `parts`, only whole secrets are found: a setting may be made of plain words.

        What looks like a secret is left alone within a quotation from a `public` text.
        """
        self._finds_parts = parts
        self._public = public
        self._values = set(scalars(secrets))
        self._spellings: set[str] = set()
        self._whole: set[str] = set()
        self._pieces: set[str] = set()
        """Each run of up to `_SHORTEST_PART` characters in a secret."""
        self._word_pieces: set[str] = set()
        self._symbols = set(" \t\n")
        for value in self._values:
            spellings = {value, repr(value)[1:-1], json.dumps(value)[1:-1]}
            spellings.add(quote(value, errors="replace"))
            self._spellings |= spellings
            self._symbols.update(*spellings)
            for plain in set(map(_plain, spellings)):
                self._whole.add(plain)
                pieces = {p for size in range(_SHORTEST_PART) for p in _windows(plain, size + 1)}
                self._pieces |= pieces
                if " " not in value:
                    self._word_pieces |= pieces

    def __call__(self, data: Any) -> Any:
        if not self._values:
            return data
        if isinstance(data, dict):
            return {key: self(item) for key, item in data.items()}
        if isinstance(data, list | tuple):
            return [self(item) for item in data]
        if isinstance(data, str):
            return self.text(data)
        text = next(scalars([data]), "")
        return HIDDEN if text in self._values else data

    def text(self, text: str) -> str:
        if not self._values:
            return text
        if text.strip() in self._values:
            return HIDDEN
        text = _SHORT_LINE.sub(lambda m: m[1] + HIDDEN if m[2] in self._values else m[0], text)
        tokens, end = _tokens(text), 0
        kept: list[str] = []
        spans = [*self._verbatim(text), *self._inside_words(tokens), *self._parts(text, tokens)]
        for start, stop in sorted(spans):
            if self._is_public(text, start, stop):
                continue
            if start > end or not kept:
                kept += [text[end:start], HIDDEN]
            end = max(end, stop)
        return "".join(kept) + text[end:]

    @cached_property
    def _public_text(self) -> str:
        return "\n".join(self._public)

    def _is_public(self, text: str, start: int, stop: int) -> bool:
        if text[start:stop] not in self._public_text:
            return False
        size = stop - start + _SHORTEST_PHRASE
        starts = (start, start - _SHORTEST_PHRASE // 2, start - _SHORTEST_PHRASE)
        around = (text[at : at + size] for at in starts if 0 <= at <= len(text) - size)
        return any(quotation in self._public_text for quotation in around)

    def _verbatim(self, text: str) -> Iterator[tuple[int, int]]:
        """Symbols are part of a password, and may be all of it."""
        for value in self._spellings:
            if len(value) >= _SHORTEST_PART and not value.isalnum():
                yield from ((at, at + len(value)) for at in _positions(value, text))

    def _inside_words(self, tokens: list[_Token]) -> Iterator[tuple[int, int]]:
        joined = "".join(plain for _, _, plain in tokens)
        found = [s for s in self._whole if len(s) >= _SHORTEST_INSIDE_A_WORD and s in joined]
        token_at = [token for token in tokens for _ in token[2]] if found else []
        for secret in found:
            for at in _positions(secret, joined):
                yield token_at[at][0], token_at[at + len(secret) - 1][1]

    def _parts(self, text: str, tokens: list[_Token]) -> Iterator[tuple[int, int]]:
        """The longest runs of whole tokens that spell a secret, or a telling part of one."""
        last = -1
        for first, (begin, _, opening) in enumerate(tokens):
            if first <= last or opening[:_SHORTEST_PART] not in self._pieces:
                continue
            run, punctuated = "", False
            for index in range(first, len(tokens)):
                start, _, plain = tokens[index]
                if not _made_of(run[1 - _SHORTEST_PART :] + plain, self._pieces):
                    break
                gap = text[tokens[index - 1][1] : start] if run else ""
                punctuated |= not self._symbols.issuperset(gap)
                run = (run + plain)[-_SHORTEST_PHRASE:]
                if self._tells(run) and (len(run) >= _SHORTEST_PUNCTUATED or not punctuated):
                    last = index
                elif len(run) == _SHORTEST_PHRASE:
                    break
            if last >= first:
                yield begin, tokens[last][1]

    def _tells(self, run: str) -> bool:
        if len(run) < _SHORTEST_PART or not self._finds_parts:
            return len(run) >= _SHORTEST_SECRET and run in self._whole
        is_language = run.isalpha() and len(run) < _SHORTEST_PHRASE
        return not is_language or run in self._whole or _made_of(run, self._word_pieces)


def credentials(values: Iterable[str | None]) -> list[str]:
    """Each value without a scheme such as `Bearer`. A very short one is no key."""
    last_words = (word for value in values for word in (value or "").split()[-1:])
    return [word for word in last_words if len(word) >= _SHORTEST_PART]


def scalars(values: Iterable[object]) -> Iterator[str]:
    """The texts and numbers in JSON data, as text."""
    for value in values:
        if isinstance(value, dict | list | tuple):
            yield from scalars(value.values() if isinstance(value, dict) else value)
        elif isinstance(value, float) and value.is_integer():
            yield str(int(value))
        elif not isinstance(value, bool | None) and (text := str(value).strip()):
            yield text


def _tokens(text: str) -> list[_Token]:
    found = (match for match in _TOKEN.finditer(text) if match[1])
    return [(*m.span(), unicodedata.normalize("NFKC", m[1]).casefold()) for m in found]


def _plain(text: str) -> str:
    return "".join(plain for _, _, plain in _tokens(text))


def _windows(text: str, size: int) -> Iterator[str]:
    return (text[at : at + size] for at in range(max(1, len(text) - size + 1)))


def _made_of(text: str, pieces: set[str]) -> bool:
    return pieces.issuperset(_windows(text, _SHORTEST_PART))


def _positions(part: str, text: str) -> Iterator[int]:
    at = text.find(part)
    while at >= 0:
        yield at
        at = text.find(part, at + len(part))
