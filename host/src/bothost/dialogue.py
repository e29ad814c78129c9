"""What the tracker, the policies and the actions of a dialogue tell each other."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Protocol

from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.messages import Listener
from bothost.stack import StackState
from bothost.training_data import Situation


class State(StackState, Protocol):
    """A conversation at one point. It never changes; the next event makes another."""

    @property
    def latest_message(self) -> JsonObject:
        """The parse data of the last message: `text`, `intent`, `entities` and more."""

    @property
    def is_external(self) -> bool:
        """Whether a reminder or the API sent the last message. It then answers no question."""

    @property
    def message_slots(self) -> Mapping[str, Any]:
        """The slots set since the last message, each as it was given, before any check."""

    @property
    def previous_slots(self) -> Mapping[str, Any]:
        """The same slots, each with the value that it had before the message."""

    @property
    def notes(self) -> Mapping[str, Event]:
        """The last event of each `<plugin>.<what>` type that is still in force.

        A rewind, a restart or a new session ends one, unless it has `"lasting": true`.
        """

    def situations(self) -> Iterator[Situation]:
        """Now, then before each earlier action, back to the start or the policies' horizon."""

    def story_situations(self) -> Iterator[Situation]:
        """The same, without the turns that were answered by a proposal marked `hidden`."""

    def truncated_stories(self, max_history: int | None) -> Iterator[Iterator[Situation]]:
        """`story_situations` as if the conversation had begun at ever later actions."""


class View(Protocol):
    """What a policy may see of a turn."""

    @property
    def conversation_id(self) -> str: ...

    @property
    def state(self) -> State: ...

    @property
    def channel(self) -> str | None: ...

    @property
    def listener(self) -> Listener | None:
        """Who hears the turn as it happens, if the channel streams."""

    @property
    def new_events(self) -> list[Event]:
        """What this turn has recorded so far."""

    @property
    def rejected(self) -> set[str]:
        """The actions that have just refused to run. Proposing one is the same as abstaining."""

    async def events(self, since: int = 0) -> list[Event]:
        """The log so far, or with a negative `since`, only that many of its last events."""

    async def fork(self, *events: Event) -> "View":
        """The turn as it would be after these events. Nothing is recorded."""

    @property
    def remarks(self) -> list[Event]:
        """Append an event here to have it recorded as the turn ends, even if an action fails."""


class Tier(IntEnum):
    """Policies are asked in this order, and only until one answers.

    The tracker's forced actions and the active loop come before all of them.
    """

    RULE = 1
    MEMOIZED = 2
    LEARNED = 3
    GENERATIVE = 4
    FALLBACK = 5


@dataclass(frozen=True, slots=True)
class Proposal:
    action: str
    confidence: float = 1.0
    reason: str = ""
    last_resort: bool = False
    """Ask the later tiers first. Below `GENERATIVE`, they must be at least as confident to win."""
    hidden: bool = False
    """Leave this step out of `story_situations`."""
    events: Sequence[Event] = ()
    """Recorded just before the action, if it runs."""
    yields_to: Collection[Tier] = (Tier.RULE, Tier.MEMOIZED, Tier.LEARNED, Tier.GENERATIVE)
    """The tiers that are still asked after this last resort."""


class ActionRejected(Exception):
    """Raised by an action that does not apply. Another is chosen, and nothing of it is kept."""


class ActionFailed(Exception):
    """An action, a policy or the understanding raised. The cause has been logged."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name


class ReplayNeeded(Exception):
    """An event reaches back further than the state remembers, so the whole log must be folded."""
