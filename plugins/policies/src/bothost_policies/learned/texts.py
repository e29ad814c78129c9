"""Match what a user wrote to the texts of end-to-end story steps."""

import math
import re
from collections import defaultdict

SAME = 0.85
"""From this likeness on, a text counts as the story's own."""
SIMILAR = 0.5
"""From this likeness on, a text is matched if its intent is of no use to the stories."""
MAX_LENGTH = 1_000


def as_intent(text: str) -> str:
    return f'"{text}"'


class Texts:
    def __init__(self, texts: list[str]) -> None:
        self._texts = texts
        self._holders: dict[str, list[tuple[int, float]]] = {}
        for number, text in enumerate(texts):
            grams = _trigrams(text)
            for gram in grams:
                self._holders.setdefault(gram, []).append((number, 1 / math.sqrt(len(grams))))

    def nearest(self, text: str | None) -> tuple[str, float] | None:
        """The most similar text as an intent, and the likeness, if there is any."""
        if not (text and self._texts):
            return None
        grams = _trigrams(text[:MAX_LENGTH])
        overlaps: dict[int, float] = defaultdict(float)
        for gram in grams:
            for number, share in self._holders.get(gram, ()):
                overlaps[number] += share
        if not overlaps:
            return None
        best = max(overlaps, key=overlaps.__getitem__)
        return as_intent(self._texts[best]), overlaps[best] / math.sqrt(len(grams))


def _trigrams(text: str) -> list[str]:
    words = re.findall(r"\w+", text.casefold()) or text.split()
    padded = f" {' '.join(words)} "
    return list(dict.fromkeys(padded[start : start + 3] for start in range(len(padded) - 2)))
