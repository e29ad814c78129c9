"""What each event does to a conversation's state."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from bothost.dialogue import ReplayNeeded
from bothost.domain import Domain
from bothost.events import LISTEN, Event
from bothost_core_dst import reminders
from bothost_core_dst.features import entity_features, slot_feature
from bothost_core_dst.names import SESSION_START, TWO_STAGE_FALLBACK
from bothost_core_dst.state import Defaults, Heard, Lasting, Loop, Moment


class Fold:
    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        values = {name: slot.initial_value for name, slot in domain.slots.items()}
        features = ((name, slot_feature(domain.slots[name], v)) for name, v in values.items())
        defaults = Defaults(values, frozenset((name, f) for name, f in features if f is not None))
        self.initial = Moment(defaults, defaults.features)
        self._loops = {*domain.forms, TWO_STAGE_FALLBACK}
        self._effects: dict[str, Callable[[Moment, Event], Moment]] = {
            "action": self._action,
            "user": self._user,
            "slot": self._slot,
            "active_loop": self._active_loop,
            "action_execution_rejected": self._rejection,
            "loop_interrupted": self._interruption,
            "reset_slots": self._reset_slots,
            "restart": self._restart,
            "rewind": self._rewind,
            "undo": lambda state, _: self._return_to(state.before, state.lasting),
            "followup": lambda state, event: replace(state, followup=event["name"]),
            "pause": lambda state, _: replace(state, paused=True),
            "resume": lambda state, _: replace(state, paused=False),
            "reminder": self._reminders,
            "cancel_reminder": self._reminders,
        }

    def advance(self, state: Moment, event: Event, position: int = 0) -> Moment:
        kind = event["event"]
        if effect := self._effects.get(kind):
            return effect(state, event)
        if kind == "session_started":
            lasting = replace(state.lasting, session_position=position, **_AFRESH)
            return replace(self.initial, lasting=lasting)
        if "." not in kind:
            return state
        if event.get("lasting"):
            notes = {**state.lasting.notes, kind: event}
            return replace(state, lasting=replace(state.lasting, notes=notes))
        return replace(state, passing_notes={**state.passing_notes, kind: event})

    def _action(self, state: Moment, event: Event) -> Moment:
        name = event.get("name") or event.get("action_text")
        loop = state.loop
        if loop and (loop.interrupted or loop.rejected):
            loop = replace(loop, interrupted=False, rejected=loop.rejected and name != loop.name)

        is_loop = name in self._loops or (loop and name == loop.name)
        if is_loop and (earlier := _uneventful_since(state, name)):
            # However many turns a form takes, stories see it as one action.
            heard, before, story_before = earlier.heard, earlier.before, earlier.story_before
            story_action, story_heard = earlier.story_action, earlier.story_heard
            hiding = earlier.hiding
        else:
            inherits = state.followup or state.latest_action == (loop and loop.name)
            hiding = state.hiding if inherits else bool(event.get("hide_rule_turn"))
            heard, before = state.heard, state
            story_before = state.story_before if hiding else state
            story_action = state.story_action if hiding else name
            story_heard = (story_before or state).story_heard
        return replace(
            state,
            index=state.index + 1,
            latest_action=name,
            followup=None,
            heard=heard,
            spoke=False,
            loop=loop,
            detour=False,
            before=before,
            story_before=story_before,
            story_action=story_action,
            story_heard=story_heard,
            hiding=hiding,
        )

    def _user(self, state: Moment, event: Event) -> Moment:
        parsed = event.get("parse_data") or {}
        if "intent" not in parsed or "entities" not in parsed or "text" not in parsed:
            parsed = {"intent": {}, "entities": [], "text": event.get("text"), **parsed}
        intent = parsed["intent"].get("name")
        entities = entity_features(self.domain, intent, parsed["entities"])
        heard = Heard(intent, entities, event.get("text"), state.index, parsed)
        past = state.lasting
        lasting = replace(
            past,
            heard_at=event.get("timestamp"),
            input_channel=event.get("input_channel") or past.input_channel,
            recent_intents=(intent, *past.recent_intents[:2]),
            displaced={},
            reminders=reminders.after(past.reminders, event),
        )
        return replace(
            state,
            message=heard,
            heard=heard,
            story_heard=heard if state.latest_action == LISTEN else state.story_heard,
            spoke=True,
            followup=None,
            lasting=lasting,
        )

    def _slot(self, state: Moment, event: Event) -> Moment:
        name, value = event["name"], event.get("value")
        slot = self.domain.slots.get(name)
        if slot is None:
            return state
        if slot.type == "list" and value and not isinstance(value, list):
            value = [value]
        features, set_at = state.features, state.set_at
        if slot.influence_conversation:
            features = frozenset(pair for pair in features if pair[0] != name)
            if (feature := slot_feature(slot, value)) is not None:
                features |= {(name, feature)}
            set_at = {**set_at, name: state.index}
        displaced = state.lasting.displaced
        if name not in displaced:
            displaced = {**displaced, name: state.slot(name)}
        return replace(
            state,
            filled={**state.filled, name: value},
            carried={**state.carried, name: value},
            features=features,
            set_at=set_at,
            lasting=replace(state.lasting, displaced=displaced),
        )

    def _reset_slots(self, state: Moment, event: Event) -> Moment:
        return replace(state, filled={}, features=self.initial.features, set_at={})

    def _active_loop(self, state: Moment, event: Event) -> Moment:
        if name := event.get("name"):
            return replace(state, loop=Loop(name, state.latest_message), loop_at=state.index)
        return replace(state, loop=None, loop_at=state.index, detour=True)

    def _rejection(self, state: Moment, event: Event) -> Moment:
        name = event.get("name")
        if name == state.followup:
            state = replace(state, followup=None)
        if state.loop and name == state.loop.name:
            return replace(state, loop=replace(state.loop, rejected=True), detour=True)
        return state

    def _interruption(self, state: Moment, event: Event) -> Moment:
        if state.loop is None:
            return state
        interrupted = bool(event.get("is_interrupted"))
        return replace(state, loop=replace(state.loop, interrupted=interrupted))

    def _reminders(self, state: Moment, event: Event) -> Moment:
        pending = reminders.after(state.lasting.reminders, event)
        return replace(state, lasting=replace(state.lasting, reminders=pending))

    def _restart(self, state: Moment, event: Event) -> Moment:
        lasting = replace(state.lasting, reminders={}, **_AFRESH)
        return replace(self.initial, followup=SESSION_START, lasting=lasting)

    def _rewind(self, state: Moment, event: Event) -> Moment:
        lasting = replace(state.lasting, recent_intents=(None, *state.lasting.recent_intents[:2]))
        moment: Moment | None = state
        while moment and not moment.spoke:
            moment = _whole(moment.before)
        return self._return_to(moment.before if moment else None, lasting)

    def _return_to(self, moment: Moment | None, lasting: Lasting) -> Moment:
        moment = _whole(moment) or self.initial
        return replace(moment, message=moment.heard, lasting=lasting)


_AFRESH: dict[str, Any] = {"heard_at": None, "recent_intents": (), "displaced": {}}


def _whole(moment: Moment | None) -> Moment | None:
    if moment and moment.sealed:
        raise ReplayNeeded
    return moment


def _uneventful_since(state: Moment, loop: str | None) -> Moment | None:
    """The state after the loop last ran, unless something else has answered the user since."""
    moment: Moment | None = state
    while moment and not moment.detour and (moment is state or not moment.spoke):
        if moment.latest_action == loop:
            return moment
        moment = _whole(moment.before)
    return None
