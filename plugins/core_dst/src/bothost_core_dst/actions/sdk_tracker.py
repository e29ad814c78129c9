"""The SDK's tracker for an action in this process. Import it only where the SDK is installed."""

import threading
from typing import Any

from msgspec import Raw
from rasa_sdk import Tracker

from bothost.jsonio import dumps, loads

# Every form validator calls these, and they reach no further back than the last message.
_NEED_THIS_TURN = {"slots_to_validate", "add_slots", "get_latest_input_channel"}
# `vars`, `copy` and `pickle` begin with one of the last three.
_NEED_ALL = {"events", "__dict__", "__class__", "__reduce_ex__"}

_completing = threading.Lock()


def add_earlier_events(tracker: Tracker, earlier: list[Raw]) -> None:
    """They are decoded only if the action looks at them."""
    has_message = any(event["event"] == "user" for event in tracker.events)
    tracker._earlier = earlier
    tracker.__class__ = _Incomplete
    if not has_message:
        _complete(tracker)


class _Incomplete(Tracker):  # type: ignore[misc]
    """Holds this turn's events alone, and turns into a plain `Tracker` before that could show."""

    def __getattribute__(self, name: str) -> Any:
        if name in _NEED_THIS_TURN:
            this_turn = object.__new__(Tracker)
            this_turn.__dict__ = _attributes(self)
            return getattr(this_turn, name)
        if name in _NEED_ALL:
            _complete(self)
        return object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _NEED_ALL:
            _complete(self)
        object.__setattr__(self, name, value)


def _complete(tracker: Tracker) -> None:
    attributes = _attributes(tracker)
    with _completing:  # an action may hand its tracker to threads
        attributes["events"][:0] = loads(dumps(attributes.pop("_earlier", [])))
        object.__setattr__(tracker, "__class__", Tracker)


def _attributes(tracker: Tracker) -> Any:
    return object.__getattribute__(tracker, "__dict__")
