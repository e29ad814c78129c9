"""The parts that hold a dialogue: the tracker, the policies and the actions."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Protocol

from bothost.errors import Refusal
from bothost.events import Event
from bothost.graph.nodes import Node
from bothost.jsonio import JsonObject
from bothost.messages import Incoming, Listener
from bothost.parts import Part
from bothost.store import Job
from bothost.training_data import Rule, Situation, Story, StoryGraph

if TYPE_CHECKING:
    from bothost.turn import Turn


class State(Protocol):
    """A conversation at one moment. It never changes; the next event makes another."""

    @property
    def slots(self) -> Mapping[str, Any]: ...

    @property
    def active_loop(self) -> str | None: ...

    @property
    def latest_action(self) -> str | None: ...

    @property
    def latest_message(self) -> JsonObject:
        """The parse data of the last message: `text`, `intent`, `entities` and more."""

    @property
    def notes(self) -> Mapping[str, Event]:
        """The last event of each `<plugin>.<what>` type that is still in force.

        A rewind, a restart or a new session ends one, unless it has `"lasting": true`.
        """

    def situations(self) -> Iterator[Situation]:
        """Now, then before each earlier action, back to the start or the policies' horizon."""

    def story_situations(self) -> Iterator[Situation]:
        """The same, without the turns that were answered by a proposal marked `hidden`."""

    def retellings(self, max_history: int | None) -> Iterator[Iterator[Situation]]:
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


class Policy(Node, ABC):
    """Chooses actions. To learn from stories, set `needs = {"stories"}` and write `train`."""

    tier = Tier.LEARNED
    horizon = 0
    """How many past situations it may ask for. Set it by the end of `load`."""

    @abstractmethod
    async def propose(self, view: View) -> Proposal | None:
        """Name the next action, `action_listen` to end the turn, or abstain with `None`."""

    async def interrupt(self, view: View) -> Proposal | None:
        """Take a message before the active loop does. The loop then counts as rejecting it."""
        return None


class ActionRejected(Exception):
    """Raised by an action that does not apply. Another is chosen, and nothing of it is kept."""


class ActionFailed(Exception):
    """An action, a policy or the understanding raised. The cause has been logged."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name


class Action(Part, ABC):
    @abstractmethod
    async def run(self, turn: "Turn") -> Sequence[Event]:
        """Do the work and return what happened. Raise `BotError` to fail without a traceback."""


class ReplayNeeded(Exception):
    """An event reaches back further than the state remembers, so the whole log must be folded."""


class Tracker(Part, ABC):
    """Says what a dialogue means. The host does the locking, the arbitration and the commit."""

    horizon = 0
    """How many past situations the policies may ask for. The host sets it before the first turn."""
    wire_version = ""
    """The version of the format that `describe` writes, which an API tells its clients."""

    @abstractmethod
    def initial(self) -> State: ...

    @abstractmethod
    def advance(self, state: Any, event: Event, position: int) -> State:
        """Fold in the event that has `position` events before it. May raise `ReplayNeeded`."""

    @abstractmethod
    def snapshot(self, state: Any) -> JsonObject:
        """Write a state down in a size that does not grow with the conversation."""

    @abstractmethod
    def restore(self, snapshot: JsonObject) -> State | None:
        """Read a snapshot, or return `None` if it was made for another bot or version."""

    @abstractmethod
    def story_graph(self, stories: list[Story], rules: list[Rule]) -> StoryGraph: ...

    @abstractmethod
    async def open(self, turn: "Turn", metadata: JsonObject | None = None) -> None:
        """Start a session if none is under way."""

    @abstractmethod
    async def receive(self, turn: "Turn", message: Incoming) -> None:
        """Record a message, and whatever must happen before the first action."""

    @abstractmethod
    async def wake(self, turn: "Turn", timer: Job) -> bool:
        """Record that a timer went off. Return whether the bot should now act."""

    @abstractmethod
    def is_over(self, turn: "Turn") -> bool:
        """Whether the bot has done all that it should before the next message."""

    @abstractmethod
    def forced(self, turn: "Turn") -> Proposal | None:
        """An action that must run next, whatever the policies would say."""

    @abstractmethod
    async def after_action(self, turn: "Turn", events: Sequence[Event]) -> None:
        """React to what an action returned, which is already recorded."""

    @abstractmethod
    async def recover(self, turn: "Turn", failure: ActionFailed) -> None:
        """End a turn in which something failed, so that the next one works."""

    @abstractmethod
    async def describe(
        self, turn: "Turn", include_events: str = "AFTER_RESTART", limit: int | None = None
    ) -> JsonObject:
        """The state as JSON, with at most `limit` of the last events.

        They are those of `ALL`, `AFTER_RESTART`, `SESSION`, `APPLIED` or `NONE`.
        """

    # The rest serves the management API. A tracker may leave it out.

    def accept(self, event: Any) -> Event:
        """Check an event that came from outside, or raise `Refusal` with what is wrong."""
        raise self._lacks("take events from outside")

    async def append(self, turn: "Turn", events: Sequence[Event], set_timers: bool) -> None:
        """Record accepted events as they are."""
        raise self._lacks("take events from outside")

    async def trigger(self, turn: "Turn", intent: str, entities: Any) -> None:
        """Like `receive`, for an intent that something other than the user set off."""
        raise self._lacks("trigger an intent")

    async def set_paused(self, turn: "Turn", paused: bool) -> None:
        """Keep the bot from answering messages, or let it answer again."""
        raise self._lacks("pause")

    def describe_domain(self) -> JsonObject:
        raise self._lacks("describe its domain")

    async def describe_stories(self, turn: "Turn", all_sessions: bool) -> JsonObject:
        """The conversation as the content of a file of test stories, one for each session."""
        raise self._lacks("write stories")

    def _lacks(self, ability: str) -> Refusal:
        return Refusal(f"The tracker '{self.name}' cannot {ability}.")
