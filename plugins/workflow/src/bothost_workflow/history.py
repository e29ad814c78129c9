"""A chat's history in FastGPT's shape: `{obj: "System" | "Human" | "AI", value: [parts]}`."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from bothost import Turn
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.prompts import recent_events
from bothost_workflow.graph import MODEL_NODES, NO_OPS, Graph, Node
from bothost_workflow.values import UNSET, objects

ANSWERED = "workflow.answered"
"""Marks the last message as the answer to a pause."""
DEFAULT_EXCHANGES = 6
ROLES = {"System": "system", "Human": "user", "AI": "assistant"}
USUAL_EXCHANGES = 10
"""What the variable `histories` holds, unless a node asks for more."""
MAX_EXCHANGES = 100
MAX_TOKENS = 100_000
TURNS_WITH_PAUSES = 5
"""How many messages an exchange is allowed for, if some answered pauses."""
_WITHOUT_HISTORY = NO_OPS | {
    *("workflowStart", "answerNode", "textEditor", "ifElseNode", "variableUpdate", "code"),
    *("httpRequest468", "userSelect", "formInput", "readFiles", "datasetConcatNode"),
    *("loop", "loopStart", "loopEnd", "parallelRun", "loopRun", "loopRunStart", "loopRunBreak"),
}


def item(speaker: str, text: str) -> JsonObject:
    return {"obj": speaker, "value": [{"type": "text", "text": {"content": text}}]}


def exchanges_needed(graphs: Iterable[Graph]) -> int:
    """0 if nothing reads the history, which then need not be loaded."""
    limits = (
        limit
        for graph in graphs
        for node in graph.nodes.values()
        for limit in _history_limits(node)
    )
    return math.ceil(min(max(limits, default=0), MAX_EXCHANGES))


def _history_limits(node: Node) -> Iterator[float]:
    if isinstance(limit := node.literal("history"), int | float):
        yield max(0, limit)
    if isinstance(messages := node.literal("maxContext"), int | float):
        yield max(0, messages / 2)
    is_known = node.type in MODEL_NODES and (limit is UNSET or isinstance(limit, int | float))
    if is_known and limit is UNSET:
        yield DEFAULT_EXCHANGES
    is_named = "histories" in str([given.value for given in node.inputs.values()])
    if is_named or not (is_known or node.type in _WITHOUT_HISTORY):
        yield USUAL_EXCHANGES


async def load(turn: Turn, exchanges: int, is_answer: bool) -> list[JsonObject]:
    """The last exchanges before the run that this turn's message begins, or answers."""
    now: list[Event] = [{"event": ANSWERED}] if is_answer else []
    log = now or await recent_events(turn, exchanges + 1, MAX_TOKENS)
    if any(event["event"] == ANSWERED for event in log):
        log = await recent_events(turn, TURNS_WITH_PAUSES * (exchanges + 1), MAX_TOKENS) + now
    return _before_this_run(log)[-2 * exchanges :]


def _before_this_run(events: Iterable[Event]) -> list[JsonObject]:
    """A run and its pauses make one exchange, without the questions and their answers."""
    messages: list[tuple[str, str]] = []
    for event in events:
        kind, text = event["event"], event.get("text")
        if kind == ANSWERED and messages and messages[-1][0] == "Human":
            messages.pop()
        elif kind == "user":
            messages.append(("Human", text or ""))
        elif kind == "bot" and text and "workflow" not in (event.get("metadata") or {}):
            earlier = [messages.pop()[1]] if messages and messages[-1][0] == "AI" else []
            messages.append(("AI", "\n".join([*earlier, text])))
    while messages and messages.pop()[0] != "Human":
        pass
    return [item(speaker, text) for speaker, text in messages]


def select(history: list[JsonObject], wanted: Any) -> list[JsonObject]:
    """The system messages and so many exchanges, or else the list that is given."""
    if not isinstance(wanted, int | float):
        return objects(wanted)
    if not wanted >= 0.5:
        return []
    messages = [entry for entry in history if entry["obj"] != "System"]
    system = [entry for entry in history if entry["obj"] == "System"]
    return system + messages[-int(min(2 * wanted, len(history))) :]


def as_messages(history: list[JsonObject]) -> list[JsonObject]:
    """In OpenAI's format."""
    messages = (
        {"role": ROLES.get(str(h.get("obj")), "user"), "content": _text(h)} for h in history
    )
    return [message for message in messages if message["content"]]


def _text(entry: JsonObject) -> str:
    if isinstance(value := entry.get("value"), str):
        return value
    texts = (text for part in objects(value) for text in objects(part.get("text")))
    return "\n".join(str(text.get("content") or "") for text in texts)
