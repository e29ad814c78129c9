"""A conversation's state: immutable, and linked to the state before the last action.

Undo and rewind follow those links, and policies read their history from them, so neither costs more
in a long conversation than in a short one.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from bothost.events import LISTEN, Event
from bothost.jsonio import JsonObject
from bothost.training_data import Situation

Features = frozenset[tuple[str, str]]


class Defaults(Struct, frozen=True):
    """What all conversations of one bot share."""

    slots: dict[str, Any]
    features: Features


class Heard(Struct, frozen=True):
    """A user's message."""

    intent: str | None = None
    entities: frozenset[str] = frozenset()
    text: str | None = None
    index: int = 0
    parse_data: JsonObject | None = None


class Loop(Struct, frozen=True):
    name: str
    trigger_message: JsonObject
    rejected: bool = False
    interrupted: bool = False


class Lasting(Struct, frozen=True):
    """What rewinding does not take back."""

    lineage: int = 0
    """Tells the log that this was folded from apart from one that has since replaced it."""
    session_position: int = 0
    heard_at: float | None = None
    input_channel: str | None = None
    recent_intents: tuple[str | None, ...] = ()
    """Of the last three messages, the newest first. A rewind takes a place too, as `None`."""
    displaced: dict[str, Any] = {}
    """The slots set since the last message, each with the value that it had before."""
    reminders: dict[str, Event] = {}
    notes: dict[str, Event] = {}


NOTHING_HEARD = Heard()


class Moment(Struct, frozen=True, eq=False):
    defaults: Defaults
    features: Features
    lasting: Lasting = Lasting()
    index: int = 0
    """How many actions have been recorded in this session."""
    latest_action: str | None = None
    followup: str | None = LISTEN
    paused: bool = False
    passing_notes: dict[str, Event] = {}

    message: Heard = NOTHING_HEARD
    heard: Heard = NOTHING_HEARD
    """The last message that policies can see. A form's uneventful turns do not count."""
    spoke: bool = False
    """Whether a message has come since the last action."""

    filled: dict[str, Any] = {}
    carried: dict[str, Any] = {}
    """What the next session inherits. As in Rasa, `reset_slots` leaves it alone."""
    set_at: dict[str, int] = {}
    """The index at which each slot that influences the conversation was set."""

    loop: Loop | None = None
    loop_at: int | None = None
    detour: bool = False
    """Whether a loop has ended or rejected since the last action."""

    before: "Moment | None" = None
    """The state just before the last action."""
    story_before: "Moment | None" = None
    """The same for the last action that was not hidden."""
    story_action: str | None = None
    story_heard: Heard = NOTHING_HEARD
    hiding: bool = False
    sealed: bool = False
    """A snapshot kept only enough of it to be history; a conversation cannot go back to it."""

    def __repr__(self) -> str:
        return f"Moment({self.situation()})"

    @property
    def slots(self) -> Mapping[str, Any]:
        return self.defaults.slots | self.filled

    @property
    def notes(self) -> Mapping[str, Event]:
        return self.lasting.notes | self.passing_notes

    def slot(self, name: str) -> Any:
        return self.filled[name] if name in self.filled else self.defaults.slots.get(name)

    @property
    def active_loop(self) -> str | None:
        return self.loop.name if self.loop else None

    @property
    def latest_message(self) -> JsonObject:
        return self.message.parse_data or {"intent": {}, "entities": [], "text": None}

    def situation(self) -> Situation:
        return self._situation(self.latest_action, self.heard)

    def situations(self) -> Iterator[Situation]:
        moment: Moment | None = self
        while moment:
            yield moment._situation(moment.latest_action, moment.heard)
            moment = moment.before

    def story_situations(self) -> Iterator[Situation]:
        return (m._situation(m.story_action, m.story_heard) for m in self._story_moments())

    def retellings(self, max_history: int | None) -> Iterator[Iterator[Situation]]:
        afters = []  # the state after each action at which a retelling may begin
        if max_history is None:
            afters = [m for m in self._story_moments() if m.story_before]
            cuts = [(m.story_before, m.story_action) for m in afters]
        else:
            moment = self
            while moment.before:
                afters.append(moment)
                if len(afters) > max_history and moment.latest_action == LISTEN:
                    break
                moment = moment.before
            cuts = [(m.before, m.latest_action) for m in afters]
        return (self._retold(cut.index, action) for cut, action in reversed(cuts) if cut)

    def _story_moments(self) -> Iterator["Moment"]:
        moment: Moment | None = self
        while moment:
            yield moment
            moment = moment.story_before

    def _situation(self, action: str | None, heard: Heard) -> Situation:
        loop = self.loop.name if self.loop else None
        return Situation(action, heard.intent, heard.entities, self.features, loop, heard.text)

    def _retold(self, cut: int, first_action: str | None) -> Iterator[Situation]:
        """The story without whatever happened up to the index `cut`."""
        initial = self.defaults.features
        for moment in self._story_moments():
            if moment.index <= cut:
                break
            is_first = moment.story_before is None or moment.story_before.index <= cut
            heard = moment.story_heard if moment.story_heard.index > cut else NOTHING_HEARD
            features = moment.features
            if forgotten := {name for name, index in moment.set_at.items() if index <= cut}:
                kept = [pair for pair in features if pair[0] not in forgotten]
                features = frozenset(kept + [pair for pair in initial if pair[0] in forgotten])
            yield Situation(
                first_action if is_first else moment.story_action,
                heard.intent,
                heard.entities,
                features,
                moment.active_loop if (moment.loop_at or 0) > cut else None,
                heard.text,
            )
        yield Situation(slots=initial)
