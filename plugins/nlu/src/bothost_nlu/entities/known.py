"""What the bot's data says outright, and the tagger need not guess from context."""

from collections import Counter, defaultdict

from bothost.training_data import Example, NluData
from bothost_nlu.entities.features import Gazetteer, Pieces
from bothost_nlu.entities.phrases import Phrases
from bothost_nlu.entities.pieces import fold
from bothost_nlu.entities.synonyms import synonym_entities

Answers = dict[str, tuple[str, float]]
"""With each value, its entity, and the share of its occurrences that are annotated as that."""


def unannotated(examples: list[Example], gazetteer: Gazetteer) -> tuple[Counter[str], set[str]]:
    """How often each known value is left unannotated, and the words that always are."""
    values: Counter[str] = Counter()
    words, inside = set[str](), set[str]()
    for example in examples:
        pieces = Pieces(example.text)
        annotated = {i for e in example.entities for i in pieces.covering((e["start"], e["end"]))}
        words.update(pieces.words)
        inside.update(pieces.words[i] for i in annotated)
        for first, last, _ in gazetteer.values.find(pieces.folded, pieces.spans):
            if annotated.isdisjoint(range(first, last + 1)):
                values[pieces.folded[pieces.spans[first][0] : pieces.spans[last][1]]] += 1
    return values, words - inside


def bare_answers(examples: list[Example], gazetteer: Gazetteer, plain: Counter[str]) -> Answers:
    """For a message that is nothing but a value, as a form's answer often is, and has no context.

    The values that are annotated at least half of the time, unless an example is just that.
    """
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


def sure_synonyms(examples: list[Example], nlu: NluData, plain: Counter[str]) -> Phrases[list[str]]:
    """The spellings that no example leaves unannotated, each with its entities."""
    spellings = synonym_entities(examples, nlu)
    return Phrases.of(
        {spelling: names for spelling, names in spellings.items() if not plain[spelling]}
    )


def entities_by_intent(examples: list[Example]) -> dict[str, list[str]]:
    names = defaultdict(set)
    for example in examples:
        for e in example.entities:
            names[example.intent].add(e["entity"])
    return {intent: sorted(names[intent]) for intent in sorted(names)}
