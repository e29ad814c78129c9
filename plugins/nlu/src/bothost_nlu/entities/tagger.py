"""Conditional random fields that learn entities, roles and groups from annotated examples."""

import msgspec
import regex

from bothost import Message
from bothost.graph.nodes import Files
from bothost.jsonio import JsonObject
from bothost.problems import Problems
from bothost.training_data import NluData
from bothost_nlu.entities.answers import Answers, bare, bare_answers
from bothost_nlu.entities.crf_model import Crf, train_crf
from bothost_nlu.entities.features import (
    Gazetteer,
    GazetteerMatcher,
    Mention,
    Pieces,
    mention_features,
    piece_features,
)
from bothost_nlu.entities.found import add_entities, entity_at
from bothost_nlu.entities.patterns import valid_regexes
from bothost_nlu.entities.pieces import can_be_tagged
from bothost_nlu.entities.sequences import OUTSIDE, attribute_sequences, span_sequences, subsample

_SPANS = "entities/spans.crfsuite"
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


class EntityTagger:
    @staticmethod
    def train(messages: list[Message], nlu: NluData, problems: Problems) -> dict[str, bytes]:
        regexes = valid_regexes(nlu.regexes, problems)
        examples = [message.example for message in messages if message.example]
        if not (intents := sorted({example.intent for example in examples if example.entities})):
            return {}
        gazetteer, chosen = Gazetteer.of(examples, nlu, regexes), subsample(examples)
        files = {
            _GAZETTEER: msgspec.json.encode(
                _Trained(gazetteer, intents, bare_answers(examples, gazetteer))
            ),
            _SPANS: train_crf(span_sequences(chosen, GazetteerMatcher(gazetteer))),
        }
        for key, name in _ATTRIBUTES.items():
            if any(entity.get(key) for example in chosen for entity in example.entities):
                files[name] = train_crf(attribute_sequences(chosen, key))
        return files

    def __init__(self, files: Files) -> None:
        self._is_trained = _SPANS in files
        if self._is_trained:
            trained = msgspec.json.decode(files[_GAZETTEER], type=_Trained)
            self._matcher, self._intents = GazetteerMatcher(trained.gazetteer), set(trained.intents)
            self._answers = trained.answers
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
        mentions, entities = list(found), []
        for (name, first, last), confidence in found.items():
            span = pieces.spans[first][0], pieces.spans[last][1]
            entities.append(
                entity_at(pieces.text, name, span, extractor) | {"confidence_entity": confidence}
            )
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
        intent = (
            message.intent["name"]
            if message.intent["confidence"] >= _MIN_INTENT_CONFIDENCE
            else None
        )
        if intent and intent not in self._intents:
            # Such an intent never had an entity. But a bare answer to a form may get any intent.
            if not matches and len(pieces.spans) > _SHORT_ANSWER and not _NAME.search(pieces.text):
                return {}
            intent = None
        labels = self._spans.label(piece_features(pieces, matches, intent))
        return {
            m: min(self._spans.confidence(labels[i], i) for i in range(m.first, m.last + 1))
            for m in _mentions(labels)
        }


def _mentions(labels: list[str]) -> list[Mention]:
    mentions: list[Mention] = []
    for i, label in enumerate(labels):
        if label[0] == "I" and i and labels[i - 1][1:] == label[1:]:
            mentions[-1] = mentions[-1]._replace(last=i)
        elif label != OUTSIDE:
            mentions.append(Mention(label[1:], i, i))
    return mentions
