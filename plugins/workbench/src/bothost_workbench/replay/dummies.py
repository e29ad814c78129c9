"""Put dummy values in the place of a conversation's secrets, so that it can still be played."""

import re
from collections.abc import Iterator
from typing import Any

from bothost.events import Event
from bothost.masking import scalars
from bothost.turn import Model
from bothost_workbench.masking import mask_for, secrets_in

_NOT_VALUES = {
    *("event", "name", "entity", "command", "flow", "policy", "action"),
    *("timestamp", "confidence", "start", "end", "policy_events"),
}


def with_dummies(log: list[Event], model: Model) -> Iterator[list[Event]]:
    """Versions of a log that has secrets. Which the bot accepts depends on its checks.

    A dummy has its secret's shape and no more: `Ab-1234` becomes `Xx-1111`, then `Xx-2222`.
    """
    values = sorted(secrets_in(model, log).remembered(), key=len, reverse=True)
    spelt = "|".join(map(re.escape, values))
    secret = re.compile(rf"(?<![a-z0-9])(?:{spelt})(?![a-z0-9])", re.IGNORECASE)
    mask = mask_for(model, log)  # for the parts of a secret, and its other spellings
    for digit in "123456789":
        yield mask(_replace(log, secret, digit))


def _replace(data: Any, secret: re.Pattern[str], digit: str) -> Any:
    if isinstance(data, dict):
        return {k: v if k in _NOT_VALUES else _replace(v, secret, digit) for k, v in data.items()}
    if isinstance(data, list):
        return [_replace(item, secret, digit) for item in data]
    if isinstance(data, str):
        return secret.sub(lambda found: _dummy(found[0], digit), data)
    spelt = next(scalars([data]), "")
    return (
        type(data)(_dummy(spelt, digit)) if secret.fullmatch(spelt) and "e" not in spelt else data
    )


def _dummy(secret: str, digit: str) -> str:
    letters = re.sub(r"[^\W\d_]", lambda found: "X" if found[0].isupper() else "x", secret)
    return re.sub(r"\d", digit, letters)
