"""Commands: what a message means for the dialogue stack, whoever has worked that out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from msgspec import Struct

from bothost.bot import BotPart
from bothost.dialogue import View
from bothost.graph.nodes import Component
from bothost.messages import Message
from bothost.questions import Check
from bothost.turn import Turn

EVENT = "commands.issued"
"""Holds the `commands` of a message as JSON, each with the `source` that gave it."""


class _Command(Struct, frozen=True, tag_field="command"):
    pass


class StartFlow(_Command, frozen=True, tag="start flow"):
    flow: str


class SetSlot(_Command, frozen=True, tag="set slot"):
    """An answer or a correction. The value may be text of any type. `None` asks again."""

    name: str
    value: Any


class CancelFlow(_Command, frozen=True, tag="cancel flow"):
    pass


class GoBack(_Command, frozen=True, tag="go back"):
    """Ask the previous question again."""


class SkipQuestion(_Command, frozen=True, tag="skip question"):
    pass


class Clarify(_Command, frozen=True, tag="clarify"):
    options: tuple[str, ...] = ()
    """The flows that the user may have meant."""


class Chitchat(_Command, frozen=True, tag="chitchat"):
    pass


class Search(_Command, frozen=True, tag="knowledge", omit_defaults=True):
    query: str | None = None
    """The question, worded so that it can be understood without the conversation."""


class HumanHandoff(_Command, frozen=True, tag="human handoff"):
    pass


class Repeat(_Command, frozen=True, tag="repeat"):
    pass


class CannotHandle(_Command, frozen=True, tag="cannot handle"):
    """Unlike no command at all, it keeps later generators from guessing."""

    reason: str | None = None


class Error(_Command, frozen=True, tag="error"):
    error_type: str | None = None


Command = (
    StartFlow
    | SetSlot
    | CancelFlow
    | GoBack
    | SkipQuestion
    | Clarify
    | Chitchat
    | Search
    | HumanHandoff
    | Repeat
    | CannotHandle
    | Error
)
Source = Literal["payload", "nlu", "text"]
"""A button, a slot's NLU mappings, or any other reading of the text. It limits what may be set."""


@dataclass(frozen=True)
class Question:
    slot: str
    description: str
    check: Check
    """The type, the limits and the choices. A choice's synonyms are what its button says."""
    is_open: bool = True
    """Whether typed text may fill it. If not, only one of the choices can."""
    buttons: Mapping[str, str] = field(default_factory=dict)
    """While it is being asked: the payloads that were offered with it, by title."""


@dataclass(frozen=True)
class FlowInfo:
    """What a generator may know of a flow."""

    id: str
    name: str
    description: str
    examples: Sequence[str]
    triggers: Mapping[str, float]
    """The intents that start it, each with the confidence that it needs."""
    questions: Mapping[str, Question]
    """By slot, with those of the flows that it calls."""
    always_include_in_prompt: bool


@dataclass
class CommandRequest:
    """A message, and what the conversation is in the middle of."""

    view: View
    text: str
    can_start: Callable[[str], bool]
    """Whether a flow's guard holds now."""
    in_progress: Sequence[FlowInfo] = ()
    """The active flow last, after those that it interrupted."""
    question: Question | None = None
    answered: Sequence[str] = ()
    """The slots whose questions the active flow has passed, the latest last."""
    commands: list[Command] = field(default_factory=list)
    """What earlier generators have found."""


class CommandGenerator(Component, ABC):
    """Turns a typed message into commands. It is listed in the pipeline, and asked in that order.

    Once one has found more than values for other slots than the one asked for, the rest are
    skipped. One that raises `BotError` is passed over.
    """

    source: ClassVar[Source] = "text"
    is_always_asked = False
    """Even if an earlier generator has understood the message."""

    @abstractmethod
    async def generate(self, request: CommandRequest) -> Sequence[Command]: ...

    @property
    def flows(self) -> Mapping[str, FlowInfo]:
        """Those that a user could ever start. Known after `prepare`, so also while training."""
        processors = self.context.model.parts_of(CommandProcessor)
        return processors[0].flows if processors else {}

    def process(self, messages: list[Message]) -> None:
        """Commands depend on the conversation, which a component does not see."""


class CommandProcessor(BotPart, ABC):
    """Gets each message from the tracker before any policy does, and carries out its commands."""

    flows: Mapping[str, FlowInfo]

    @abstractmethod
    async def process(self, turn: Turn) -> None:
        """Record what the last message changes."""

    async def recover(self, turn: Turn) -> bool:
        """Answer for a part that has failed. Return `False` to leave that to the tracker."""
        return False
