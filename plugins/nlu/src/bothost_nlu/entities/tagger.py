"""Conditional random fields that learn entities, roles and groups from annotated examples."""

from collections.abc import Iterator
from itertools import zip_longest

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
    Intent,
    Mention,
    Pieces,
    Scores,
    mention_features,
    piece_features,
)
from bothost_nlu.entities.found import add_entities, entity_at
from bothost_nlu.entities.known import (
    Answers,
    bare,
    bare_answers,
    entities_by_intent,
    sure_synonyms,
    unannotated,
)
from bothost_nlu.entities.patterns import valid_regexes
from bothost_nlu.entities.phrases import Phrases
from bothost_nlu.entities.pieces import can_be_tagged, fold
from bothost_nlu.entities.scores import PieceScorer, piece_states
from bothost_nlu.entities.sequences import (
    WORK_LIMIT,
    attribute_sequences,
    held_out_scores,
    span_sequences,
    subsample,
)

_SPANS = "entities/spans.crfsuite"
"""By words alone: with no encoder, past what it reads, or where it is not needed."""
_SCORED_SPANS = "entities/scored-spans.crfsuite"
_SCORER = "entities/scorer.npy"
_GAZETTEER = "entities/knowledge.json"
_ATTRIBUTES = {"role": "entities/roles.crfsuite", "group": "entities/groups.crfsuite"}
_MIN_INTENT_CONFIDENCE = 0.5
_MIN_NAME_CONFIDENCE = 0.1
_PENALTY = 0.3
"""On large weights, so that single words do not outweigh the encoder's scores."""
_SHORT_ANSWER = 3
_NAME = regex.compile(r"[\p{L},] \p{Lu}\p{Ll}")
_CAPITALISED = regex.compile(r"\b\p{Lu}\p{L}*+(?:['’-]\p{Lu}\p{L}*+){0,3}+(?<=\p{Ll})")


