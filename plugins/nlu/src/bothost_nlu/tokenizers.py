"""Split messages into tokens."""

from pathlib import Path
from typing import NamedTuple

import msgspec
import regex

from bothost import Component, Message
from bothost.documents import DocumentError, Where
from bothost.errors import BotError
from bothost.graph.nodes import Files, TrainingData
from bothost.parts import LenientSettings
from bothost_nlu.entities.patterns import BotPattern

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

    def prepare(self) -> None:
        pattern = self.settings.token_pattern
        self._pattern = BotPattern(pattern, where=self.where) if pattern else None

    def process(self, messages: list[Message]) -> None:
        for message in messages:
            text = message.text
            spans = self._split(text) or ([(0, len(text))] if text else [])
            if self._pattern:
                parts = self._pattern.spans_in_each([text[start:end] for start, end in spans])
                spans = [
                    (start + left, start + right)
                    for (start, end), inner in zip(spans, parts, strict=True)
                    for left, right in inner or [(0, end - start)]
                ]
            message.scratch["tokens"] = [Token(text[start:end], start, end) for start, end in spans]
            message.output["text_tokens"] = list(map(list, spans))

    def _split(self, text: str) -> list[tuple[int, int]]:
        return [word.span() for word in _WORD.finditer(text)]


class StandInTokenizer(WhitespaceTokenizer):
    def prepare(self) -> None:
        super().prepare()
        self.context.problems.note(self.where, f"{self.name}: WhitespaceTokenizer stands in.")


class JiebaSettings(TokenizerSettings):
    dictionary_path: str | None = None


_DICTIONARY_LINE = regex.compile(r"(.+?)(?:\s+([0-9]{1,9}))?(?:\s+[a-z]+)?")


class JiebaTokenizer(WhitespaceTokenizer):
    settings: JiebaSettings

    def external_inputs(self) -> object:
        return self._user_words()

    def check(self, data: TrainingData) -> None:
        self._user_words()

    def train(self, data: TrainingData) -> Files:
        return {"words.json": msgspec.json.encode(self._user_words())}

    def load(self, files: Files) -> None:
        from rjieba import Jieba

        self._jieba = Jieba()
        for word, frequency in msgspec.json.decode(files["words.json"]):
            self._jieba.add_word(word, frequency, None)

    def _split(self, text: str) -> list[tuple[int, int]]:
        return [(start, end) for word, start, end in self._jieba.tokenize(text) if word.strip()]

    def _user_words(self) -> list[tuple[str, int | None]]:
        """Each line of a dictionary is a word, then perhaps a frequency and a part of speech."""
        if not (name := self.settings.dictionary_path):
            return []
        path = self.context.root / name
        if not path.exists():
            raise BotError(f"The dictionary_path '{name}' is not in the bot's folder.")
        words = []
        for file in filter(Path.is_file, sorted(path.glob("[!.]*")) if path.is_dir() else [path]):
            try:
                lines = file.read_text("utf-8-sig").splitlines()
            except (OSError, UnicodeError) as error:
                problem = f"The dictionary cannot be read as UTF-8 text: {error}."
                raise DocumentError(Where(file.name), problem) from error
            entries = filter(None, (_DICTIONARY_LINE.fullmatch(line.strip()) for line in lines))
            words += [(entry[1], int(entry[2]) if entry[2] else None) for entry in entries]
        return words
