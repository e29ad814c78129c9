"""Turn annotated examples into the sequences that the tagger's CRFs train on."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from random import Random
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from bothost import Message
from bothost.jsonio import JsonObject
from bothost.training_data import Example
from bothost_nlu.encoders.component import Encoder
from bothost_nlu.entities.crf_model import Features
from bothost_nlu.entities.features import (
    OUTSIDE,
    GazetteerMatcher,
    Intent,
    Mention,
    Pieces,
    Scores,
    mention_features,
    piece_features,
    score_features,
    without_word_features,
)
from bothost_nlu.entities.known import entities_by_intent
from bothost_nlu.entities.pieces import fold, piece_spans, without_accents
from bothost_nlu.entities.scores import MAX_ROWS, EncodedExample, PieceScorer, piece_states

WORK_LIMIT = 400_000_000
"""Characters times squared labels: a few seconds of training."""
COPIES = 3
MANY_EXAMPLES = 2000
"""Of more examples than this, one copy each is enough."""
FEW_ENTITY_TYPES = 15
MIN_PLAIN_ROWS = 1000
MAX_HASTY_ROWS = 800

LabelledSequence = tuple[Features, list[str]]


class _Passage(NamedTuple):
    """Text with each character's scores, so that a copy made of parts needs no encoding."""

    text: str
    scores: Scores

    @classmethod
    def of(cls, text: str, piece_scores: Scores) -> "_Passage":
        scores: Scores = [{}] * len(text)
        for (start, end), score in zip(piece_spans(text), piece_scores, strict=False):
            scores[start:end] = [score] * (end - start)
        return cls(text, scores)

    def cut(self, start: int, end: int | None) -> "_Passage":
        return _Passage(self.text[start:end], self.scores[start:end])

    def then(self, other: "_Passage") -> "_Passage":
        return _Passage(self.text + other.text, self.scores + other.scores)


def subsample(examples: list[Example], limit: int = WORK_LIMIT) -> list[Example]:
    """As many examples as the limit allows, taken in turn from each kind, so rare kinds stay."""
    kinds = defaultdict(list)
    for example in Random(0).sample(examples, len(examples)):
        names = frozenset((e["entity"], e.get("role")) for e in example.entities)
        kinds[example.intent, names].append(example)
    labels = 1 + 2 * len({name for _, names in kinds for name, _ in names})
    characters = limit // (labels**2 + 1000)
    chosen: list[Example] = []
    for round_ in zip_longest(*kinds.values()):
        chosen += filter(None, round_)
        characters -= sum(len(example.text) for example in round_ if example)
        if characters < 0:
            break
    return chosen


def held_out_scores(
    messages: list[Message], encoder: Encoder
) -> tuple[PieceScorer | None, dict[str, Scores], list[Example]]:
    """A scorer fitted on as many examples as its limit allows, and the scores of their texts.

    To most encoders "toulouse" is unlike "Toulouse". So where there is room, it is also fitted on
    copies as users type in haste, with no capitals or accents. These are returned too.
    """
    distinct = {m.text: (m, m.example) for m in messages if m.example}.values()
    encoded: dict[str, EncodedExample] = {}

    def encode(annotated: bool, limit: int) -> int:
        rows = 0
        for message, example in distinct:
            if bool(example.entities) == annotated and rows < limit:
                pieces = Pieces(example.text)
                if len(states := piece_states(pieces, encoder.read([message])[0])):
                    labels = _labels(pieces, list(_annotations(example.entities, pieces)))
                    encoded[example.text] = EncodedExample(states, labels[: len(states)])
                    rows += len(states) + 1
        return rows

    # Each row slows every message, and those of examples with no entity teach little.
    plain = sum(len(piece_spans(e.text)) + 1 for _, e in distinct if not e.entities)
    rows = encode(True, MAX_ROWS - min(plain, MIN_PLAIN_ROWS))
    rows += encode(False, min(MAX_ROWS - rows, max(MIN_PLAIN_ROWS, 2 * rows)))
    if not encoded:
        return None, {}, []
    hasty: dict[str, Example] = {}
    room = min(MAX_ROWS - rows, MAX_HASTY_ROWS)
    for _, example in distinct:
        text, original = without_accents(fold(example.text)), encoded.get(example.text)
        if room > 0 and original and example.entities and text not in encoded:
            states = piece_states(Pieces(text), encoder.read([Message(text)])[0])
            room -= len(states) + 1
            if len(states) == len(original.states) and not np.array_equal(states, original.states):
                encoded[example.text] = original.then(original._replace(states=states))
                hasty[example.text] = replace(example, text=text)
    scorer, held_out = PieceScorer.fit(list(encoded.values()))
    scores = dict(zip(encoded, held_out, strict=True))
    for text, copy in hasty.items():
        half = len(scores[text]) // 2
        scores[text], scores[copy.text] = scores[text][:half], scores[text][half + 1 :]
    return scorer, scores, list(hasty.values())


