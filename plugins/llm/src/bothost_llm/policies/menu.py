"""The selector's settings, and the actions that it can choose among."""

from pydantic import PositiveInt

from bothost import Action, stack
from bothost.bot import BotContext
from bothost.dialogue import State
from bothost.jsonio import JsonObject
from bothost.parts import LenientSettings
from bothost_llm.history import as_json
from bothost_llm.names import USER
from bothost_llm.policies.advice import AdviceModels


class KnowledgeModels(AdviceModels):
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
    knowledge: list[KnowledgeModels] = []
    prompted: list[str] = []
    """The actions whose `prompt` setting is a template."""


class ActionMenu:
    def __init__(self, context: BotContext, settings: SelectorSettings) -> None:
        actions = context.blueprint.actions
        self.descriptions = {name: a.description for name, a in actions.items() if a.description}
        self.choices = [name for name in self.descriptions if name != USER]
        self.forms = settings.forms
        self._context = context

    def parameters(self, name: str) -> dict[str, str]:
        action = self._context.model.actions.get(name)
        return self.forms.get(name) or dict(action.parameters if isinstance(action, Action) else {})

    def describe(self, names: list[str]) -> str:
        return "\n\n".join(
            f"- `{name}`: {self.descriptions.get(name, '')}\n"
            f"  - Parameters: `{as_json(self.parameters(name))}`"
            for name in names
        )

    def slot_values(self, form: str, state: State) -> JsonObject:
        frame = stack.find(state, form)
        slots = frame.data["slots"] if frame and frame.suspended else state.slots
        return {name: slots.get(name) for name in self.forms.get(form, ())}


def open_form(state: State) -> str | None:
    """The active loop, or else the form that was last left for something else."""
    return state.active_loop or next((f.name for f in reversed(state.stack) if f.suspended), None)
