"""What intent classifiers and response selectors share: a `TextModel` and its encoder."""

import logging
from collections.abc import Sequence

from pydantic import Field

from bothost import Component, Message
from bothost.graph.nodes import Files
from bothost.parts import LenientSettings
from bothost_nlu.encoders.component import Encoder
from bothost_nlu.encoders.vectors import Unavailable
from bothost_nlu.intents.fitting import Sample, fit
from bothost_nlu.intents.model import Prediction, TextModel
from bothost_nlu.intents.ngrams import ngrams_of

logger = logging.getLogger(__name__)


class LearnerSettings(LenientSettings):
    ranking_length: int = Field(10, ge=0)


class Learner(Component):
    settings: LearnerSettings
    needs = frozenset({"nlu", "encoder", "features"})
    suppliers = {"encoder": "Encoder", "tokens": "WhitespaceTokenizer"}

    def load(self, files: Files) -> None:
        self.model = TextModel.load(files)

    def learn(self, labelled: Sequence[tuple[Message, str]]) -> dict[str, bytes]:
        if not labelled:
            return {}
        samples = [Sample(message.text, label, _features(message)) for message, label in labelled]
        return fit(samples, self.encoder.encode if self.encoder.is_ready else None).files()

    def predict(self, messages: list[Message]) -> list[tuple[Message, Prediction]]:
        """The quick head's scores, for each message that says anything."""
        if self.model is None:
            return []
        predict = self.model.predict
        return [(m, predict(ngrams_of(m.text, _features(m)))) for m in messages if m.text.strip()]

    def refine(self, predictions: list[tuple[Message, Prediction]]) -> None:
        """Bring in the encoder where the quick head is unsure. A message is encoded only once."""
        unsure = [
            (message, prediction) for message, prediction in predictions if prediction.needs_vector
        ]
        if not unsure:
            return
        encoder = self.encoder
        if encoder.settings.apibase:
            unsure = [(message, guess) for message, guess in unsure if not message.has_secret]
        try:
            encodings = encoder.read([message for message, _ in unsure])
        except Unavailable as error:
            logger.warning("%s N-grams alone were used.", error)
            return
        for (_, prediction), encoding in zip(unsure, encodings, strict=True):
            prediction.refine(encoding.vector)

    @property
    def encoder(self) -> Encoder:
        return next(feed for feed in reversed(self.upstream) if isinstance(feed, Encoder))


def _features(message: Message) -> tuple[str, ...]:
    return tuple(message.scratch.get("features", ()))
