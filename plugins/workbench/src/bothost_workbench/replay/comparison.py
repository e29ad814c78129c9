"""What differs between a recorded turn and the same turn today, causes before effects."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any

from msgspec import Struct

from bothost import Reply, Turn
from bothost.dialogue import State
from bothost.events import LISTEN, REPLY_PARTS, Event
from bothost.jsonio import JsonObject
from bothost.stack import FLOW
from bothost_core_dst.names import SESSION_METADATA_SLOT
from bothost_core_dst.responses import fill
from bothost_workbench.history.recording import FAILURE, Exchange, notable_actions, written_text
from bothost_workbench.results import spell
from bothost_workbench.testing.expectations import describe, equal
from bothost_workbench.testing.parses import entity_label

Reasons = Mapping[tuple[str, str], str]
"""By policy and action."""


class Difference(Struct):
    what: str
    """intent, entities, commands, actions, slots or replies"""
    cause: str
    """The same for all turns that differ in the same way. It holds no user's text."""
    recorded: Any
    now: Any
    recorded_by: str = ""
    now_by: str = ""
    """Of an action: the policy that chose it, with its rule, story or other reason."""


def parse_differences(recorded: JsonObject, now: JsonObject) -> Iterator[Difference]:
    was, is_now = (parsed["intent"].get("name") for parsed in (recorded, now))
    if was != is_now:
        yield Difference("intent", f"intent {was or 'none'} → {is_now or 'none'}", was, is_now)
    before, after = _entities(recorded), _entities(now)
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name, {}), after.get(name, {})
        if old.keys() != new.keys():
            change = "is missed" if not new else "is new" if not old else "has another value"
            yield Difference(
                "entities", f"entity {name} {change}", [*old.values()], [*new.values()]
            )


def command_differences(recorded: Exchange, now: Exchange) -> Iterator[Difference]:
    def named(exchange: Exchange) -> str:
        names = (
            f"{c['command']} {c.get('flow') or c.get('name', '')}" for c in exchange.commands or ()
        )
        return ", ".join(sorted(map(str.strip, names))) or "none"

    if recorded.commands is not None and (was := named(recorded)) != (is_now := named(now)):
        yield Difference("commands", f"commands {was} → {is_now}", recorded.commands, now.commands)


def action_differences(
    exchange: Exchange, turn: Turn, reasons: Reasons, pending: str | None = None
) -> Iterator[Difference]:
    """`pending` is what the bot was about to do when the recording had no answer."""
    before, after = _actions(exchange.events), _actions(turn.new_events)
    after += [pending] if pending else []
    for position, (old, new) in enumerate(zip_longest(before, after, fillvalue="nothing")):
        if old != new:
            was_by = _chooser(exchange.events, position, {})
            is_by = _chooser(turn.new_events, position, reasons)
            if new == pending:  # it has no event, since it did not run
                is_by = next((f"{p}: {why}" for (p, a), why in reasons.items() if a == new), "")
            yield Difference("actions", f"action {old} → {new}", before, after, was_by, is_by)
            return
    if pending:
        yield Difference("actions", f"action {pending} has no recorded result", before, after)


def slot_differences(recorded: State, now: State) -> Iterator[Difference]:
    before, after = recorded.slots, now.slots
    for name, value in before.items():
        new = after[name]
        if not (value is new or equal(value, new) or name == SESSION_METADATA_SLOT):
            change = "is empty" if new is None else "is set" if value is None else "differs"
            yield Difference("slots", f"slot {name} {change}", value, new)
    if recorded.active_loop != now.active_loop:
        cause = f"active form {recorded.active_loop or 'none'} → {now.active_loop or 'none'}"
        yield Difference("slots", cause, recorded.active_loop, now.active_loop)
    old, new = ([f.data["flow"] for f in s.stack if f.kind == FLOW] for s in (recorded, now))
    if old != new:
        cause = f"open flows {', '.join(old) or 'none'} → {', '.join(new) or 'none'}"
        yield Difference("slots", cause, old, new)


async def reply_differences(exchange: Exchange, start: Turn, turn: Turn) -> list[Difference]:
    """`start` is the turn before anything happened in it."""
    before = [event for event in exchange.events if event["event"] == "bot"]
    after = [n for n, event in enumerate(turn.new_events) if event["event"] == "bot"]
    found = []
    for old, position in zip_longest(before, after):
        new = None if position is None else turn.new_events[position]
        if old and new and equal(_content(old), _content(new)):
            continue
        was, name = _response(old), _response(new)
        if old and new and was == name:
            slots = (await start.fork(*turn.new_events[:position])).state.slots
            variations = turn.model.context.domain.responses.get(name, [])
            if _are_alternatives(_content(old), _content(new), variations, dict(slots)):
                continue
        cause = f"reply {name} has other content" if was == name else f"reply {was} → {name}"
        before_text, text = (event and describe(Reply.of(event)) for event in (old, new))
        found.append(Difference("replies", cause, before_text, text))
    return found


def _are_alternatives(
    old: JsonObject, new: JsonObject, variations: list[JsonObject], slots: JsonObject
) -> bool:
    """Whether chance alone decides between them: they have the same condition and channel."""

    def conditions_of(content: JsonObject) -> list[object]:
        return [
            (variation.get("condition"), variation.get("channel"))
            for variation in variations
            if equal(_parts(fill(variation, slots)), content)
        ]

    if not (current := conditions_of(new)):  # it was filled from more than the slots
        return len(variations) > 1
    return any(condition in current for condition in conditions_of(old))


def _content(event: Event) -> JsonObject:
    return _parts({**(event.get("data") or {}), "text": written_text(event)})


def _parts(message: JsonObject) -> JsonObject:
    parts = {key: message[key] for key in REPLY_PARTS if message.get(key)}
    if "image" in parts and parts.get("attachment") == parts["image"]:
        del parts["attachment"]  # Rasa logs an image twice
    return {**parts, "text": str(message.get("text") or "").strip()}


def _response(event: Event | None) -> str:
    return str((event.get("metadata") or {}).get("utter_action") or "text") if event else "nothing"


def _actions(events: list[Event]) -> list[str]:
    failed = [f"({event['name']} fails)" for event in events if event["event"] == FAILURE]
    return notable_actions(events) + failed


def _chooser(events: list[Event], position: int, reasons: Reasons) -> str:
    """Of the notable action at a position. After the last, it is who chose to listen."""
    actions = [event for event in events if event["event"] == "action"]
    notable = [event for event in actions if notable_actions([event])]
    listening = [event for event in actions[-1:] if event.get("name") == LISTEN]
    event = next(iter([*notable[position:], *listening]), {})
    policy = event.get("policy") or ""
    return ": ".join(filter(None, [policy, reasons.get((policy, event.get("name") or ""))]))


def _entities(parsed: JsonObject) -> dict[str, JsonObject]:
    """Two extractors may find one entity, and that is no difference."""
    found: dict[str, JsonObject] = {}
    for entity in parsed["entities"]:
        value = entity.get("value")
        found.setdefault(entity_label(entity), {})[spell(value)] = value
    return found
