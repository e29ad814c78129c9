"""A conversation's state: immutable, and linked to the state before the last action.

Undo and rewind follow those links, and policies read their history from them, so neither costs more
in a long conversation than in a short one.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from bothost.events import LISTEN, Event
from bothost.jsonio import JsonObject
from bothost.stack import Frame
from bothost.training_data import Situation
from bothost_core_dst.frames import Stack, active_loop

Features = frozenset[tuple[str, str]]


class Defaults(Struct, frozen=True):
    """What all conversations of one bot share."""

    slots: dict[str, Any]
    features: Features


class UserMessage(Struct, frozen=True):
    intent: str | None = None
    entities: frozenset[str] = frozenset()
    text: str | None = None
    index: int = 0
    parse_data: JsonObject | None = None
    is_external: bool = False


class Persistent(Struct, frozen=True):
    """What rewinding does not take back."""

    log_id: int = 0
    """Tells the log that this was folded from apart from one that has since replaced it."""
    session_position: int = 0
    last_message_at: float | None = None
    input_channel: str | None = None
    recent_intents: tuple[str | None, ...] = ()
    """Of the last three messages, the newest first. A rewind takes a place too, as `None`."""
    previous_slots: dict[str, Any] = {}
    """The slots set since the last message, each with the value that it had before."""
    given_slots: dict[str, Any] = {}
    """Those of them that a check refused or converted, each with the value as it was given."""
    reminders: dict[str, Event] = {}
    notes: dict[str, Event] = {}


NO_MESSAGE = UserMessage()


class DialogueState(Struct, frozen=True, eq=False):
    defaults: Defaults
    features: Features
    persistent: Persistent = Persistent()
    index: int = 0
    """How many actions have been recorded in this session."""
    latest_action: str | None = None
    followup: str | None = LISTEN
    paused: bool = False
    session_notes: dict[str, Event] = {}

    message: UserMessage = NO_MESSAGE
    visible_message: UserMessage = NO_MESSAGE
    """The last message that policies can see. Plain answers to a form do not count."""
    has_new_message: bool = False
    """Whether a message has come since the last action."""

    filled: dict[str, Any] = {}
    carried: dict[str, Any] = {}
    """What the next session inherits. As in Rasa, `reset_slots` leaves it alone."""
    set_at: dict[str, int] = {}
    """The index at which each slot that influences the conversation was set."""

    stack: Stack = ()
    loop_at: int | None = None
    """The index at which the active loop was set."""
    left_loop: bool = False
    """Whether a loop has ended or rejected since the last action."""

    before: "DialogueState | None" = None
    """The state just before the last action."""
    story_before: "DialogueState | None" = None
    """The same for the last action that was not hidden."""
    story_action: str | None = None
    story_message: UserMessage = NO_MESSAGE
    hiding: bool = False
    history_only: bool = False
    """A snapshot kept only enough of it to be history; a conversation cannot go back to it."""

    def __repr__(self) -> str:
        return f"DialogueState({self.situation()})"

    @property
    def slots(self) -> Mapping[str, Any]:
        return self.defaults.slots | self.filled

    @property
    def notes(self) -> Mapping[str, Event]:
        return self.persistent.notes | self.session_notes

    def slot(self, name: str) -> Any:
        return self.filled[name] if name in self.filled else self.defaults.slots.get(name)

    @property
    def previous_slots(self) -> Mapping[str, Any]:
        return self.persistent.previous_slots

    @property
    def message_slots(self) -> Mapping[str, Any]:
        given = self.persistent.given_slots
        return {name: given.get(name, self.slot(name)) for name in self.previous_slots}

    @property
    def is_external(self) -> bool:
        return self.message.is_external

    @property
    def loop(self) -> Frame | None:
        return active_loop(self.stack) if self.stack else None

    @property
    def active_loop(self) -> str | None:
        return loop.name if self.stack and (loop := active_loop(self.stack)) else None

    @property
    def latest_message(self) -> JsonObject:
        return self.message.parse_data or {"intent": {}, "entities": [], "text": None}

    def situation(self) -> Situation:
        return self._situation(self.latest_action, self.visible_message)

    def situations(self) -> Iterator[Situation]:
        state: DialogueState | None = self
        while state:
            yield state._situation(state.latest_action, state.visible_message)
            state = state.before

    def story_situations(self) -> Iterator[Situation]:
        return (m._situation(m.story_action, m.story_message) for m in self._story_states())

    def truncated_stories(self, max_history: int | None) -> Iterator[Iterator[Situation]]:
        starts = []  # the state after each action at which a story may begin
        if max_history is None:
            starts = [m for m in self._story_states() if m.story_before]
            cuts = [(m.story_before, m.story_action) for m in starts]
        else:
            state = self
            while state.before:
                starts.append(state)
                if len(starts) > max_history and state.latest_action == LISTEN:
                    break
                state = state.before
            cuts = [(m.before, m.latest_action) for m in starts]
        return (self._story_after(cut.index, action) for cut, action in reversed(cuts) if cut)

    def _story_states(self) -> Iterator["DialogueState"]:
        state: DialogueState | None = self
        while state:
            yield state
            state = state.story_before

    def _situation(self, action: str | None, message: UserMessage) -> Situation:
        loop = self.active_loop
        return Situation(
            action, message.intent, message.entities, self.features, loop, message.text
        )

    def _story_after(self, cut: int, first_action: str | None) -> Iterator[Situation]:
        """The story without whatever happened up to the index `cut`."""
        initial = self.defaults.features
        for state in self._story_states():
            if state.index <= cut:
                break
            is_first = state.story_before is None or state.story_before.index <= cut
            message = state.story_message if state.story_message.index > cut else NO_MESSAGE
            features = state.features
            if forgotten := {name for name, index in state.set_at.items() if index <= cut}:
                kept = [pair for pair in features if pair[0] not in forgotten]
                features = frozenset(kept + [pair for pair in initial if pair[0] in forgotten])
            yield Situation(
                first_action if is_first else state.story_action,
                message.intent,
                message.entities,
                features,
                state.active_loop if (state.loop_at or 0) > cut else None,
                message.text,
            )
        yield Situation(slots=initial)
