"""Conditional random fields that learn entities, roles and groups from annotated examples."""

import msgspec
import regex

from bothost import Message
from bothost.graph.nodes import Files
from bothost.jsonio import JsonObject
from bothost.problems import Problems
from bothost.training_data import NluData
from bothost_nlu.entities.answers import Answers, bare, bare_answers
from bothost_nlu.entities.features import (
    Describer,
    Knowledge,
    Mention,
    Pieces,
    describe,
    describe_mentions,
)
from bothost_nlu.entities.field import Field, train_field
from bothost_nlu.entities.found import add_entities, entity_at
from bothost_nlu.entities.lessons import OUTSIDE, affordable, detail_lessons, span_lessons
from bothost_nlu.entities.patterns import valid_regexes
from bothost_nlu.entities.pieces import can_be_tagged

_SPANS = "entities/spans.crfsuite"
_LEARNT = "entities/knowledge.json"
_DETAILS = {"role": "entities/roles.crfsuite", "group": "entities/groups.crfsuite"}
_TRUSTED = 0.5
_SHORT_ANSWER = 3
_NAME = regex.compile(r"[\p{L},] \p{Lu}\p{Ll}")


class _Learnt(msgspec.Struct):
    knowledge: Knowledge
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
        knowledge, chosen = Knowledge.of(examples, nlu, regexes), affordable(examples)
        files = {
            _LEARNT: msgspec.json.encode(
                _Learnt(knowledge, intents, bare_answers(examples, knowledge))
            ),
            _SPANS: train_field(span_lessons(chosen, Describer(knowledge))),
        }
        for key, name in _DETAILS.items():
            if any(entity.get(key) for example in chosen for entity in example.entities):
                files[name] = train_field(detail_lessons(chosen, key))
        return files

    def __init__(self, files: Files) -> None:
        self._trained = _SPANS in files
        if self._trained:
            learnt = msgspec.json.decode(files[_LEARNT], type=_Learnt)
            self._describer, self._intents = Describer(learnt.knowledge), set(learnt.intents)
            self._answers = learnt.answers
            self._spans = Field(files[_SPANS])
            self._details = {k: Field(files[name]) for k, name in _DETAILS.items() if name in files}

    def tag(self, messages: list[Message], extractor_name: str) -> None:
        for message in messages if self._trained else ():
            if can_be_tagged(message.text, extractor_name):
                add_entities(message, self._entities(message, extractor_name))

    def _entities(self, message: Message, extractor: str) -> list[JsonObject]:
        pieces = Pieces(message.text)
        found = self._as_answer(pieces) or self._tagged(message, pieces)
        mentions, entities = list(found), []
        for (name, first, last), sure in found.items():
            span = pieces.spans[first][0], pieces.spans[last][1]
            entities.append(
                entity_at(pieces.text, name, span, extractor) | {"confidence_entity": sure}
            )
        for key, field in self._details.items() if mentions else ():
            for i, label in enumerate(field.label(describe_mentions(pieces, mentions))):
                name, _, detail = label.partition("\n")
                if detail and name == mentions[i].entity:
                    entities[i] |= {key: detail, f"confidence_{key}": field.confidence(label, i)}
        return entities

    def _as_answer(self, pieces: Pieces) -> dict[Mention, float]:
        if (value := bare(pieces.text)) not in self._answers:
            return {}
        (name, share), start = self._answers[value], pieces.folded.index(value)
        covered = pieces.covering((start, start + len(value)))
        return {Mention(name, covered[0], covered[-1]): share} if covered else {}

    def _tagged(self, message: Message, pieces: Pieces) -> dict[Mention, float]:
        hints = list(self._describer.hints(pieces))
        intent = message.intent["name"] if message.intent["confidence"] >= _TRUSTED else None
        if intent and intent not in self._intents:
            # Such an intent never had an entity. But a bare answer to a form may get any intent.
            if not hints and len(pieces.spans) > _SHORT_ANSWER and not _NAME.search(pieces.text):
                return {}
            intent = None
        labels = self._spans.label(describe(pieces, hints, intent))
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
