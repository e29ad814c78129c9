"""Compare a turn's replies with what a test expects, and tell what happened if they differ."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from types import EllipsisType

from bothost.events import Event
from bothost.messages import Reply

Expected = str | re.Pattern[str] | EllipsisType
"""A reply's whole text, a pattern to find in it, or `...` for any one reply."""


def fits(replies: Sequence[Reply], expected: Sequence[Expected]) -> bool:
    return len(replies) == len(expected) and all(map(_fits, replies, expected))


def account(
    text: str, replies: Sequence[Reply], expected: Sequence[Expected], turn: Sequence[Event]
) -> str:
    rows = {
        "expected": ["..." if one is ... else repr(one) for one in expected] or ["no reply"],
        "got": [*map(_shown, replies)] or ["no reply"],
        "the turn": [*_steps(turn)],
    }
    lines = (
        f"  {'' if number else label:<10}{value}"
        for label, values in rows.items()
        for number, value in enumerate(values)
    )
    return "\n".join([f"The bot answered {text!r} differently.", *lines])


def _fits(reply: Reply, expected: Expected) -> bool:
    if isinstance(expected, re.Pattern):
        return bool(expected.search(reply.text or ""))
    return expected is ... or reply.text == expected


def _shown(reply: Reply) -> str:
    return repr(reply.text or {name: part for name, part in asdict(reply).items() if part})


def _steps(turn: Sequence[Event]) -> Iterator[str]:
    start = next((n for n, event in enumerate(turn) if event["event"] == "user"), 0)
    for event in turn[start:]:
        match event:
            case {"event": "user", "parse_data": {"intent": {"name": name, "confidence": sure}}}:
                yield f"intent {name} ({sure:.2f})"
            case {"event": "action", "name": name}:
                yield f"action {name}" + (f", by {by}" if (by := event.get("policy")) else "")
            case {"event": "slot", "name": name, "value": value}:
                yield f"slot {name} = {value!r}"
            case {"event": str(kind), "name": name} if kind.endswith(".failure"):
                yield f"{name} failed; the log says why"
