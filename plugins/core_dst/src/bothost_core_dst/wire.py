"""A conversation and a domain in the JSON that Rasa's clients and action servers know."""

from typing import Any

import msgspec

from bothost import BotError, Turn, sign_in, stack
from bothost.domain import Slot
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.parts import Blueprint
from bothost_core_dst import reminders
from bothost_core_dst.names import (
    BUILT_IN_INTENTS,
    REQUESTED_SLOT,
    SESSION_METADATA_SLOT,
)
from bothost_core_dst.state import DialogueState

RASA_VERSION = "3.6.21"
"""The version whose protocol is spoken. `rasa_sdk` compares it with its own."""


async def tracker_json(
    turn: Turn, state: DialogueState, include_events: str, limit: int | None
) -> JsonObject:
    length = turn.version + len(turn.new_events)
    since = {"SESSION": state.persistent.session_position, "NONE": length - 1}.get(
        include_events, 0
    )
    log = await turn.events(max(0, since, length - (limit or length)))
    latest_event_time = log[-1].get("timestamp") if log else None
    if include_events == "AFTER_RESTART":
        restarts = (n for n, event in enumerate(log, 1) if event["event"] == "restart")
        log = log[max(restarts, default=0) :]
    elif include_events == "APPLIED":
        log = applied_events(log)
    frame = state.loop
    loop = frame and {
        "name": frame.name,
        "is_interrupted": frame.interrupted,
        "rejected": frame.rejected,
        "trigger_message": frame.data.get("trigger_message", {}),
    }
    return {
        "sender_id": turn.conversation_id,
        "slots": state.slots,
        "latest_message": state.latest_message,
        "latest_event_time": latest_event_time,
        "followup_action": state.followup,
        "paused": state.paused,
        "events": None if include_events == "NONE" else log,
        "latest_input_channel": state.persistent.input_channel,
        "active_loop": loop or {},
        **({"stack": flows} if (flows := _flow_frames(state)) else {}),
        "latest_action": {"action_name": state.latest_action} if state.latest_action else {},
        "latest_action_name": state.latest_action,
    }


def _flow_frames(state: DialogueState) -> list[JsonObject]:
    return [
        {
            **frame.data["context"],
            "type": "flow",
            "flow_id": frame.data["flow"],
            "step_id": frame.data["step"],
            "frame_type": "call" if frame.data["called"] else "regular",
        }
        for frame in state.stack
        if frame.kind == stack.FLOW
    ]


def domain_json(blueprint: Blueprint, session_config: JsonObject) -> JsonObject:
    domain = blueprint.domain

    def listed(things: dict[str, Any]) -> list[Any]:
        described = {name: _non_defaults(thing) for name, thing in things.items()}
        return [{name: details} if details else name for name, details in described.items()]

    added_slots = (REQUESTED_SLOT, SESSION_METADATA_SLOT)
    return {
        "version": "3.1",
        "intents": listed(
            {n: i for n, i in sorted(domain.intents.items()) if n not in BUILT_IN_INTENTS}
        ),
        "entities": listed(domain.entities),
        "slots": {n: _slot_json(s) for n, s in domain.slots.items() if n not in added_slots},
        "forms": {
            name: {"required_slots": form.required_slots, **_non_defaults(form)}
            for name, form in domain.forms.items()
        },
        "actions": [n for n, a in blueprint.actions.items() if a.type in ("custom", "function")],
        "responses": domain.responses,
        "session_config": session_config,
    }


class _Named(msgspec.Struct):
    name: str


class _MaybeNamed(msgspec.Struct):
    name: str | None = None


class _Entity(msgspec.Struct):
    entity: str
    role: str | None = None
    group: str | None = None


class _ParseData(msgspec.Struct):
    intent: _MaybeNamed
    entities: list[_Entity]


class _User(msgspec.Struct):
    text: str | None
    parse_data: _ParseData
    input_channel: str | None = None
    metadata: JsonObject | None = None


class _Parts(msgspec.Struct):
    buttons: list[JsonObject] | None = None
    quick_replies: list[JsonObject] | None = None
    elements: list[JsonObject] | None = None


class _Bot(msgspec.Struct):
    text: str | None = None
    data: _Parts | None = None
    metadata: JsonObject | None = None


class _Reminder(msgspec.Struct):
    intent: str
    date_time: str
    entities: list[_Entity] | JsonObject | None = None


class _Update(_Named):
    data: JsonObject
    suspended: bool = False


class _Push(_Named):
    kind: str
    data: JsonObject


class _SignedIn(msgspec.Struct):
    claims: JsonObject


_SHAPES: dict[str, Any] = {
    sign_in.EVENT: _SignedIn,
    stack.PUSH: _Push,
    stack.UPDATE: _Update,
    stack.POP: _Named,
    "user": _User,
    "bot": _Bot,
    "reminder": _Reminder,
    **dict.fromkeys(["slot", "followup"], _Named),
    **dict.fromkeys(["action", "active_loop", "action_execution_rejected"], _MaybeNamed),
    **dict.fromkeys(["user_featurization", "entities", "export", "agent", "cancel_reminder"], Any),
    **dict.fromkeys(["reset_slots", "restart", "session_started", "rewind", "undo"], Any),
    **dict.fromkeys(["pause", "resume", "loop_interrupted"], Any),
}


def accept_event(event: Any) -> Event:
    """Check an event that came from outside, so that no bad one enters a log."""
    kind = event.get("event") if isinstance(event, dict) else None
    if not isinstance(kind, str) or (kind not in _SHAPES and "." not in kind):
        raise BotError(f"There is no event of type {kind!r}.")
    event = {**event, "timestamp": None}
    try:
        if kind == "user":
            given = {k: v for k, v in (event.get("parse_data") or {}).items() if v is not None}
            text = event.setdefault("text", None)
            event["parse_data"] = {"intent": {}, "entities": [], "text": text, **given}
        msgspec.convert(event, _SHAPES.get(kind, Any))
        return reminders.complete(event) if kind == "reminder" else event
    except (ValueError, AttributeError) as error:
        raise BotError(f"The '{kind}' event is malformed: {error}") from error


def accept_dated_event(event: Any) -> Event:
    """The same for an event that keeps its own time, as those of an imported history do."""
    accepted, timestamp = accept_event(event), event.get("timestamp")
    if timestamp is not None and not (type(timestamp) in (int, float) and 0 <= timestamp < 1e11):
        raise BotError(f"The timestamp of the '{event['event']}' event should be in Unix seconds.")
    return {**accepted, "timestamp": timestamp}


def applied_events(log: list[Event]) -> list[Event]:
    applied: list[Event] = []
    taken_back = {"undo": ["action"], "rewind": ["user", "action"]}
    for event in log:
        if event["event"] in ("restart", "session_started"):
            applied.clear()
        elif event["event"] not in taken_back:
            applied.append(event)
        for kind in taken_back.get(event["event"], []):
            while applied and applied.pop()["event"] != kind:
                pass
    return applied


def _non_defaults(thing: Any) -> JsonObject:
    plain = type(thing)()
    fields = msgspec.structs.asdict(thing)
    return {name: value for name, value in fields.items() if value != getattr(plain, name)}


def _slot_json(slot: Slot) -> JsonObject:
    always = {"type": slot.type, "influence_conversation": slot.influence_conversation}
    return {**always, "mappings": slot.mappings, **_non_defaults(slot)}
