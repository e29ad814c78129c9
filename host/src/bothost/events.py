"""The vocabulary of a conversation's log.

An event is a JSON object whose `event` key names its type, as on Rasa's wire. A plugin keeps its
state in events named `<plugin>.<what>`. Events are never changed once they are recorded.
"""

from typing import Any

from bothost.jsonio import JsonObject

Event = JsonObject

LISTEN = "action_listen"
REPLY_PARTS = ("elements", "quick_replies", "buttons", "attachment", "image", "custom")


def user(text: str | None, parse_data: JsonObject, **fields: Any) -> Event:
    return {"event": "user", "text": text, "parse_data": parse_data, **fields}


def bot(text: str | None = None, **parts: Any) -> Event:
    """A message to the user. Keywords other than `REPLY_PARTS` become its metadata."""
    data = {name: parts.pop(name, None) for name in REPLY_PARTS}
    return {"event": "bot", "text": text, "data": data, "metadata": parts}


def action(
    name: str, policy: str | None = None, confidence: float | None = None, hidden: bool = False
) -> Event:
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


def slot(name: str, value: Any) -> Event:
    return {"event": "slot", "name": name, "value": value}


def active_loop(name: str | None) -> Event:
    return {"event": "active_loop", "name": name}


def followup(name: str) -> Event:
    """Force the next action."""
    return {"event": "followup", "name": name}


def rewind() -> Event:
    """Take back the last message, all that followed it, and the listen before it."""
    return {"event": "rewind"}
