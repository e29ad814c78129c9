"""A turn as the inspector shows it, from its events and, if it was watched, its traces."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from bothost.events import REPLY_PARTS, Event
from bothost.jsonio import JsonObject
from bothost.services.chat import USAGE
from bothost.stack import FLOW, Frame
from bothost.turn import Model, fold
from bothost_core_dst.names import (
    DEFAULT_FALLBACK,
    NLU_FALLBACK,
    REQUESTED_SLOT,
    TWO_STAGE_FALLBACK,
)
from bothost_workbench.history.recording import FAILURE, REJECTED, Exchange, Step, exchanges
from bothost_workbench.testing.expectations import equal
from bothost_workbench.testing.parses import selected_response

RANKED = 5


def stored_cards(log: list[Event], model: Model) -> list[JsonObject]:
    starts = [exchange.start for exchange in exchanges(log)]
    bounds = [0, *starts[1:], len(log)] if starts else []
    return turn_cards([(log[start:end], []) for start, end in pairwise(bounds)], model)


def turn_cards(
    turns: Iterable[tuple[list[Event], Sequence[JsonObject]]], model: Model
) -> list[JsonObject]:
    """For each turn of a conversation, given its events and its traces."""
    state, position, shown = model.tracker.initial(), 0, []
    for events, traces in turns:
        state = fold(model.tracker, state, events, position)
        position += len(events)
        shown.append({**_card(events, traces), "stack": list(map(describe_frame, state.stack))})
    return shown


def describe_frame(frame: Frame) -> JsonObject:
    name = frame.data.get("flow") if frame.kind == FLOW else frame.name
    return {"kind": frame.kind, "name": name, "step": frame.data.get("step")}


def _card(events: list[Event], traces: Sequence[JsonObject]) -> JsonObject:
    """`traces` has one for the message, and one for each step after it."""
    exchange = next(iter(exchanges(events)), Exchange(0, [{"event": "user"}, *events]))
    steps = exchange.steps()
    shown = [_step(step, steps[0] if n == 1 else None) for n, step in enumerate(steps)]
    for step, trace in zip(shown, traces, strict=False):
        known = {verdict["slot"] for verdict in trace.get("verdicts", [])}
        others = [verdict for verdict in step["verdicts"] if verdict["slot"] not in known]
        step.update(trace, verdicts=[*trace.get("verdicts", []), *others])
    usage = [event for event in events if event["event"] == USAGE]
    return {
        "text": exchange.message.get("text") or "",
        **understanding(exchange.parsed),
        "replies": [_reply(event) for event in events if event["event"] == "bot"],
        "commands": exchange.commands or [],
        "steps": shown,
        "tokens": [
            sum(e.get(key) or 0 for e in usage) for key in ("input_tokens", "output_tokens")
        ],
        "flags": sorted(flags(events)),
    }


def understanding(parsed: JsonObject) -> JsonObject:
    intent = parsed["intent"].get("name")
    ranking = parsed.get("intent_ranking") or ([parsed["intent"]] if intent else [])
    selected = selected_response(parsed, intent).get("intent_response_key") or ""
    return {
        "intent": selected if selected.startswith(f"{intent}/") else intent,
        "ranking": [
            {"name": entry.get("name"), "confidence": float(entry.get("confidence") or 0)}
            for entry in ranking[:RANKED]
        ],
        "entities": parsed["entities"],
    }


def flags(log: list[Event]) -> set[str]:
    return {
        flag for flag, test in [("error", _failed), ("fallback", _fell_back)] if any(map(test, log))
    }


def verdicts(candidates: Sequence[Event], results: Sequence[Event]) -> list[JsonObject]:
    """What became of each slot value that was put to a check."""
    given, kept = _slot_values(candidates), _slot_values(results)
    given |= {event["name"]: event["given"] for event in candidates if "given" in event}
    return [
        {"slot": name, "given": value, "kept": kept[name], "outcome": _outcome(value, kept[name])}
        for name, value in given.items()
        if name in kept and value is not None
    ]


def _outcome(given: object, kept: object) -> str:
    return "refused" if kept is None else "accepted" if equal(given, kept) else "changed"


def _failed(event: Event) -> bool:
    about = event["event"] == "bot" and (event.get("metadata") or {}).get("workflow")
    return event["event"] == FAILURE or (isinstance(about, dict) and bool(about.get("failed")))


def _fell_back(event: Event) -> bool:
    if event["event"] == "user":
        return bool(Exchange(0, [event]).parsed["intent"].get("name") == NLU_FALLBACK)
    return event["event"] == "action" and event.get("name") in (
        DEFAULT_FALLBACK,
        TWO_STAGE_FALLBACK,
    )


def _slot_values(events: Sequence[Event]) -> JsonObject:
    return {event["name"]: event.get("value") for event in events if event["event"] == "slot"}


def _step(step: Step, message: Step | None) -> JsonObject:
    """`message` is given for the step that follows it, which may be a form that checks it."""
    head, results = step.head, step.results
    is_form = REQUESTED_SLOT in _slot_values(results)
    return {
        "action": step.name,
        "policy": step.policy,
        "confidence": head.get("confidence"),
        "status": {REJECTED: "rejected", FAILURE: "failed"}.get(head["event"], "ran"),
        "slots": [{"name": name, "value": value} for name, value in _slot_values(results).items()],
        "verdicts": verdicts(message.results, results) if message and is_form else [],
        "loops": [event.get("name") for event in results if event["event"] == "active_loop"],
        "thoughts": [e["thought"] for e in results if "." in e["event"] and e.get("thought")],
    }


def _reply(event: Event) -> JsonObject:
    data = event.get("data") or {}
    return {"text": event.get("text"), **{key: data[key] for key in REPLY_PARTS if data.get(key)}}
