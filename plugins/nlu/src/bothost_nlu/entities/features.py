"""The features from which the tagger labels a text."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from bothost.training_data import Example, NluData, Regex
from bothost_nlu.entities.crf_model import Features
from bothost_nlu.entities.patterns import BotPattern
from bothost_nlu.entities.phrases import Phrases
from bothost_nlu.entities.pieces import Span, fold, piece_spans, without_accents
from bothost_nlu.entities.synonyms import synonym_entities, with_synonyms

OUTSIDE = "O"
MIN_LETTERS_WITHOUT_ACCENTS = 4
"""A shorter value is often another word without them."""
SCORE_SCALE = 4
"""The CRF penalises large weights, so it leans more on a feature with larger values."""
UNEXPECTED_SCALE = 1
"""For the scores of an entity that no example of the message's intent has."""

Scores = list[dict[str, float]]
"""For each piece, the labels that the encoder's states speak for, and how strongly."""


class Intent(NamedTuple):
    name: str
    entities: Container[str]
    """Those that its examples have."""


class Mention(NamedTuple):
    """An entity, by the indexes of its first and last piece."""

    entity: str
    first: int
    last: int


class Pieces:
    __slots__ = ("folded", "spans", "text", "words")

    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = folded = fold(text)
        self.spans = piece_spans(text)
        self.words = [folded[start:end] for start, end in self.spans]

    def covering(self, span: Span) -> range:
        first = bisect_right(self.spans, span[0], key=lambda piece: piece[1])
        return range(first, bisect_left(self.spans, span[1], key=lambda piece: piece[0]))

    def span_of(self, mention: Mention) -> Span:
        return self.spans[mention.first][0], self.spans[mention.last][1]


class Gazetteer(Struct):
    """The values that were annotated, the lookup tables and the regexes."""

    values: Phrases[dict[str, int]]
    """With each value, how often it was each entity. A synonym counts as once."""
    lookups: Phrases[list[str]]
    regexes: list[tuple[str, str]]

    @classmethod
    def of(cls, examples: list[Example], nlu: NluData, regexes: list[Regex]) -> "Gazetteer":
        values: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for example in examples:
            for entity in example.entities:
                values[fold(example.text[entity["start"] : entity["end"]])][entity["entity"]] += 1
        for spelling, names in synonym_entities(examples, nlu).items():
            values.setdefault(spelling, Counter(names))
        lookups = defaultdict(list)
        for name, entries in nlu.lookups.items():
            for entry in dict.fromkeys(map(fold, with_synonyms(entries, nlu))):
                lookups[entry.strip()].append(name)
        for table in values, lookups:
            for spelling, found in list(table.items()):
                if len(bare := without_accents(spelling)) >= MIN_LETTERS_WITHOUT_ACCENTS:
                    table.setdefault(bare, found)  # type: ignore[arg-type]
        patterns = [(item.name, item.pattern) for item in regexes]
        return cls(Phrases.of(dict(values)), Phrases.of(lookups), patterns)


class GazetteerMatcher:
    def __init__(self, gazetteer: Gazetteer) -> None:
        self._gazetteer = gazetteer
        self._regexes = [(name, BotPattern(text, True)) for name, text in gazetteer.regexes]

    def matches(self, pieces: Pieces, own: Sequence[Mention] = ()) -> Iterator[Mention]:
        """Known values in a text, but not an example's `own` annotations: they are its labels."""
        for first, last, counts in self._gazetteer.values.find(pieces.folded, pieces.spans):
            for name, count in counts.items():
                if count > 1 or (name, first, last) not in own:
                    yield Mention(f"value {name}", first, last)
        if self._gazetteer.lookups.keys:
            for first, last, names in self._gazetteer.lookups.find(pieces.folded, pieces.spans):
                yield from (Mention(f"lookup {name}", first, last) for name in names)
        for name, pattern in self._regexes:
            for span in pattern.spans(pieces.text):
                if covered := pieces.covering(span):
                    yield Mention(f"regex {name}", covered[0], covered[-1])


def piece_features(
    pieces: Pieces, matches: list[Mention], intent: Intent | None, scores: Scores
) -> Features:
    """The `scores` may be fewer than the pieces."""
    w = ["<", "<", *("'" if word == "’" else word for word in pieces.words), ">", ">"]
    features: Features = []
    previous_end, previous_shape = -1, ""
    for i, (start, end) in enumerate(pieces.spans):
        left2, left, word, right, right2 = w[i : i + 5]
        shape = _shape(pieces.text[start:end])
        own = ["any", f"0 {word}", f"-1 {left}", f"+1 {right}", f"-2 {left2}", f"+2 {right2}"]
        own += f"< {left2} {left}", f"> {right} {right2}", f"pre {word[:3]}", f"suf {word[-3:]}"
        if shape != "a":
            own.append(f"shape {shape}")
        if shape == "0":
            own.append(f"digits {len(word)}")
        if start == previous_end:
            own += "joined", f"joined {previous_shape}{shape}"
            features[-1][f"joins {previous_shape}{shape}"] = 1.0
        if intent:
            own += f"i {intent.name}", f"i-1 {intent.name} {left}", f"i+1 {intent.name} {right}"
        features.append(dict.fromkeys(own, 1.0))
        previous_end, previous_shape = end, shape
    for name, first, last in matches:
        for i in range(max(first - 1, 0), min(last + 2, len(features))):
            place = (
                "before" if i < first else "at" if i == first else "in" if i <= last else "after"
            )
            features[i][f"{place} {name}"] = 1.0
    for facts, piece_scores in zip(features, scores, strict=False):
        facts.update(score_features(piece_scores, intent))
    return features


def score_features(scores: dict[str, float], intent: Intent | None) -> dict[str, float]:
    features = {}
    for label, score in scores.items():
        is_expected = not intent or label == OUTSIDE or label[1:] in intent.entities
        features[f"score {label}"] = score * (SCORE_SCALE if is_expected else UNEXPECTED_SCALE)
    return features


def without_word_features(features: dict[str, float]) -> dict[str, float]:
    """Those of a piece whose word is in no example."""
    of_word = "0 ", "pre ", "suf ", "at value", "in value"
    return {name: value for name, value in features.items() if not name.startswith(of_word)}


def mention_features(pieces: Pieces, mentions: list[Mention]) -> Features:
    """What tells the roles and groups of a text's entities apart."""
    w = ["<"] * 3 + pieces.words + [">"] * 3
    seen: Counter[str] = Counter()
    features, previous = [], Mention("", 0, -1)
    for mention in mentions:
        name, first, last = mention
        seen[name] += 1
        own = [f"after {previous.entity}", f"number {seen[name]}"]
        own += (f"-{n} {w[first + 3 - n]}" for n in (1, 2, 3))
        own += (f"+{n} {w[last + 3 + n]}" for n in (1, 2))
        own += (f"gap {word}" for word in pieces.words[previous.last + 1 : first][-6:])
        facts = name, f"any -1 {w[first + 2]}", *(f"{name} {fact}" for fact in own)
        features.append(dict.fromkeys(facts, 1.0))
        previous = mention
    return features


def _shape(piece: str) -> str:
    if piece.islower():
        return "a"
    if piece[0].isupper():
        return "AA" if len(piece) > 1 and piece.isupper() else "A"
    return "0" if piece.isdigit() else "x" if piece.isalpha() else piece[0].replace("’", "'")
