"""What a bot knows about, as plain data. Layouts write it; every other part reads it."""

from typing import Any

from msgspec import Struct

from bothost.jsonio import JsonObject


class Intent(Struct):
    use_entities: list[str] | None = None
    """The entities that may steer the dialogue after this intent. `None` means all."""
    ignore_entities: list[str] = []
    is_internal: bool = False
    """It is only for reminders, so users may not type it."""


class Entity(Struct):
    roles: list[str] = []
    groups: list[str] = []
    influence_conversation: bool = True


class Slot(Struct):
    type: str = "any"
    """One of text, bool, categorical, float, list and any."""
    influence_conversation: bool = False
    initial_value: Any = None
    values: list[Any] = []
    min_value: float = 0.0
    max_value: float = 1.0
    mappings: list[JsonObject] = []
    secret: bool = False
    """Its value goes to the store and to actions, and is masked for models, logs and reports."""
    claim: str | None = None
    """It holds this claim of the signed-in user, and nothing else can set it."""


class Form(Struct):
    required_slots: list[str] = []
    ignored_intents: list[str] = []


class Domain(Struct):
    intents: dict[str, Intent] = {}
    entities: dict[str, Entity] = {}
    slots: dict[str, Slot] = {}
    forms: dict[str, Form] = {}
    responses: dict[str, list[JsonObject]] = {}
    """Each response's variations."""
