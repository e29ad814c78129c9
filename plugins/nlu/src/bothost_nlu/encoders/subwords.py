"""Split a text into the tokens that an encoder knows, and find where they stand in the text."""

import base64
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from bothost.graph.nodes import Files
from bothost.jsonio import dumps, loads
from bothost_nlu.encoders.files import SENTENCEPIECE, TOKENIZER

Span = tuple[int, int]

MAX_TOKEN_CHARACTERS = 32
"""No more of a text is read than could fit, were each token so long."""


def tokenizer_files(content: bytes) -> dict[str, bytes]:
    """XLM-R's vocabulary takes 300 MB in `tokenizers`, and a tenth of that in `sentencepiece`."""
    config = loads(content)
    model, normalizer = config["model"], config["normalizer"] or {}
    steps = normalizer.get("normalizers", [normalizer])
    is_plain = {step.get("type") for step in steps} <= {"Precompiled", "Replace", "Strip"}
    rules = [step["precompiled_charsmap"] for step in steps if "precompiled_charsmap" in step]
    if not (model.get("type") == "Unigram" and is_plain and rules):
        return {TOKENIZER: content}
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

    proto, kinds = ModelProto(), ModelProto.SentencePiece
    proto.normalizer_spec.precompiled_charsmap = base64.b64decode(rules[0])
    special = {token["id"]: kinds.CONTROL for token in config["added_tokens"] if token["special"]}
    special[model["unk_id"]] = kinds.UNKNOWN
    for id_, (piece, score) in enumerate(model["vocab"]):
        proto.pieces.add(piece=piece, score=score, type=special.get(id_))
    return {SENTENCEPIECE: proto.SerializeToString(), TOKENIZER: _markers_only(config)}


def _markers_only(config: dict[str, object]) -> bytes:
    """A tokenizer of one word, whose id is that of no marker."""
    model = {"type": "WordLevel", "vocab": {"a": 9}, "unk_token": "a"}
    return dumps({"version": "1.0", "model": model, "post_processor": config["post_processor"]})


class Subwords:
    def __init__(self, files: Files, max_tokens: int) -> None:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(files[TOKENIZER].decode())
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        self._max_tokens = max_tokens
        self._sentencepiece = None
        if SENTENCEPIECE in files:
            from sentencepiece import SentencePieceProcessor

            self._sentencepiece = SentencePieceProcessor(model_proto=files[SENTENCEPIECE])
        # What stands around a text, and around and between a pair, shows on a text of one token.
        [word] = self._tokenizer.encode("a", add_special_tokens=False).ids[-1:]
        single, pair = self._tokenizer.encode("a"), self._tokenizer.encode(("a", "a"))
        self.opening, self._closing = _split_at(single.ids, word)
        self._between = _split_at(pair.ids, word)[1]
        self._second_type = pair.type_ids[-1]

    def ids(self, text: str) -> list[int]:
        room = self._max_tokens - len(self.opening) - len(self._closing)
        return [*self.opening, *self.split(text)[:room], *self._closing]

    def pair(self, first: str, second: str) -> tuple[list[int], list[int]]:
        """The ids and the token types. The longer text is cut first."""
        left, right = self.split(first), self.split(second)
        room = self._max_tokens - len(self.opening) - len(self._between) - len(self._closing)
        left = left[: max(room // 2, room - len(right))]
        head = [*self.opening, *left, *self._between]
        tail = [*right[: room - len(left)], *self._closing]
        return head + tail, [0] * len(head) + [self._second_type] * len(tail)

    def spans(self, text: str, ids: Sequence[int]) -> list[Span]:
        """Where each token stands. A marker, or one that stands for a space, has an empty span."""
        inner = ids[len(self.opening) : len(ids) - len(self._closing)]
        text = text[: self._max_tokens * MAX_TOKEN_CHARACTERS]
        spans = _align(text, [self._spelling(id_) for id_ in inner])
        return [(0, 0)] * len(self.opening) + spans + [(0, 0)] * len(self._closing)

    def split(self, text: str) -> list[int]:
        text = text[: self._max_tokens * MAX_TOKEN_CHARACTERS]
        if self._sentencepiece:
            return list(self._sentencepiece.encode_as_ids(text))
        # A "[SEP]" that a user types is text.
        return self._tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True
        ).ids

    def _spelling(self, id_: int) -> str:
        if self._sentencepiece:
            return self._sentencepiece.id_to_piece(id_).replace("▁", "")
        return self._tokenizer.decode([id_], skip_special_tokens=False).removeprefix("##")


def _split_at(ids: list[int], separator: int) -> list[list[int]]:
    parts: list[list[int]] = [[]]
    for id_ in ids:
        if id_ == separator:
            parts.append([])
        else:
            parts[-1].append(id_)
    return parts


def _align(text: str, spellings: list[str]) -> list[Span]:
    """`tokenizers` gives no offsets, so the tokens are looked for in the text, one after another.

    One that is not found, such as [UNK], gets what lies between its neighbours.
    """
    folded = list(map(_fold, text))
    origins = [at for at, letters in enumerate(folded) for _ in letters]
    plain, wanted = "".join(folded), ["".join(map(_fold, spelling)) for spelling in spellings]
    found: list[Span] = []
    missing: list[int] = []
    cursor = 0
    for token in wanted:
        start = plain.find(token, cursor + bool(missing), None if missing else cursor + len(token))
        if start < 0 or not token:
            missing += [len(found)] if token else []
            found.append((cursor, cursor if not token else len(plain)))
            continue
        for place in missing:
            found[place] = cursor, start
        cursor, missing = start + len(token), []
        found.append((start, cursor))
    return [(origins[a], origins[b - 1] + 1) if a < b else (0, 0) for a, b in found]


@lru_cache(4096)
def _fold(character: str) -> str:
    """Without all that a tokenizer may drop: case, accents, spaces and control characters."""
    parts = unicodedata.normalize("NFKD", character.casefold()).casefold()
    return "".join(c for c in parts if not unicodedata.category(c).startswith(("Mn", "Z", "C")))