def span_sequences(
    examples: list[Example], matcher: GazetteerMatcher, scores: dict[str, Scores]
) -> Iterator[LabelledSequence]:
    """Each example, and copies of each annotated one with other values, so that context counts.

    Some copies lack the intent or the capitals, or go on for another word, as messages may.
    """
    random = Random(0)
    passages = [_Passage.of(example.text, scores.get(example.text, [])) for example in examples]
    values = defaultdict(list)
    for example, passage in zip(examples, passages, strict=True):
        for e in example.entities:
            values[e["entity"]].append(passage.cut(e["start"], e["end"]))
    intents = {name: Intent(name, names) for name, names in entities_by_intent(examples).items()}
    inside = {w for found in values.values() for value in found for w in fold(value.text).split()}
    words = {fold(w[0]): (p, w.span()) for p in passages for w in re.finditer(r"\S+", p.text)}
    plain = [words[word][0].cut(*words[word][1]) for word in sorted(words.keys() - inside)]
    # Context alone cannot tell many kinds of entity apart, so then there is less augmentation.
    augment = len(values) <= FEW_ENTITY_TYPES
    copies = COPIES if augment and len(examples) <= MANY_EXAMPLES else 1
    dropout = {name: _dropout_rate([v.text for v in found]) for name, found in values.items()}
    if scores:
        yield from map(_prior, values)
    for example, passage in zip(examples, passages, strict=True):
        intent = intents.get(example.intent)
        yield _labelled(passage, example.entities, matcher, intent)
        for _ in range(copies if example.entities else 0):
            copy, entities = _with_other_values(passage, example.entities, values, random)
            if augment and plain and random.random() < 0.2:
                word = random.choice(plain)
                copy = copy.then(_Passage.of(" ", [])).then(word._replace(text=fold(word.text)))
            copy = copy._replace(text=random.choice([copy.text, fold(copy.text)]))
            sequence = _labelled(copy, entities, matcher, random.choice([intent, None]))
            yield _with_unseen_values(sequence, dropout, random) if augment else sequence


def _prior(name: str) -> LabelledSequence:
    """Says that the best score is right, which a few examples in few wordings do not show."""
    labels = [OUTSIDE, f"B{name}", f"I{name}", OUTSIDE, f"B{name}", OUTSIDE]
    scores = ({OUTSIDE: 0.6} if x == OUTSIDE else {OUTSIDE: 0.25, x: 0.35} for x in labels)
    return [{"any": 1.0} | score_features(score, None) for score in scores], labels


def _dropout_rate(values: list[str]) -> float:
    """How often to treat a value as unseen: more where most values occur only once."""
    return 0.3 * list(Counter(map(fold, values)).values()).count(1) / len(values)


def _with_unseen_values(
    sequence: LabelledSequence, dropout: dict[str, float], random: Random
) -> LabelledSequence:
    features, labels = sequence
    unseen = False
    for i, label in enumerate(labels):
        if label[0] != "I":
            unseen = random.random() < dropout.get(label[1:], 0)
        if unseen:
            features[i] = without_word_features(features[i])
    return sequence


def attribute_sequences(examples: list[Example], key: str) -> Iterator[LabelledSequence]:
    """For `role` or `group`: one item for each entity. A label starts with the entity's name."""
    for example in examples:
        pieces = Pieces(example.text)
        if annotations := _annotations(example.entities, pieces):
            labels = [f"{e['entity']}\n{e.get(key) or ''}" for e in annotations.values()]
            yield mention_features(pieces, list(annotations)), labels


def _annotations(entities: list[JsonObject], pieces: Pieces) -> dict[Mention, JsonObject]:
    return {
        Mention(e["entity"], covered[0], covered[-1]): e
        for e in sorted(entities, key=lambda e: e["start"])
        if (covered := pieces.covering((e["start"], e["end"])))
    }


def _labels(pieces: Pieces, mentions: list[Mention]) -> list[str]:
    labels = [OUTSIDE] * len(pieces.spans)
    for name, first, last in mentions:
        labels[first : last + 1] = [f"B{name}"] + [f"I{name}"] * (last - first)
    return labels


def _labelled(
    passage: _Passage, entities: list[JsonObject], matcher: GazetteerMatcher, intent: Intent | None
) -> LabelledSequence:
    pieces = Pieces(passage.text)
    mentions = list(_annotations(entities, pieces))
    matches = list(matcher.matches(pieces, mentions))
    scores = [passage.scores[start] for start, _ in pieces.spans]
    return piece_features(pieces, matches, intent, scores), _labels(pieces, mentions)


def _with_other_values(
    passage: _Passage, entities: list[JsonObject], values: dict[str, list[_Passage]], random: Random
) -> tuple[_Passage, list[JsonObject]]:
    copy, moved, done = passage.cut(0, 0), [], 0
    for e in sorted(entities, key=lambda e: e["start"]):
        before = copy.then(passage.cut(done, e["start"]))
        copy, done = before.then(random.choice(values[e["entity"]])), e["end"]
        moved.append({"entity": e["entity"], "start": len(before.text), "end": len(copy.text)})
    return copy.then(passage.cut(done, None)), moved
