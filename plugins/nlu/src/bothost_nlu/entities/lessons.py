"""Turn annotated examples into the sequences that the tagger's fields train on."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from random import Random

from bothost.jsonio import JsonObject
from bothost.training_data import Example
from bothost_nlu.entities.features import Describer, Mention, Pieces, describe, describe_mentions
from bothost_nlu.entities.field import Features
from bothost_nlu.entities.pieces import fold

OUTSIDE = "O"
WORK_LIMIT = 400_000_000
"""Characters times squared labels: a few seconds of training."""

Lesson = tuple[Features, list[str]]


def affordable(examples: list[Example]) -> list[Example]:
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


def span_lessons(examples: list[Example], describer: Describer) -> Iterator[Lesson]:
    """Each example, and a copy of each annotated one with other values, so that context counts.

    Some copies lack the intent or the capitals, as messages may.
    """
    random = Random(0)
    values = defaultdict(list)
    for example in examples:
        for e in example.entities:
            values[e["entity"]].append(example.text[e["start"] : e["end"]])
    intents = {example.intent for example in examples if example.entities}
    for example in examples:
        yield _lesson(example, describer, example.intent if example.intent in intents else None)
        if example.entities:
            copy = _reworded(example, values, random)
            yield _lesson(copy, describer, random.choice([example.intent, None]))


def detail_lessons(examples: list[Example], key: str) -> Iterator[Lesson]:
    """For `role` or `group`: one item for each entity. A label starts with the entity's name."""
    for example in examples:
        pieces = Pieces(example.text)
        if annotations := _annotations(example, pieces):
            labels = [f"{e['entity']}\n{e.get(key) or ''}" for e in annotations.values()]
            yield describe_mentions(pieces, list(annotations)), labels


def _annotations(example: Example, pieces: Pieces) -> dict[Mention, JsonObject]:
    return {
        Mention(e["entity"], covered[0], covered[-1]): e
        for e in sorted(example.entities, key=lambda e: e["start"])
        if (covered := pieces.covering((e["start"], e["end"])))
    }


def _lesson(example: Example, describer: Describer, intent: str | None) -> Lesson:
    pieces = Pieces(example.text)
    mentions = list(_annotations(example, pieces))
    labels = [OUTSIDE] * len(pieces.spans)
    for name, first, last in mentions:
        labels[first : last + 1] = [f"B{name}"] + [f"I{name}"] * (last - first)
    return describe(pieces, list(describer.hints(pieces, mentions)), intent), labels


def _reworded(example: Example, values: dict[str, list[str]], random: Random) -> Example:
    text, entities, done = "", [], 0
    for e in sorted(example.entities, key=lambda e: e["start"]):
        text += example.text[done : e["start"]]
        value, done = random.choice(values[e["entity"]]), e["end"]
        entities.append({"entity": e["entity"], "start": len(text), "end": len(text + value)})
        text += value
    text += example.text[done:]
    return Example(random.choice([text, fold(text)]), example.intent, entities=entities)
