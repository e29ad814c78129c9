"""Messages with no word in them: numbers, emoji and punctuation.

An encoder finds all emoji alike, and two numbers unlike. So these are looked up among the examples.
"""

import re
from collections.abc import Sequence
from itertools import groupby

_DIGIT = re.compile(r"\d")
_DIGITS = re.compile(r"\d+")


def is_wordless(words: list[str]) -> bool:
    return not any(word[0].isalpha() for word in words)


def keys_of(words: list[str], features: Sequence[str]) -> list[str]:
    """What to look it up by, from the most exact: "12.50", then "00.00", then any number."""
    text = " ".join(word for word, _ in groupby(words))
    if not _DIGIT.search(text):
        return [text.replace(" - ", " ")]  # :-) is :)
    matched = ",".join(sorted(features))
    shapes = _DIGIT.sub("0", text), _DIGITS.sub("n", text)
    return [text, *(f"{shape}/{matched}" for shape in shapes), f"number/{matched}", "number"]
