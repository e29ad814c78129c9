"""Find the marker with which a model says that the passages hold no answer."""

import re

NO_ANSWER = "NO_ANSWER"
_MARKERS = (NO_ANSWER, "[NO_RAG_ANSWER]")
"""Rasa's templates ask for the second."""
_MARKER = re.compile(rf"[*`\[]{{0,3}}(?:{NO_ANSWER}|NO_RAG_ANSWER)[*`\]]*[.。]?")
_AFTER_LABEL = re.compile(rf"(?s)(?>.*?(?:\w[.!。！;；]|\n)).*\w[ *]*[:：–—-] *{_MARKER.pattern}")
"""As in "We take PayPal. Klarna: NO_ANSWER"."""
_MARK = re.compile(r"[\[【](\d{1,3}(?:[,，] ?\d{1,3})*)[\]】]")


def marked_numbers(text: str) -> set[int]:
    """Of the passages that an answer cites."""
    return {int(n) for marks in _MARK.findall(text) for n in re.findall(r"\d+", marks)}


def answer_in(text: str, unknown: str) -> str | None:
    """Nothing for a refusal. In a partial answer, `unknown` takes the place of the marker."""
    if _MARKER.search(text) and not (marked_numbers(text) or _AFTER_LABEL.match(text)):
        return None
    return _MARKER.sub(lambda _: unknown, text)


def safe_to_show(start: str) -> str:
    """Of the start of an answer, what comes before a marker or anything that may become one."""
    if found := _MARKER.search(start):
        return start[: found.start()]
    begun = (marker[:n] for marker in _MARKERS for n in range(1, len(marker)))
    held = max((len(part) for part in begun if start.endswith(part)), default=0)
    return start[: len(start) - held].rstrip("*`[")
