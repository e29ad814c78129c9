import numpy as np
from numpy.typing import NDArray

from bothost import BotError

Vectors = NDArray[np.float32]


class Unavailable(BotError):
    """An encoder cannot be reached now, and may be later."""


def unit_length(vectors: Vectors) -> Vectors:
    lengths = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    scaled: Vectors = vectors / np.maximum(lengths, 1e-12)
    return scaled
