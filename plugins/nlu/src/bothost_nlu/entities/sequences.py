"""Turn annotated examples into the sequences that the tagger's CRFs train on."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from random import Random
from typing import NamedTuple

from bothost import Message
from bothost.jsonio import JsonObject
from bothost.training_data import Example
from bothost_nlu.encoders.component import Encoder
from bothost_nlu.entities.crf_model import Features
from bothost_nlu.entities.features import (
    OUTSIDE,
    GazetteerMatcher,
    Mention,
    Pieces,
    mention_features,
    piece_features,
    without_word_features,
)
from bothost_nlu.entities.pieces import fold, piece_spans
from bothost_nlu.entities.scores import EncodedExample, HeldOutScores, PieceScorer, piece_states

WORK_LIMIT = 400_000_000
"""Characters times squared labels: a few seconds of training."""
COPIES = 3
MANY_EXAMPLES = 2000
"""Of more examples than this, one copy each is enough."""
FEW_ENTITY_TYPES = 15
MAX_SCORED_PIECES = 10_000

LabelledSequence = tuple[Features, list[str]]


class _Passage(NamedTuple):
    """Text with each character's scores, so that a copy made of parts needs no encoding."""

    text: str
    with_intent: Features
    without_intent: Features

    @classmethod
    def of(cls, text: str, scores: HeldOutScores | None) -> "_Passage":
        passage = cls(text, [{}] * len(text), [{}] * len(text))
        for (start, end), *both in zip(piece_spans(text), *scores, strict=False) if scores else ():
            passage.with_intent[start:end] = both[:1] * (end - start)
            passage.without_intent[start:end] = both[1:] * (end - start)
        return passage

    def cut(self, start: int, end: int | None) -> "_Passage":
        part = slice(start, end)
        return _Passage(self.text[part], self.with_intent[part], self.without_intent[part])

    def then(self, other: "_Passage") -> "_Passage":
        return _Passage(
            self.text + other.text,
            self.with_intent + other.with_intent,
            self.without_intent + other.without_intent,
        )


def subsample(examples: list[Example]) -> list[Example]:
    """As many examples as the limit allows, taken in turn from each kind, so rare kinds stay."""
    kinds = defaultdict(list)
    for example in Random(0).sample(examples, len(examples)):
        names = frozenset((e["entity"], e.get("role")) for e in example.entities)
        kinds[example.intent, names].append(example)
    labels = 1 + 2 * len({name for _, names in kinds for name, _ in names})
    characters = WORK_LIMIT // (labels**2 + 1000)
    chosen: list[Example] = []
    for round_ in zip_longest(*kinds.values()):
        chosen += filter(None, round_)
        characters -= sum(len(example.text) for example in round_ if example)
        if characters < 0:
            break
    return chosen


def held_out_scores(
    messages: list[Message], encoder: Encoder
) -> tuple[PieceScorer | None, dict[str, HeldOutScores]]:
    """A scorer fitted on as many examples as its limit allows, and the scores of their texts."""
    distinct = {m.text: (m, m.example) for m in messages if m.example}.values()
    chosen: list[tuple[Message, Example, Pieces]] = []
    room = MAX_SCORED_PIECES
    for annotated, reserve in (True, room // 4), (False, 0):
        for message, example in distinct:
            if bool(example.entities) == annotated and room > reserve:
                chosen.append((message, example, pieces := Pieces(example.text)))
                room -= len(pieces.spans)
    encodings = encoder.read([message for message, _, _ in chosen])
    encoded = {}
    for (_, example, pieces), encoding in zip(chosen, encodings, strict=True):
        if len(states := piece_states(pieces, encoding)):
            labels = _labels(pieces, list(_annotations(example.entities, pieces)))
            encoded[example.text] = EncodedExample(states, labels[: len(states)], example.intent)
    if not encoded:
        return None, {}
    scorer, scores = PieceScorer.fit(list(encoded.values()))
    return scorer, dict(zip(encoded, scores, strict=True))


def span_sequences(
    examples: list[Example], matcher: GazetteerMatcher, scores: dict[str, HeldOutScores]
) -> Iterator[LabelledSequence]:
    """Each example, and copies of each annotated one with other values, so that context counts.

    Some copies lack the intent or the capitals, or go on for another word, as messages may.
    """
    random = Random(0)
    passages = [_Passage.of(example.text, scores.get(example.text)) for example in examples]
    values = defaultdict(list)
    for example, passage in zip(examples, passages, strict=True):
        for e in example.entities:
            values[e["entity"]].append(passage.cut(e["start"], e["end"]))
    intents = {example.intent for example in examples if example.entities}
    inside = {w for found in values.values() for value in found for w in fold(value.text).split()}
    words = {fold(w[0]): (p, w.span()) for p in passages for w in re.finditer(r"\S+", p.text)}
    plain = [words[word][0].cut(*words[word][1]) for word in sorted(words.keys() - inside)]
    # Context alone cannot tell many kinds of entity apart, so then there is less augmentation.
    augment = len(values) <= FEW_ENTITY_TYPES
    copies = COPIES if augment and len(examples) <= MANY_EXAMPLES else 1
    dropout = {name: _dropout_rate([v.text for v in found]) for name, found in values.items()}
    for example, passage in zip(examples, passages, strict=True):
        intent = example.intent if example.intent in intents else None
        yield _labelled(passage, example.entities, matcher, intent)
        for _ in range(copies if example.entities else 0):
            copy, entities = _with_other_values(passage, example.entities, values, random)
            if augment and plain and random.random() < 0.2:
                word = random.choice(plain)
                copy = copy.then(_Passage.of(" ", None)).then(word._replace(text=fold(word.text)))
            copy = copy._replace(text=random.choice([copy.text, fold(copy.text)]))
            sequence = _labelled(copy, entities, matcher, random.choice([intent, None]))
            yield _with_unseen_values(sequence, dropout, random) if augment else sequence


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
    passage: _Passage, entities: list[JsonObject], matcher: GazetteerMatcher, intent: str | None
) -> LabelledSequence:
    pieces = Pieces(passage.text)
    mentions = list(_annotations(entities, pieces))
    matches = list(matcher.matches(pieces, mentions))
    by_character = passage.with_intent if intent else passage.without_intent
    scores = [by_character[start] for start, _ in pieces.spans]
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
