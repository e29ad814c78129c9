"""Conditional random fields that learn entities, roles and groups from annotated examples."""

from collections.abc import Iterator

import msgspec
import regex

from bothost import Component, Message
from bothost.graph.nodes import Files
from bothost.jsonio import JsonObject
from bothost.problems import Problems
from bothost.training_data import NluData
from bothost_nlu.encoders.component import Encoder
from bothost_nlu.entities.crf_model import Crf, train_crf
from bothost_nlu.entities.edges import Edges
from bothost_nlu.entities.features import (
    OUTSIDE,
    Gazetteer,
    GazetteerMatcher,
    Mention,
    Pieces,
    mention_features,
    piece_features,
)
from bothost_nlu.entities.found import add_entities, entity_at
from bothost_nlu.entities.known import (
    Answers,
    Synonyms,
    bare,
    bare_answers,
    sure_synonyms,
    unannotated,
)
from bothost_nlu.entities.patterns import valid_regexes
from bothost_nlu.entities.phrases import Phrases
from bothost_nlu.entities.pieces import can_be_tagged
from bothost_nlu.entities.scores import HeldOutScores, PieceScorer, piece_states
from bothost_nlu.entities.sequences import (
    attribute_sequences,
    held_out_scores,
    span_sequences,
    subsample,
)

_SPANS = "entities/spans.crfsuite"
_SCORER = "entities/scorer.npy"
_GAZETTEER = "entities/knowledge.json"
_ATTRIBUTES = {"role": "entities/roles.crfsuite", "group": "entities/groups.crfsuite"}
_MIN_INTENT_CONFIDENCE = 0.5
_SHORT_ANSWER = 3
_NAME = regex.compile(r"[\p{L},] \p{Lu}\p{Ll}")


class _Trained(msgspec.Struct):
    gazetteer: Gazetteer = msgspec.field(name="knowledge")
    intents: list[str]
    """Those in whose examples something is annotated."""
    answers: Answers
    edges: Edges | None = None
    synonyms: Synonyms = msgspec.field(default_factory=lambda: Phrases([], []))
    plain_words: list[str] = []


def encoder_of(component: Component) -> Encoder | None:
    """In a model of release 0.1.0, a component that only tags has none."""
    return next((feed for feed in reversed(component.upstream) if isinstance(feed, Encoder)), None)


