"""Try an embedder on a few sentences, to learn what its similarities are worth.

One embedder gives unrelated texts 0.0 and another 0.7. One that knows only English finds all
Chinese texts alike.
"""

import numpy as np
from msgspec import Struct

from bothost.services import Embedder

FITTING = 0.55
"""What a question and its answer get on the common scale, where unrelated texts get 0."""
PASS_SHARE = 0.8
SAME_MODEL_SIMILARITY = 0.9

_ANSWERS = [
    "Dogs should be fed twice a day, and always have fresh water in their bowl.",
    "The last train to the airport leaves the central station shortly before midnight.",
    "Bake the bread for forty minutes, until the crust is dark and it sounds hollow.",
    "Heavy rain and strong winds are expected along the coast tomorrow.",
    "Customers who return a purchase get their money back within two weeks.",
    "For a headache, take one tablet and rest; see a doctor if the pain goes on.",
]
_QUESTIONS = {
    "en": [
        "How often does my puppy need to eat?",
        "When is the final train of the night?",
        "How long does a loaf stay in the oven?",
        "What will the weather be like?",
        "Can I get a refund?",
        "What helps when my head hurts?",
    ],
    "zh": [
        "小狗多久喂一次？",
        "末班火车几点开？",
        "面包要烤多久？",
        "明天天气怎么样？",
        "我可以退款吗？",
        "头疼怎么办？",
    ],
    "others": [
        "Как часто нужно кормить щенка?",
        "Wann fährt nachts der letzte Zug?",
        "Ekmek fırında ne kadar pişer?",
        "Какая завтра будет погода?",
        "¿Me devuelven el dinero?",
        "Was hilft gegen Kopfschmerzen?",
    ],
}


class Calibration(Struct, frozen=True):
    unrelated: float = 0.0
    related: float = FITTING
    languages: frozenset[str] = frozenset()
    sample: tuple[float, ...] = ()
    """The vector of the first answer."""

    def understands(self, language: str) -> bool:
        return (language if language in _QUESTIONS else "others") in self.languages

    @property
    def gain(self) -> float:
        return FITTING / max(self.related - self.unrelated, 0.01)


async def calibrate(embedder: Embedder) -> Calibration:
    answers = await embedder.embed(_ANSWERS)
    tables = {
        name: await embedder.embed_queries(asked) @ answers.T for name, asked in _QUESTIONS.items()
    }
    right = np.arange(len(_ANSWERS))
    passed = (name for name in tables if np.mean(tables[name].argmax(1) == right) >= PASS_SHARE)
    english, pairs = tables["en"], np.eye(len(_ANSWERS), dtype=bool)
    unrelated, related = float(english[~pairs].mean()), float(english[pairs].mean())
    return Calibration(unrelated, related, frozenset(passed), tuple(answers[0].tolist()))


async def still_fits(calibration: Calibration, embedder: Embedder) -> bool:
    """A server may run another model under the same name."""
    [now] = await embedder.embed(_ANSWERS[:1])
    then = np.array(calibration.sample)
    return now.shape == then.shape and bool(now @ then > SAME_MODEL_SIMILARITY)
