"""Split messages into tokens."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from bothost import Component, Message
from bothost.parts import LenientSettings

# Punctuation stays inside numbers and addresses (10'000.00, a.b@c.org), and a sign before a digit.
_WORD = regex.compile(
    r"""(?: (?<!\S) [^\w\s\#@&] (?=[0-9]) )?
    [\w\#@&]++
    (?: (?: [.~:/?\[\]()!$*+,;=-]++ | (?<=[0-9]) [^\w\s\#@&]++ | [^\w\s\#@&]++ (?=[0-9]) )
        [\w\#@&]++ )*+""",
    regex.VERBOSE,
)


class Token(NamedTuple):
    text: str
    start: int
    end: int


class TokenizerSettings(LenientSettings):
    token_pattern: str | None = None


class WhitespaceTokenizer(Component):
    settings: TokenizerSettings
    gives = frozenset({"tokens"})

    def process(self, messages: list[Message]) -> None:
        for message in messages:
            text = message.text
            tokens = list(self.split(text)) or ([Token(text, 0, len(text))] if text else [])
            message.scratch["tokens"] = tokens
            message.output["text_tokens"] = [[token.start, token.end] for token in tokens]

    def split(self, text: str) -> Iterator[Token]:
        return (Token(word[0], *word.span()) for word in _WORD.finditer(text))


class StandInTokenizer(WhitespaceTokenizer):
    def prepare(self) -> None:
        self.context.problems.note(self.where, f"{self.name}: WhitespaceTokenizer stands in.")


class JiebaTokenizer(WhitespaceTokenizer):
    def split(self, text: str) -> Iterator[Token]:
        import rjieba

        return (Token(*word) for word in rjieba.tokenize(text) if not word[0].isspace())
