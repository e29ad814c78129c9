"""The vocabulary of a conversation's log.

An event is a JSON object whose `event` key names its type, as on Rasa's wire. A plugin keeps its
state in events named `<plugin>.<what>`. Events are never changed once they are recorded.
"""

from collections.abc import Mapping
from typing import Any, Literal, NotRequired, TypedDict, TypeGuard

from bothost.jsonio import JsonObject

Event = Mapping[str, Any]
"""Of any type. `is_user` and its like narrow one, so that a type checker knows its keys."""

LISTEN = "action_listen"
RATING = "bothost.rating"
REPLY_PARTS = ("elements", "quick_replies", "buttons", "attachment", "image", "custom")


class _Recorded(TypedDict, total=False):
    timestamp: float


class UserEvent(_Recorded):
    event: Literal["user"]
    text: str | None
    parse_data: JsonObject
    input_channel: NotRequired[str | None]
    message_id: NotRequired[str | None]
    metadata: NotRequired[JsonObject | None]


class BotEvent(_Recorded):
    event: Literal["bot"]
    text: str | None
    data: JsonObject
    metadata: JsonObject


class ActionEvent(_Recorded):
    event: Literal["action"]
    name: str
    policy: str | None
    confidence: float | None
    action_text: str | None
    hide_rule_turn: bool


class SlotEvent(_Recorded):
    event: Literal["slot"]
    name: str
    value: Any


def is_user(event: Event) -> TypeGuard[UserEvent]:
    return bool(event["event"] == "user")


def is_bot(event: Event) -> TypeGuard[BotEvent]:
    return bool(event["event"] == "bot")


def is_action(event: Event) -> TypeGuard[ActionEvent]:
    return bool(event["event"] == "action")


def is_slot(event: Event) -> TypeGuard[SlotEvent]:
    return bool(event["event"] == "slot")


def user(text: str | None, parse_data: JsonObject, **fields: Any) -> Event:
    return {"event": "user", "text": text, "parse_data": parse_data, **fields}


def bot(text: str | None = None, **parts: Any) -> BotEvent:
    """A message to the user. Keywords other than `REPLY_PARTS` become its metadata."""
    data = {name: parts.pop(name, None) for name in REPLY_PARTS}
    return {"event": "bot", "text": text, "data": data, "metadata": parts}


def action(
    name: str, policy: str | None = None, confidence: float | None = None, hidden: bool = False
) -> ActionEvent:
    return {
        "event": "action",
        "name": name,
        "policy": policy,
        "confidence": confidence,
        "action_text": None,
        "hide_rule_turn": hidden,
    }


def rejection(name: str, policy: str | None = None, confidence: float | None = None) -> Event:
    return {
        "event": "action_execution_rejected",
        "name": name,
        "policy": policy,
        "confidence": confidence,
    }


def slot(name: str, value: Any) -> SlotEvent:
    return {"event": "slot", "name": name, "value": value}


def active_loop(name: str | None) -> Event:
    return {"event": "active_loop", "name": name}


def followup(name: str) -> Event:
    """Force the next action."""
    return {"event": "followup", "name": name}


def rating(position: int, value: str | None, previous: str | None) -> Event:
    """The user now rates the reply at this position of the log `up`, `down`, or not at all."""
    return {"event": RATING, "position": position, "value": value, "previous": previous}


def rewind() -> Event:
    """Take back the last message, all that followed it, and the listen before it."""
    return {"event": "rewind"}
