"""Keep the values of secret slots out of reports and traces."""

from collections.abc import Callable, Iterable
from typing import Any

from bothost.events import Event
from bothost.turn import Model
from bothost.turn import mask as mask_text

Mask = Callable[[Any], Any]
_TELL_NOTHING = {"None", "", "[]", "{}", "True", "False"}


def secret_events(model: Model, log: Iterable[Event]) -> list[Event]:
    secret = {name for name, slot in model.context.domain.slots.items() if slot.secret}
    return [e for e in log if e["event"] == "slot" and e["name"] in secret] if secret else []


def mask_for(model: Model, log: Iterable[Event]) -> Mask:
    """Hides, anywhere in JSON data, each value that a secret slot ever had in the log."""
    if not (secrets := secret_events(model, log)):
        return lambda data: data
    values = {str(event.get("value")) for event in secrets} - _TELL_NOTHING
    domain, actions = model.context.domain, model.context.blueprint.actions
    names = {*domain.slots, *domain.intents, *domain.entities, *actions}

    def mask(data: Any) -> Any:
        if str(data) in values:
            return "***"
        if isinstance(data, dict):
            return {key: item if key == "event" else mask(item) for key, item in data.items()}
        if isinstance(data, list | tuple):
            return [mask(item) for item in data]
        return mask_text(data, values) if isinstance(data, str) and data not in names else data

    return mask
