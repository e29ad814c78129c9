"""The base classes of Rasa's tokenizers."""

from typing import Any

import regex

from bothost.jsonio import JsonObject
from bothost_rasa.provided.constants import TEXT, TEXT_TOKENS
from bothost_rasa.provided.graph import GraphComponent
from bothost_rasa.provided.messages import Message, TrainingData

# Punctuation stays inside numbers and addresses (10'000.00, a.b@c.org), and a sign before a digit.
_WORD = regex.compile(
    r"""(?: (?<!\S) [^\w\s\#@&] (?=[0-9]) )?
    [\w\#@&]++
    (?: (?: [.~:/?\[\]()!$*+,;=-]++ | (?<=[0-9]) [^\w\s\#@&]++ | [^\w\s\#@&]++ (?=[0-9]) )
        [\w\#@&]++ )*+""",
    regex.VERBOSE,
)


class Token:
    def __init__(
        self,
        text: str,
        start: int,
        end: int | None = None,
        data: JsonObject | None = None,
        lemma: str | None = None,
    ) -> None:
        self.text, self.start, self.end = text, start, end or start + len(text)
        self.data, self.lemma = data or {}, lemma or text

    def get(self, prop: str, default: Any = None) -> Any:
        return self.data.get(prop, default)

    def set(self, prop: str, info: Any) -> None:
        self.data[prop] = info

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Token) and vars(self) == vars(other)

    def __lt__(self, other: "Token") -> bool:
        return (self.start, self.end) < (other.start, other.end)

    def __repr__(self) -> str:
        return f"Token({self.text!r}, {self.start}, {self.end})"


class Tokenizer(GraphComponent):
    def __init__(self, config: JsonObject) -> None:
        self._config = config
        self.intent_tokenization_flag = config.get("intent_tokenization_flag", False)
        self.intent_split_symbol = config.get("intent_split_symbol", "_")
        pattern = config.get("token_pattern")
        self.token_pattern_regex = regex.compile(pattern) if pattern else None

    @classmethod
    def create(cls, config: JsonObject, *_: Any, **__: Any) -> Any:
        return cls(config)

    def tokenize(self, message: Message, attribute: str) -> list[Token]:
        raise NotImplementedError(f"{type(self).__name__} has no method 'tokenize'.")

    def process(self, messages: list[Message]) -> list[Message]:
        for message in messages:
            message.set(TEXT_TOKENS, self.tokenize(message, TEXT) if message.get(TEXT) else [])
        return messages

    def process_training_data(self, training_data: TrainingData) -> TrainingData:
        Tokenizer.process(self, training_data.training_examples)
        return training_data

    def _split_name(self, message: Message, attribute: str = "intent") -> list[Token]:
        name = message.get(attribute)
        words = name.split(self.intent_split_symbol) if self.intent_tokenization_flag else [name]
        return self._convert_words_to_tokens(words, name)

    def _apply_token_pattern(self, tokens: list[Token]) -> list[Token]:
        if not (pattern := self.token_pattern_regex):
            return tokens
        split = []
        for token in tokens:
            matches = [match for match in pattern.finditer(token.text) if match[0]]
            split += [Token(match[0], token.start + match.start()) for match in matches] or [token]
        return split

    @staticmethod
    def _convert_words_to_tokens(words: list[str], text: str) -> list[Token]:
        tokens: list[Token] = []
        for word in words:
            tokens.append(Token(word, text.index(word, tokens[-1].end if tokens else 0)))
        return tokens


class WhitespaceTokenizer(Tokenizer):
    @staticmethod
    def get_default_config() -> JsonObject:
        return {"intent_tokenization_flag": False, "intent_split_symbol": "_"}

    def tokenize(self, message: Message, attribute: str) -> list[Token]:
        text = message.get(attribute)
        words = _WORD.findall(text) or [text]
        return self._apply_token_pattern(self._convert_words_to_tokens(words, text))
