"""Keep the values of secret slots out of reports and traces."""

from collections.abc import Callable, Iterable
from typing import Any

from bothost import Turn
from bothost.events import Event
from bothost.model import Model
from bothost.testing import MemoryStore

Mask = Callable[[Any], Any]
_NAMES = ("event", "name", "entity", "kind")


def secret_events(model: Model, log: Iterable[Event]) -> list[Event]:
    secret = {name for name, slot in model.context.domain.slots.items() if slot.secret}
    return [e for e in log if e["event"] == "slot" and e["name"] in secret] if secret else []


def mask_for(model: Model, log: Iterable[Event]) -> Mask:
    """Hides, anywhere in JSON data, each value that a secret slot ever had in the log."""
    if not (secrets := secret_events(model, log)):
        return lambda data: data
    turn = Turn("", model, MemoryStore(), model.tracker.initial(), 0)
    turn.new_events = secrets
    values = {str(event.get("value")) for event in turn.new_events} - {"None"}

    def mask(data: Any) -> Any:
        if isinstance(data, dict):
            return {
                key: item if key in _NAMES and isinstance(item, str) else mask(item)
                for key, item in data.items()
            }
        if isinstance(data, list | tuple):
            return [mask(item) for item in data]
        if isinstance(data, str):
            return turn.mask(data)
        return "***" if str(data) in values and not isinstance(data, bool) else data

    return mask
