"""The events that a new conversation starts from, when a chat cannot go on in a stored one."""

from difflib import SequenceMatcher
from typing import Any

from bothost import Bot, Turn, events
from bothost.events import Event
from bothost.services.chat import USAGE
from bothost.store import Match
from bothost_channels.openai_wire import SPEAKERS, ChatMessage

ADOPTED_MESSAGES = 100


async def shared_log(bot: Bot, places: list[Match]) -> list[Event]:
    """The log up to one place, or what the logs up to two have in common.

    What two separate conversations both came to is no secret of either.
    """
    log, *others = [(await bot.store.events(p.conversation_id))[: p.version] for p in places]
    for other in others:
        blocks = SequenceMatcher(None, _outline(log), _outline(other), False).get_matching_blocks()
        pairs = [(log[b.a + n], other[b.b + n]) for b in blocks for n in range(b.size)]
        # Users' messages and actions differ only in ids and confidences.
        log = [
            a if a["event"] in ("user", "action") else _common(a, b) | {"timestamp": a["timestamp"]}
            for a, b in pairs
        ]
    free = {"input_tokens": 0, "output_tokens": 0}  # the original has counted them
    return [{**event, **free} if event["event"] == USAGE else event for event in log]


async def adopt(turn: Turn, earlier: list[ChatMessage]) -> None:
    """Open a new conversation with a client's earlier messages. Nothing acts on them."""
    said = [
        events.user(message.text, {}) if message.role == "user" else events.bot(message.text)
        for message in earlier[-ADOPTED_MESSAGES:]
        if message.role in SPEAKERS
    ]
    # Nothing shows which of them answered a question for a secret slot.
    if not said or turn.secrets.slots:
        return
    await turn.model.tracker.open(turn)
    await turn.record(*said)
    if any(event["event"] == "user" for event in said):
        # Prompts still show them, while rules and stories do not see them.
        await turn.record(events.rewind(), events.action(events.LISTEN))


def _outline(log: list[Event]) -> list[str]:
    return [repr((e["event"], e.get("name"), e.get("text"), _entity_values(e))) for e in log]


def _entity_values(event: Event) -> list[object]:
    return [entity.get("value") for entity in (event.get("parse_data") or {}).get("entities") or ()]


def _common(a: Any, b: Any) -> Any:
    if isinstance(a, dict) and isinstance(b, dict):
        return {key: _common(value, b[key]) for key, value in a.items() if key in b}
    if isinstance(a, list) and isinstance(b, list):
        return list(map(_common, a, b)) if len(a) == len(b) else []
    return a if a == b else None
