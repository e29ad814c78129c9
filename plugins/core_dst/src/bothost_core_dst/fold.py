"""What each event does to a conversation's state."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from bothost.dialogue import ReplayNeeded
from bothost.domain import Domain
from bothost.events import LISTEN, Event
from bothost.stack import CONFIRMATION, POP, PUSH, UPDATE
from bothost_core_dst import frames, old_events, reminders
from bothost_core_dst.features import entity_features, slot_feature
from bothost_core_dst.names import SESSION_START, TWO_STAGE_FALLBACK
from bothost_core_dst.state import Defaults, DialogueState, Persistent, UserMessage


class Fold:
    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        values = {name: slot.initial_value for name, slot in domain.slots.items()}
        features = ((name, slot_feature(domain.slots[name], v)) for name, v in values.items())
        defaults = Defaults(values, frozenset((name, f) for name, f in features if f is not None))
        self.initial = DialogueState(defaults, defaults.features)
        self._loops = {*domain.forms, TWO_STAGE_FALLBACK}
        self._effects: dict[str, Callable[[DialogueState, Event], DialogueState]] = {
            "action": self._action,
            "user": self._user,
            "slot": self._slot,
            "active_loop": self._active_loop,
            PUSH: lambda state, event: _restacked(state, frames.push(state.stack, event)),
            UPDATE: lambda state, event: _restacked(state, frames.update(state.stack, event)),
            POP: lambda state, event: _restacked(state, frames.pop(state.stack, event)),
            "action_execution_rejected": self._rejection,
            "loop_interrupted": self._interruption,
            "reset_slots": self._reset_slots,
            "restart": self._restart,
            "rewind": self._rewind,
            "undo": lambda state, _: self._return_to(state.before, state.persistent),
            "followup": lambda state, event: replace(state, followup=event["name"]),
            "pause": self._pause,
            "resume": lambda state, _: replace(state, paused=False),
            "reminder": self._reminders,
            "cancel_reminder": self._reminders,
        }

    def advance(self, state: DialogueState, event: Event, position: int = 0) -> DialogueState:
        kind = event["event"]
        if effect := self._effects.get(kind):
            return effect(state, event)
        if kind == "session_started":
            persistent = replace(state.persistent, session_position=position, **_NEW_SESSION)
            return replace(self.initial, persistent=persistent)
        if "." not in kind:
            return state
        if kind.startswith(old_events.PREFIXES):
            for translated in old_events.translate(event, state.stack):
                state = self.advance(state, translated)
            return state
        if event.get("lasting"):
            notes = {**state.persistent.notes, kind: event}
            return replace(state, persistent=replace(state.persistent, notes=notes))
        return replace(state, session_notes={**state.session_notes, kind: event})

    def _action(self, state: DialogueState, event: Event) -> DialogueState:
        name = event.get("name") or event.get("action_text")
        loop = state.active_loop
        is_loop = name in self._loops or (loop and name == loop)
        if is_loop and (earlier := _last_uninterrupted_run(state, name)):
            # However many turns a form takes, stories see it as one action.
            message, before = earlier.visible_message, earlier.before
            story_before, hiding = earlier.story_before, earlier.hiding
            story_action, story_message = earlier.story_action, earlier.story_message
        else:
            inherits = state.followup or state.latest_action == loop
            hiding = state.hiding if inherits else bool(event.get("hide_rule_turn"))
            message, before = state.visible_message, state
            story_before = state.story_before if hiding else state
            story_action = state.story_action if hiding else name
            story_message = (story_before or state).story_message
        return replace(
            state,
            index=state.index + 1,
            latest_action=name,
            followup=None,
            visible_message=message,
            has_new_message=False,
            stack=state.stack and frames.after_action(state.stack, name),
            left_loop=False,
            before=before,
            story_before=story_before,
            story_action=story_action,
            story_message=story_message,
            hiding=hiding,
        )

    def _user(self, state: DialogueState, event: Event) -> DialogueState:
        parsed = event.get("parse_data") or {}
        if "intent" not in parsed or "entities" not in parsed or "text" not in parsed:
            parsed = {"intent": {}, "entities": [], "text": event.get("text"), **parsed}
        intent = parsed["intent"].get("name")
        entities = entity_features(self.domain, intent, parsed["entities"])
        is_external = reminders.is_external(event)
        message = UserMessage(intent, entities, event.get("text"), state.index, parsed, is_external)
        past = state.persistent
        persistent = replace(
            past,
            last_message_at=event.get("timestamp"),
            input_channel=event.get("input_channel") or past.input_channel,
            recent_intents=(intent, *past.recent_intents[:2]),
            previous_slots={},
            given_slots={},
            reminders=reminders.after(past.reminders, event),
        )
        return replace(
            state,
            message=message,
            visible_message=message,
            story_message=message if state.latest_action == LISTEN else state.story_message,
            has_new_message=True,
            followup=None,
            persistent=persistent,
        )

    def _slot(self, state: DialogueState, event: Event) -> DialogueState:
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
        previous, given = state.persistent.previous_slots, state.persistent.given_slots
        if name not in previous:
            previous = {**previous, name: state.slot(name)}
        if "given" in event:
            given = {**given, name: event["given"]}
        elif name in given:
            given = {other: given[other] for other in given if other != name}
        return replace(
            state,
            filled={**state.filled, name: value},
            carried={**state.carried, name: value},
            features=features,
            set_at=set_at,
            persistent=replace(state.persistent, previous_slots=previous, given_slots=given),
        )

    def _reset_slots(self, state: DialogueState, event: Event) -> DialogueState:
        return replace(state, filled={}, features=self.initial.features, set_at={})

    def _active_loop(self, state: DialogueState, event: Event) -> DialogueState:
        name = event.get("name") or None
        stack = frames.activate(state.stack, name, state.latest_message)
        return replace(
            state, stack=stack, loop_at=state.index, left_loop=state.left_loop or not name
        )

    def _rejection(self, state: DialogueState, event: Event) -> DialogueState:
        name = event.get("name")
        if name == state.followup:
            state = replace(state, followup=None)
        if name and name == state.active_loop:
            stack = frames.changed(state.stack, state.loop, rejected=True)
            return replace(state, stack=stack, left_loop=True)
        return state

    def _interruption(self, state: DialogueState, event: Event) -> DialogueState:
        flag = bool(event.get("is_interrupted"))
        return replace(state, stack=frames.changed(state.stack, state.loop, interrupted=flag))

    def _pause(self, state: DialogueState, event: Event) -> DialogueState:
        """A "yes" after the pause may well be meant for the person who took over."""
        return replace(state, paused=True, stack=frames.without(state.stack, CONFIRMATION))

    def _reminders(self, state: DialogueState, event: Event) -> DialogueState:
        pending = reminders.after(state.persistent.reminders, event)
        return replace(state, persistent=replace(state.persistent, reminders=pending))

    def _restart(self, state: DialogueState, event: Event) -> DialogueState:
        persistent = replace(state.persistent, reminders={}, **_NEW_SESSION)
        return replace(self.initial, followup=SESSION_START, persistent=persistent)

    def _rewind(self, state: DialogueState, event: Event) -> DialogueState:
        persistent = replace(
            state.persistent, recent_intents=(None, *state.persistent.recent_intents[:2])
        )
        past: DialogueState | None = state
        while past and not past.has_new_message:
            past = _rewindable(past.before)
        return self._return_to(past.before if past else None, persistent)

    def _return_to(self, past: DialogueState | None, persistent: Persistent) -> DialogueState:
        past = _rewindable(past) or self.initial
        return replace(past, message=past.visible_message, persistent=persistent)


_NEW_SESSION: dict[str, Any] = {
    "last_message_at": None,
    "recent_intents": (),
    "previous_slots": {},
    "given_slots": {},
}


def _restacked(state: DialogueState, stack: frames.Stack) -> DialogueState:
    after = replace(state, stack=stack)
    if after.active_loop == state.active_loop:
        return after
    return replace(after, loop_at=state.index, left_loop=state.left_loop or not after.active_loop)


def _rewindable(past: DialogueState | None) -> DialogueState | None:
    if past and past.history_only:
        raise ReplayNeeded
    return past


def _last_uninterrupted_run(state: DialogueState, loop: str | None) -> DialogueState | None:
    """The state after the loop last ran, unless something else has answered the user since."""
    past: DialogueState | None = state
    while past and not past.left_loop and (past is state or not past.has_new_message):
        if past.latest_action == loop:
            return past
        past = _rewindable(past.before)
    return None
