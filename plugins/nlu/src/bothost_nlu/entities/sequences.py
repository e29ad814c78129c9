"""Turn annotated examples into the sequences that the tagger's CRFs train on."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from random import Random

from bothost.jsonio import JsonObject
from bothost.training_data import Example
from bothost_nlu.entities.crf_model import Features
from bothost_nlu.entities.features import (
    GazetteerMatcher,
    Mention,
    Pieces,
    mention_features,
    piece_features,
    without_word_features,
)
from bothost_nlu.entities.pieces import fold

OUTSIDE = "O"
WORK_LIMIT = 400_000_000
"""Characters times squared labels: a few seconds of training."""
COPIES = 3
MANY_EXAMPLES = 2000
"""Of more examples than this, one copy each is enough."""
FEW_ENTITY_TYPES = 15

LabelledSequence = tuple[Features, list[str]]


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


def span_sequences(
    examples: list[Example], matcher: GazetteerMatcher
) -> Iterator[LabelledSequence]:
    """Each example, and copies of each annotated one with other values, so that context counts.

    Some copies lack the intent or the capitals, or go on for another word, as messages may.
    """
    random = Random(0)
    values = defaultdict(list)
    for example in examples:
        for e in example.entities:
            values[e["entity"]].append(example.text[e["start"] : e["end"]])
    intents = {example.intent for example in examples if example.entities}
    inside = {word for found in values.values() for value in found for word in fold(value).split()}
    plain = sorted({word for example in examples for word in fold(example.text).split()} - inside)
    # Context alone cannot tell many kinds of entity apart, so then there is less augmentation.
    augment = len(values) <= FEW_ENTITY_TYPES
    copies = COPIES if augment and len(examples) <= MANY_EXAMPLES else 1
    dropout = {name: _dropout_rate(found) for name, found in values.items()}
    for example in examples:
        yield _labelled(example, matcher, example.intent if example.intent in intents else None)
        for _ in range(copies if example.entities else 0):
            is_extended = augment and plain and random.random() < 0.2
            copy = _with_other_values(
                example, values, f" {random.choice(plain)}" if is_extended else "", random
            )
            sequence = _labelled(copy, matcher, random.choice([example.intent, None]))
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
        if annotations := _annotations(example, pieces):
            labels = [f"{e['entity']}\n{e.get(key) or ''}" for e in annotations.values()]
            yield mention_features(pieces, list(annotations)), labels


def _annotations(example: Example, pieces: Pieces) -> dict[Mention, JsonObject]:
    return {
        Mention(e["entity"], covered[0], covered[-1]): e
        for e in sorted(example.entities, key=lambda e: e["start"])
        if (covered := pieces.covering((e["start"], e["end"])))
    }


def _labelled(example: Example, matcher: GazetteerMatcher, intent: str | None) -> LabelledSequence:
    pieces = Pieces(example.text)
    mentions = list(_annotations(example, pieces))
    labels = [OUTSIDE] * len(pieces.spans)
    for name, first, last in mentions:
        labels[first : last + 1] = [f"B{name}"] + [f"I{name}"] * (last - first)
    return piece_features(pieces, list(matcher.matches(pieces, mentions)), intent), labels


def _with_other_values(
    example: Example, values: dict[str, list[str]], ending: str, random: Random
) -> Example:
    text, entities, done = "", [], 0
    for e in sorted(example.entities, key=lambda e: e["start"]):
        text += example.text[done : e["start"]]
        value, done = random.choice(values[e["entity"]]), e["end"]
        entities.append({"entity": e["entity"], "start": len(text), "end": len(text + value)})
        text += value
    text += example.text[done:] + ending
    return Example(random.choice([text, fold(text)]), example.intent, entities=entities)