class EntityTagger:
    @staticmethod
    def train(
        messages: list[Message], nlu: NluData, encoder: Encoder | None, problems: Problems
    ) -> dict[str, bytes]:
        regexes = valid_regexes(nlu.regexes, problems)
        examples = [message.example for message in messages if message.example]
        if not (intents := sorted({example.intent for example in examples if example.entities})):
            return {}
        gazetteer, chosen = Gazetteer.of(examples, nlu, regexes), subsample(examples)
        plain_values, plain_words = unannotated(examples, gazetteer)
        trained = _Trained(
            gazetteer,
            intents,
            bare_answers(examples, gazetteer, plain_values),
            Edges.of(examples),
            sure_synonyms(examples, nlu, plain_values),
            sorted(plain_words),
        )
        files = {_GAZETTEER: msgspec.json.encode(trained)}
        scorer, scores = None, dict[str, HeldOutScores]()
        if encoder and encoder.gives_states:
            by_text = {message.text: message for message in messages}
            scorer, scores = held_out_scores([by_text[e.text] for e in chosen], encoder)
        if scorer:
            files[_SCORER] = scorer.to_bytes()
        files[_SPANS] = train_crf(span_sequences(chosen, GazetteerMatcher(gazetteer), scores))
        for key, name in _ATTRIBUTES.items():
            if any(entity.get(key) for example in chosen for entity in example.entities):
                files[name] = train_crf(attribute_sequences(chosen, key))
        return files

    def __init__(self, files: Files, encoder: Encoder | None) -> None:
        self._is_trained = _SPANS in files
        if self._is_trained:
            trained = msgspec.json.decode(files[_GAZETTEER], type=_Trained)
            self._matcher, self._intents = GazetteerMatcher(trained.gazetteer), set(trained.intents)
            self._answers, self._edges = trained.answers, trained.edges
            self._synonyms, self._plain_words = trained.synonyms, set(trained.plain_words)
            self._encoder = encoder
            self._scorer = PieceScorer.from_bytes(files[_SCORER]) if _SCORER in files else None
            self._spans = Crf(files[_SPANS])
            self._attributes = {
                k: Crf(files[name]) for k, name in _ATTRIBUTES.items() if name in files
            }

    def tag(self, messages: list[Message], extractor_name: str) -> None:
        for message in messages if self._is_trained else ():
            if can_be_tagged(message.text, extractor_name):
                add_entities(message, self._entities(message, extractor_name))

    def _entities(self, message: Message, extractor: str) -> list[JsonObject]:
        pieces = Pieces(message.text)
        found = self._as_answer(pieces) or self._tagged(message, pieces)
        mentions = list(found)
        entities = [
            entity_at(pieces.text, m.entity, pieces.span_of(m), extractor)
            | {"confidence_entity": confidence}
            for m, confidence in found.items()
        ]
        for key, crf in self._attributes.items() if mentions else ():
            for i, label in enumerate(crf.label(mention_features(pieces, mentions))):
                name, _, detail = label.partition("\n")
                if detail and name == mentions[i].entity:
                    entities[i] |= {key: detail, f"confidence_{key}": crf.confidence(label, i)}
        return entities

    def _as_answer(self, pieces: Pieces) -> dict[Mention, float]:
        if (value := bare(pieces.text)) not in self._answers:
            return {}
        (name, share), start = self._answers[value], pieces.folded.index(value)
        covered = pieces.covering((start, start + len(value)))
        return {Mention(name, covered[0], covered[-1]): share} if covered else {}

    def _tagged(self, message: Message, pieces: Pieces) -> dict[Mention, float]:
        matches = list(self._matcher.matches(pieces))
        is_sure = message.intent["confidence"] >= _MIN_INTENT_CONFIDENCE
        intent = message.intent["name"] if is_sure else None
        context = intent if intent in self._intents else None
        if intent and not (context or matches or self._may_hold_new_value(pieces)):
            return {}
        scores = []
        if self._scorer and self._encoder:
            [encoding] = self._encoder.read([message])
            scores = self._scorer.score(piece_states(pieces, encoding), context)
        labels = self._spans.label(piece_features(pieces, matches, context, scores))
        mentions = _mentions(labels)
        if self._edges:
            known = {m._replace(entity=m.entity.partition(" ")[2]) for m in matches}
            mentions += _partly_tagged(known, labels)
            mentions += self._synonyms_in(pieces, intent)
            mentions = self._edges.adjust(pieces, _longest(mentions), known)
        return {mention: self._confidence(mention, labels) for mention in mentions}

    def _confidence(self, mention: Mention, labels: list[str]) -> float:
        """That of the least sure piece. A synonym that was found by its spelling alone is sure."""
        tagged = (i for i in range(mention.first, mention.last + 1) if labels[i] != OUTSIDE)
        return min((self._spans.confidence(labels[i], i) for i in tagged), default=1.0)

    def _may_hold_new_value(self, pieces: Pieces) -> bool:
        """For an intent that never had an entity. A form's short answer may get any intent."""
        if len(pieces.spans) > _SHORT_ANSWER and not _NAME.search(pieces.text):
            return False
        return not self._plain_words.issuperset(pieces.words)

    def _synonyms_in(self, pieces: Pieces, intent: str | None) -> Iterator[Mention]:
        for first, last, entities in self._synonyms.find(pieces.folded, pieces.spans):
            for name, intents in entities.items():
                if intent is None or intent in intents:
                    yield Mention(name, first, last)


def _partly_tagged(known: set[Mention], labels: list[str]) -> list[Mention]:
    """Such as "Frankfurt am Main", where "Frankfurt" was tagged as the same entity."""
    return sorted(m for m in known if m.entity in (x[1:] for x in labels[m.first : m.last + 1]))


def _longest(mentions: list[Mention]) -> list[Mention]:
    """Of those that overlap, the longer, or else the first."""
    kept, taken = [], set[int]()
    for mention in sorted(mentions, key=lambda m: m.first - m.last):
        if taken.isdisjoint(covered := range(mention.first, mention.last + 1)):
            taken.update(covered)
            kept.append(mention)
    return sorted(kept, key=lambda m: m.first)


def _mentions(labels: list[str]) -> list[Mention]:
    mentions: list[Mention] = []
    for i, label in enumerate(labels):
        if label[0] == "I" and i and labels[i - 1][1:] == label[1:]:
            mentions[-1] = mentions[-1]._replace(last=i)
        elif label != OUTSIDE:
            mentions.append(Mention(label[1:], i, i))
    return mentions
