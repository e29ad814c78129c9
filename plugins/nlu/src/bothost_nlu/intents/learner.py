"""What intent classifiers and response selectors share: a `TextModel` and its encoder."""

import logging
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from pydantic import Field

from bothost import Component, Message
from bothost.graph.nodes import Files
from bothost.parts import LenientSettings
from bothost_nlu.encoders.component import Encoder
from bothost_nlu.encoders.vectors import Unavailable, Vectors
from bothost_nlu.intents.fitting import Sample, fit
from bothost_nlu.intents.model import Prediction, TextModel

MAX_KEPT_ENCODINGS = 5000
"""So many examples keep their tokens' states, for the entity tagger to use."""

logger = logging.getLogger(__name__)


class LearnerSettings(LenientSettings):
    ranking_length: int = Field(10, ge=0)


class Learner(Component):
    settings: LearnerSettings
    needs = frozenset({"nlu", "encoder", "features"})
    suppliers = {"encoder": "Encoder", "tokens": "WhitespaceTokenizer"}

    def external_inputs(self) -> object:
        return [self.context.language.words[name] for name in ("negation", "no_negation")]

    def load(self, files: Files) -> None:
        self.model = TextModel.load(files)

    def learn(self, labelled: Sequence[tuple[Message, str]]) -> dict[str, bytes]:
        if not labelled:
            return {}
        shared = {message.text: message for message, _ in labelled[:MAX_KEPT_ENCODINGS]}

        def encode(texts: Sequence[str]) -> Vectors:
            rows = []
            for start in range(0, len(texts), MAX_KEPT_ENCODINGS):
                part = texts[start : start + MAX_KEPT_ENCODINGS]
                encodings = self.encoder.read([shared.get(text) or Message(text) for text in part])
                rows += [encoding.features for encoding in encodings]
            return np.stack(rows)

        samples = [Sample(message.text, label, _features(message)) for message, label in labelled]
        return fit(
            samples, encode if self.encoder.is_ready else None, self.context.language
        ).files()

    def predict(self, messages: list[Message]) -> list[tuple[Message, Prediction]]:
        """The quick head's scores, for each message that says anything."""
        if self.model is None:
            return []
        predict, is_word = self.model.predict, self.encoder.is_word
        return [(m, predict(m.text, _features(m), is_word)) for m in messages if m.text.strip()]

    def refine(self, predictions: list[tuple[Message, Prediction]]) -> None:
        """Bring in the encoder where the quick head is unsure."""
        is_remote = self.encoder.settings.apibase
        unsure = [
            (_corrected(message, guess.text or ""), guess)
            for message, guess in predictions
            if guess.needs_vector and not (is_remote and message.has_secret)
        ]
        try:
            encodings = self.encoder.read([message for message, _ in unsure])
        except Unavailable as error:
            logger.warning("%s N-grams alone were used.", error)
            return
        for (_, prediction), encoding in zip(unsure, encodings, strict=True):
            prediction.refine(encoding.features)

    @cached_property
    def encoder(self) -> Encoder:
        return next(feed for feed in reversed(self.upstream) if isinstance(feed, Encoder))


def _corrected(message: Message, text: str) -> Message:
    """Classifiers and selectors share the copy, so that it is encoded once."""
    if text == message.text:
        return message
    copies: dict[str, Message] = message.scratch.setdefault("corrected", {})
    return copies.setdefault(text, Message(text))


def _features(message: Message) -> tuple[str, ...]:
    return tuple(message.scratch.get("features", ()))
