"""A conversation as an operator sees it, with its secrets masked."""

from collections.abc import Iterator
from urllib.parse import unquote

from bothost import Turn, handoff, sign_in, uploads
from bothost.events import RATING, REPLY_PARTS, Event
from bothost.jsonio import JsonObject
from bothost.masking import HIDDEN
from bothost_console.turns import flags_of, is_visitors, split_turns

PAGE_EVENTS = 1_000


async def describe(turn: Turn, since: int | None) -> JsonObject:
    """With the messages from a position on, or else the latest."""
    if since is None or since > turn.version:
        since = max(0, turn.version - PAGE_EVENTS)
    log = await turn.events(since)
    messages = [
        message
        for position, events in split_turns(log, since)
        for message in _messages(turn, position, events)
    ]
    return {
        "id": turn.conversation_id,
        "channel": turn.channel,
        "since": since,
        "version": turn.version,
        "earlier": max(0, since - PAGE_EVENTS),
        "handoff": handoff.current(turn.state),
        "claims": turn.secrets.hide(sign_in.claims_of(turn.state)),
        "slots": _slots(turn),
        "messages": messages,
        "ratings": {str(e["position"]): e["value"] for e in log if e["event"] == RATING},
    }


def text_of(message: Event) -> str:
    """For a button, its title in place of its payload."""
    label = (message.get("metadata") or {}).get("label")
    return label if label and isinstance(label, str) else message.get("text") or ""


def _slots(turn: Turn) -> JsonObject:
    return {
        name: HIDDEN if name in turn.secrets.slots else turn.secrets.hide(value)
        for name, value in turn.state.slots.items()
        if value is not None
    }


def _messages(turn: Turn, start: int, events: list[Event]) -> Iterator[JsonObject]:
    hide = turn.secrets.hide
    for position, event in enumerate(events, start):
        about = {"position": position, "time": event.get("timestamp")}
        metadata = event.get("metadata") or {}
        if is_visitors(event):
            content = {"text": hide(text_of(event)), "images": _pictures(metadata)}
            flags = flags_of(events, turn.model.context)
            yield {**about, "role": "user", "content": content, "flags": flags}
        elif event["event"] == uploads.EVENT:
            name = hide(unquote(event["address"].partition("/")[2]))
            yield {**about, "role": "user", "content": {"text": name}, "is_file": True}
        elif event["event"] == "bot":
            content = hide(_content(event))
            name = metadata.get("operator")
            role = "notice" if "notice" in metadata else "operator" if name else "bot"
            yield {**about, "role": role, "name": name, "content": content}


def _content(reply: Event) -> JsonObject:
    data = reply.get("data") or {}
    content = {"text": reply.get("text"), **{n: data[n] for n in REPLY_PARTS if data.get(n)}}
    match content:
        case {"custom": {"params": {"inputForm": [*fields]}}}:
            names = (f.get("label") or f.get("key") for f in fields if isinstance(f, dict))
            lines = [content["text"] or "", *(f"{name}: ____" for name in names)]
            content["text"] = "\n".join(lines).strip()
            del content["custom"]
    return content


def _pictures(metadata: JsonObject) -> list[str]:
    """Only those that are in the message: loading an address would tell its owner who looks."""
    images = metadata.get("images")
    listed = images if isinstance(images, list) else []
    return [image for image in listed if str(image).startswith("data:image/")]
