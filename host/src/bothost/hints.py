"""Suggestions for misspelt names."""

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(name: object, known: Iterable[str], otherwise: str = "") -> str:
    """Name the nearest of `known`; with none near, give `otherwise` or list the choices."""
    spellings = {choice.lower(): choice for choice in known}
    if close := get_close_matches(str(name).lower(), spellings, n=1, cutoff=0.65):
        return f"Did you mean '{spellings[close[0]]}'?"
    if otherwise or not spellings:
        return otherwise
    return f"Choose from: {', '.join(sorted(spellings.values()))}."
