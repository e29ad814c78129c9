"""Messages that are nothing but a known value, as a form's answers often are.

They give the tagger no context to go by, and few examples show it any.
"""

from collections import Counter

from bothost.training_data import Example
from bothost_nlu.entities.features import Gazetteer, Pieces
from bothost_nlu.entities.pieces import fold

Answers = dict[str, tuple[str, float]]
"""With each value, its entity, and the share of its occurrences that are annotated as that."""


def bare_answers(examples: list[Example], gazetteer: Gazetteer) -> Answers:
    """The values that are annotated at least half of the time, unless an example is just that."""
    plain: Counter[str] = Counter()
    for example in examples:
        pieces = Pieces(example.text)
        annotated = {i for e in example.entities for i in pieces.covering((e["start"], e["end"]))}
        for first, last, _ in gazetteer.values.find(pieces.folded, pieces.spans):
            if annotated.isdisjoint(range(first, last + 1)):
                plain[pieces.folded[pieces.spans[first][0] : pieces.spans[last][1]]] += 1
    taught = {bare(example.text) for example in examples}
    answers = {}
    for value, counts in zip(gazetteer.values.keys, gazetteer.values.values, strict=True):
        name = max(counts, key=counts.__getitem__)
        share = counts[name] / (sum(counts.values()) + plain[value])
        if share >= 0.5 and value not in taught:
            answers[value] = name, share
    return answers


def bare(text: str) -> str:
    return fold(text).rstrip(" .!?。！？").lstrip()
