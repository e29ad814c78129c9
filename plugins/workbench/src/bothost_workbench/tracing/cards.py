"""A turn as the inspector shows it, from its events and, if it was watched, its traces."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise

from bothost.dialogue import State
from bothost.events import LISTEN, REPLY_PARTS, Event
from bothost.jsonio import JsonObject
from bothost.services.chat import USAGE
from bothost.stack import FLOW, Frame
from bothost.turn import Model
from bothost_console.turns import flags_of, split_turns
from bothost_core_dst.names import NLU_FALLBACK, REQUESTED_SLOT
from bothost_workbench.history.recording import (
    EXECUTER_RESULT,
    FAILURE,
    REJECTED,
    Exchange,
    Step,
    ends_taken_back,
    exchanges,
)
from bothost_workbench.testing.expectations import equal
from bothost_workbench.testing.parses import ranked_responses

RANKED = 5


def stored_turns(log: list[Event]) -> list[list[Event]]:
    starts = [exchange.start for exchange in exchanges(log)]
    bounds = [0, *starts[1:], len(log)] if starts else []
    return [log[start:end] for start, end in pairwise(bounds)]


def stored_cards(log: list[Event], model: Model) -> list[JsonObject]:
    return turn_cards([(events, []) for events in stored_turns(log)], model)


def turn_cards(
    turns: Iterable[tuple[list[Event], Sequence[JsonObject]]], model: Model
) -> list[JsonObject]:
    """For each turn of a conversation, given its events and its traces."""
    state, position, shown = model.tracker.initial(), 0, []
    for events, traces in turns:
        states = [state]
        for number, event in enumerate(events, position):
            states.append(model.tracker.advance(states[-1], event, number))
        state, position = states[-1], position + len(events)
        card = {**_card(events, states, traces), "flags": flags(events, model)}
        shown.append({**card, "stack": list(map(describe_frame, state.stack))})
    return shown


def describe_frame(frame: Frame) -> JsonObject:
    name = frame.data.get("flow") if frame.kind == FLOW else frame.name
    return {"kind": frame.kind, "name": name, "step": frame.data.get("step")}


def _card(events: list[Event], states: list[State], traces: Sequence[JsonObject]) -> JsonObject:
    """`states` lie between the events. `traces` has one for the message, and one for each step."""
    exchange = next(iter(exchanges(events)), Exchange(0, [{"event": "user"}, *events]))
    steps = exchange.steps()
    before = {id(event): state for event, state in zip(events, states, strict=False)}
    bounds = [*(before.get(id(step.head), states[0]) for step in steps), states[-1]]
    shown = [
        {**_step(step, previous), "slots": _slot_changes(step, *between)}
        for step, previous, between in zip(steps, [None, *steps], pairwise(bounds), strict=False)
    ]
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
    }


def understanding(parsed: JsonObject) -> JsonObject:
    """`guesses` are the labels that it could have: a retrieval intent stands for its responses."""
    intent = parsed["intent"].get("name")
    ranking = [
        {
            "name": entry.get("name"),
            "confidence": float(entry.get("confidence") or 0),
            "responses": ranked_responses(parsed, entry.get("name"))[:RANKED],
        }
        for entry in (parsed.get("intent_ranking") or [parsed["intent"]] * bool(intent))[:RANKED]
    ]
    guesses = [
        {"name": part["name"], "confidence": entry["confidence"] * part["confidence"]}
        for entry in ranking
        if entry["name"] != NLU_FALLBACK
        for part in entry["responses"] or [{"name": entry["name"], "confidence": 1}]
    ]
    return {
        "intent": next((response["name"] for response in ranked_responses(parsed, intent)), intent),
        "ranking": ranking,
        "guesses": sorted(guesses, key=lambda guess: -guess["confidence"])[:RANKED],
        "entities": parsed["entities"],
    }


def flags(events: list[Event], model: Model) -> list[str]:
    """Of one turn, as the console sees it."""
    found = (flags_of(part, model.context) for _, part in split_turns(events, 0))
    return sorted({"error", "fallback"}.intersection(chain.from_iterable(found)))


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


def _slot_values(events: Sequence[Event]) -> JsonObject:
    return {event["name"]: event.get("value") for event in events if event["event"] == "slot"}


def _slot_changes(step: Step, before: State, after: State) -> list[JsonObject]:
    """Also those that have no slot event, as when a message is taken back or a flow ends."""
    given = _slot_values(step.results)
    changed = {n: value for n, value in after.slots.items() if not equal(value, before.slots[n])}
    changes = []
    for name, value in (given | changed).items():
        is_given = name in given and equal(given[name], value)
        if value is not None:
            changes.append({"name": name, "value": value, "how": "set" if is_given else "restored"})
        elif name in changed:
            changes.append({"name": name, "value": None, "how": "cleared"})
    return changes


def _step(step: Step, previous: Step | None) -> JsonObject:
    head, results = step.head, step.results
    earlier = previous.results if previous else []
    is_first = previous is not None and previous.head["event"] == "user"
    checks_message = is_first and REQUESTED_SLOT in _slot_values(results)
    waits_again = step.name == LISTEN and ends_taken_back(earlier)
    return {
        "action": step.name,
        "policy": None if waits_again else step.policy,
        "confidence": head.get("confidence"),
        "status": {REJECTED: "rejected", FAILURE: "failed"}.get(head["event"], "ran"),
        "verdicts": verdicts(earlier, results) if checks_message else [],
        "results": [event for event in results if event["event"] == EXECUTER_RESULT],
        "loops": [event.get("name") for event in results if event["event"] == "active_loop"],
        "thoughts": [e["thought"] for e in results if "." in e["event"] and e.get("thought")],
    }


def _reply(event: Event) -> JsonObject:
    data = event.get("data") or {}
    return {"text": event.get("text"), **{key: data[key] for key in REPLY_PARTS if data.get(key)}}
