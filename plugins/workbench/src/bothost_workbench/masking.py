"""Keep the values of secret slots out of reports and traces."""

from collections.abc import Callable, Iterable
from typing import Any

from bothost.events import Event
from bothost.secret_slots import Secrets
from bothost.turn import Model, fold

Mask = Callable[[Any], Any]


def secrets_in(model: Model, log: Iterable[Event]) -> Secrets:
    secrets = Secrets(model.context)
    if secrets.slots:
        fold(model.tracker, model.tracker.initial(), log, 0, secrets)
    return secrets


def mask_for(model: Model, log: Iterable[Event]) -> Mask:
    """Hides, anywhere in JSON data, each value that a secret slot ever had in the log."""
    secrets, domain = secrets_in(model, log), model.context.domain
    if not secrets.slots:
        return lambda data: data
    names = {*domain.slots, *domain.intents, *domain.entities, *model.actions}

    def mask(data: Any) -> Any:
        if isinstance(data, dict):
            return {key: item if key == "event" else mask(item) for key, item in data.items()}
        if isinstance(data, list | tuple):
            return [mask(item) for item in data]
        return data if data in names else secrets.hide(data)

    return mask