class _Trained(msgspec.Struct):
    gazetteer: Gazetteer = msgspec.field(name="knowledge")
    intents: list[str]
    """Those in whose examples something is annotated."""
    answers: Answers
    edges: Edges | None = None
    entities: dict[str, list[str]] = {}
    """Of each of those intents."""
    synonyms: Phrases[list[str]] = msgspec.field(default_factory=lambda: Phrases([], []))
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
        if not (intents := entities_by_intent(examples)):
            return {}
        gazetteer, chosen = Gazetteer.of(examples, nlu, regexes), subsample(examples)
        plain_values, plain_words = unannotated(examples, gazetteer)
        trained = _Trained(
            gazetteer,
            list(intents),
            bare_answers(examples, gazetteer, plain_values),
            Edges.of(examples),
            intents,
            sure_synonyms(examples, nlu, plain_values),
            sorted(plain_words),
        )
        files = {_GAZETTEER: msgspec.json.encode(trained)}
        matcher, for_words = GazetteerMatcher(gazetteer), chosen
        if encoder and encoder.gives_states:
            by_text = {message.text: message for message in messages}
            scorer, scores, hasty = held_out_scores([by_text[e.text] for e in chosen], encoder)
            if scorer:
                files[_SCORER] = scorer.to_bytes()
                files[_SCORED_SPANS] = train_crf(
                    span_sequences(chosen + hasty, matcher, scores), _PENALTY
                )
                for_words = subsample(examples, WORK_LIMIT // 4)  # it will seldom be used
        files[_SPANS] = train_crf(span_sequences(for_words, matcher, {}))
        for key, name in _ATTRIBUTES.items():
            if any(entity.get(key) for example in chosen for entity in example.entities):
                files[name] = train_crf(attribute_sequences(chosen, key))
        return files

    def __init__(self, files: Files, encoder: Encoder | None) -> None:
        self._is_trained = _SPANS in files
        if self._is_trained:
            trained = msgspec.json.decode(files[_GAZETTEER], type=_Trained)
            self._matcher = GazetteerMatcher(trained.gazetteer)
            self._intents = {n: Intent(n, trained.entities.get(n, ())) for n in trained.intents}
            self._answers, self._edges = trained.answers, trained.edges
            self._synonyms, self._plain_words = trained.synonyms, set(trained.plain_words)
            self._encoder, self._scored = encoder, None
            if _SCORER in files:
                self._scored = PieceScorer.from_bytes(files[_SCORER]), Crf(files[_SCORED_SPANS])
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
        context = self._intents.get(intent or "")
        if context or not intent or self._may_hold_new_value(pieces):
            crf, scores = self._crf_and_scores(message, pieces)
        elif matches:
            crf, scores = self._spans, []
        else:
            return {}
        labels = crf.label(piece_features(pieces, matches, context, scores))
        if context and scores and set(labels) == {OUTSIDE}:
            labels = self._likely_name(pieces, context, crf)
        mentions = _mentions(labels)
        if self._edges:
            known = {m._replace(entity=m.entity.partition(" ")[2]) for m in matches}
            mentions += _partly_tagged_entries(matches, labels)
            if context or not intent:
                mentions += self._synonyms_in(pieces, context)
            mentions = self._edges.adjust(pieces, _longest(mentions), known)
            mentions = list(self._with_surnames(pieces, mentions))
        return {mention: _confidence(mention, labels, crf) for mention in mentions}

    def _likely_name(self, pieces: Pieces, intent: Intent, crf: Crf) -> list[str]:
        """Labels for a name where examples seldom have one, such as at the start."""
        labels = [OUTSIDE] * len(pieces.words)
        names = (found for found in _CAPITALISED.finditer(pieces.text) if self._is_rare(found[0]))
        starts = [pieces.covering(found.span())[0] for found in names]
        expected = [label for label in crf.labels if label[1:] in intent.entities]
        chances = [(crf.confidence(label, i), i, label) for i in starts for label in expected]
        if chances and max(chances)[0] >= _MIN_NAME_CONFIDENCE:
            _, start, labels[start] = max(chances)
        return labels

    def _with_surnames(self, pieces: Pieces, mentions: list[Mention]) -> Iterator[Mention]:
        """A capitalised value goes on over a rare capitalised word, as in "Liam O'Brien"."""
        for mention, following in zip_longest(mentions, mentions[1:]):
            start, end = pieces.spans[mention.last]
            is_open = pieces.text[start:end].istitle() and pieces.text[end : end + 1] == " "
            found = is_open and _CAPITALISED.match(pieces.text, end + 1)
            if found and self._is_rare(found[0]):
                last = pieces.covering(found.span())[-1]
                if following is None or following.first > last:
                    mention = mention._replace(last=last)
            yield mention

    def _is_rare(self, word: str) -> bool:
        if not self._encoder or fold(word) in self._plain_words:
            return False
        return not self._encoder.is_word(fold(word))

    def _crf_and_scores(self, message: Message, pieces: Pieces) -> tuple[Crf, Scores]:
        if self._scored and self._encoder:
            scorer, crf = self._scored
            states = piece_states(pieces, self._encoder.read([message])[0])
            if len(states) and not any(map(str.isalnum, pieces.words[len(states) :])):
                return crf, scorer.score(states)
        return self._spans, []

    def _may_hold_new_value(self, pieces: Pieces) -> bool:
        """For an intent that never had an entity. A form's short answer may get any intent."""
        if len(pieces.spans) > _SHORT_ANSWER and not _NAME.search(pieces.text):
            return False
        return not self._plain_words.issuperset(pieces.words)

    def _synonyms_in(self, pieces: Pieces, intent: Intent | None) -> Iterator[Mention]:
        for first, last, entities in self._synonyms.find(pieces.folded, pieces.spans):
            for name in entities:
                if intent is None or name in intent.entities:
                    yield Mention(name, first, last)


def _partly_tagged_entries(matches: list[Mention], labels: list[str]) -> list[Mention]:
    """Such as the lookup entry "Frankfurt am Main", of which only "Frankfurt" was tagged."""
    return [
        Mention(name.removeprefix("lookup "), first, last)
        for name, first, last in matches
        if any(name == f"lookup {label[1:]}" for label in labels[first : last + 1])
    ]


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


def _confidence(mention: Mention, labels: list[str], crf: Crf) -> float:
    """That of the least sure piece. A synonym that was found by its spelling alone is sure."""
    tagged = (i for i in range(mention.first, mention.last + 1) if labels[i] != OUTSIDE)
    return min((crf.confidence(labels[i], i) for i in tagged), default=1.0)
