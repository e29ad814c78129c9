"""Match what a user wrote to the text of an end-to-end story step."""

import re

# Nothing else may differ: one "not" or one other verb turns a request around.
_FILLER_WORDS = frozenset(["a", "an", "the", "my", "please", "just", "hi", "hello", "thanks"])


def as_intent(text: str) -> str:
    """The same for texts that differ only in case, punctuation and words that say nothing."""
    words = re.findall(r"\w+", text.casefold()) or text.split()
    return f'"{" ".join([word for word in words if word not in _FILLER_WORDS] or words)}"'
