"""What a bot learns from, as plain data."""

from typing import Any, NamedTuple

from msgspec import Struct

from bothost.documents import Where
from bothost.jsonio import JsonObject


class Example(Struct):
    text: str
    intent: str
    """For a retrieval intent, the part before the slash."""
    response_key: str | None = None
    """For a retrieval intent, the part after the slash."""
    entities: list[JsonObject] = []
    """Each has `entity`, `start`, `end` and `value`, and may have `role` and `group`."""
    where: Where | None = None


class Regex(Struct):
    name: str
    pattern: str
    where: Where | None = None


class NluData(Struct):
    examples: list[Example] = []
    regexes: list[Regex] = []
    lookups: dict[str, list[str]] = {}
    synonyms: dict[str, str] = {}
    """From a spelling to the value it stands for, those given inside examples included."""


class Step(Struct, tag=True, kw_only=True):
    where: Where | None = None


class UserStep(Step):
    intent: str | None = None
    text: str | None = None
    """Without an intent, the step is end-to-end: the text itself steers the dialogue."""
    entities: list[JsonObject] = []
    response_key: str | None = None


class ActionStep(Step):
    name: str


class SlotStep(Step):
    name: str
    value: Any


class LoopStep(Step):
    name: str | None


class OrStep(Step):
    options: list[UserStep | SlotStep]


class Checkpoint(Step):
    name: str
    slots: JsonObject = {}
    """The values that slots must have for a story to be entered here."""


AnyStep = UserStep | ActionStep | SlotStep | LoopStep | OrStep | Checkpoint


def options_of(step: AnyStep) -> list[AnyStep]:
    """The ways to take a step: those of an `or`, or else the step itself."""
    return [*step.options] if isinstance(step, OrStep) else [step]


class Story(Struct):
    name: str
    steps: list[AnyStep]
    where: Where | None = None

    def all_steps(self) -> list[AnyStep]:
        return self.steps


class Rule(Story):
    condition: list[AnyStep] = []
    conversation_start: bool = False
    wait_for_user_input: bool = True

    def all_steps(self) -> list[AnyStep]:
        return [*self.condition, *self.steps]


class Situation(NamedTuple):
    """What counts, at one point of a conversation, when the next action is chosen."""

    action: str | None = None
    """The last action. `None` at the start of a conversation."""
    intent: str | None = None
    entities: frozenset[str] = frozenset()
    """Names alone: `city`, and `city#<role or group>`."""
    slots: frozenset[tuple[str, str]] = frozenset()
    """The set slots that influence the conversation, each with what counts about its value."""
    loop: str | None = None
    text: str | None = None
    """The last message. In a story, it is given only at end-to-end steps."""


class Pattern(Struct, frozen=True):
    """What a rule demands of a situation: all that `given` holds, and the absences named here."""

    given: Situation
    unset_slots: frozenset[str] = frozenset()
    no_loop: bool = False
    weight: int = 0
    """Of several rules that match, the one whose patterns weigh most wins."""


class Decision(Struct):
    """A point at which a story or a rule takes an action."""

    situation: Situation
    action: str
    parents: list[int]
    """The decisions that can come just before this one, by index. Empty at a beginning."""
    source: str
    """The name of the story or rule."""
    where: Where | None = None
    pattern: Pattern | None = None
    """In a rule, what it demands here. `None` where anything may have happened."""
    has_new_message: bool = False
    """Whether the user has spoken since the last action."""


class StoryGraph(Struct):
    """Stories and rules as the tracker sees them, which is what policies train on.

    Paths through `or` steps and checkpoints share their decisions, so `stories` grows with the text
    and not with the number of paths. It may have cycles. In `rules`, each has at most one parent.
    """

    stories: list[Decision]
    rules: list[Decision]
