"""The selector's settings, and the actions that it can choose among."""

from typing import Any

from pydantic import PositiveInt

from bothost.dialogue import State
from bothost.jsonio import JsonObject
from bothost.parts import Context, LenientSettings
from bothost_llm.form_state import overwritten
from bothost_llm.history import as_json
from bothost_llm.names import SUSPENDED, USER
from bothost_llm.policies.advice import Advisers


class Informants(Advisers):
    prompt: str = (
        "Give the facts that help to answer the last question.\n\n"
        "{{history}}\n\nQuestion: {{query}}"
    )
    max_tokens: PositiveInt = 500
    temperature: float = 0.7


class SelectorSettings(LenientSettings):
    persona: str = ""
    bot_name: str = "default_bot"
    prompt: str | None = None
    llm: str | None = None
    max_tokens: PositiveInt = 500
    max_steps: PositiveInt = 6
    """How many actions it may choose in one turn."""
    forms: dict[str, dict[str, str]] = {}
    """The forms that take values from a model, each with its slots' descriptions."""
    confirm: dict[str, str] = {}
    """By action, the question that the user must answer with yes."""
    drafts_replies: bool = True
    knowledge: list[Informants] = []
    prompted: list[str] = []
    """The actions whose `prompt` setting is a template."""


class Menu:
    def __init__(self, context: Context, settings: SelectorSettings) -> None:
        actions = context.blueprint.actions
        self.descriptions = {name: a.description for name, a in actions.items() if a.description}
        self.choices = [name for name in self.descriptions if name != USER]
        self.forms, self._domain = settings.forms, context.domain
        self._entries = {
            name: f"- `{name}`: {self.descriptions.get(name, '')}\n"
            f"  - Parameters: `{as_json(self.forms.get(name, {}))}`"
            for name in [*self.descriptions, *self.forms]
        }

    def describe(self, names: list[str]) -> str:
        return "\n\n".join(self._entries[name] for name in names)

    def slot_values(self, form: str, state: State) -> JsonObject:
        if form != state.active_loop and form in (waiting := suspended(state)):
            return {name: waiting[form].get(name) for name in self.forms.get(form, ())}
        slots = {**state.slots, **overwritten(state, self._domain)}
        return {name: slots.get(name) for name in self.forms.get(form, ())}


def suspended(state: State) -> dict[str, dict[str, Any]]:
    """The forms that were left for something else, with their slots. The latest is last."""
    return dict(state.notes.get(SUSPENDED, {}).get("forms", ()))


def open_form(state: State) -> str | None:
    return state.active_loop or next(reversed(suspended(state)), None)
