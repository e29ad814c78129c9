"""What a node's handler is given. A handler is `async def handler(call) -> outputs by key`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost.prompts import escape
from bothost_workflow.graph import Node
from bothost_workflow.placeholders import PLACEHOLDER, Lookup, fill
from bothost_workflow.reply import ReplyBuilder, Segment
from bothost_workflow.run import Budget
from bothost_workflow.scope import Scope
from bothost_workflow.values import UNSET, as_text, check_size


class Pause(Exception):
    """Raised to wait for the user. The handler is then called again, with `call.resumed`."""

    def __init__(self, question: JsonObject, state: JsonObject | None = None) -> None:
        self.question = question
        """`{type: "userSelect" | "userInput", params}`, as FastGPT's clients know it."""
        self.state = state or {}


class Failure(BotError):
    """A node's failure, with outputs for the error edges to read."""

    def __init__(self, message: str, outputs: JsonObject | None = None, fatal: bool = False):
        super().__init__(message)
        self.outputs = outputs or {}
        self.fatal = fatal
        """Stop the branch even in an export that would carry on."""


class FlowState:
    """What the nodes of one flow share."""

    def __init__(self, scope: Scope, budget: Budget, depth: int) -> None:
        self.scope = scope
        self.budget = budget
        self.depth = depth
        self.errors: list[str] = []
        """The failures that no error edge caught."""
        self.signals: JsonObject = {}
        """What marker nodes, such as a loop's end, leave for the node that began this flow."""
        self.tool_result: Any = UNSET


class Call:
    """One run of one node. Raise `BotError` to fail it."""

    __slots__ = ("branch", "details", "flow", "node", "resumed", "run", "scope")

    def __init__(self, flow: FlowState, node: Node, resumed: JsonObject | None) -> None:
        self.flow = flow
        self.scope = flow.scope
        self.run = flow.scope.run
        self.node = node
        self.resumed = resumed
        self.branch: str | None = None
        """Set it to skip the edges of all other branches."""
        self.details: JsonObject = {}
        """Added to the node's entry in `responseData`."""

    def value(self, key: str) -> Any:
        """An input, filled, resolved and converted to its type, or `UNSET`."""
        if given := self.node.inputs.get(key):
            return self.scope.evaluate(self.node, given)
        return self.scope.arguments.get(self.node.id, {}).get(key, UNSET)

    def get(self, key: str, default: Any = None) -> Any:
        value = self.value(key)
        return default if value is UNSET or value is None else value

    def text(self, key: str) -> str:
        return as_text(self.get(key, ""))

    def inputs(self, added_only: bool = False) -> JsonObject:
        """All inputs that are set, or only those that the author added."""
        keys = [key for key, given in self.node.inputs.items() if given.added or not added_only]
        return {key: value for key in keys if (value := self.value(key)) is not UNSET}

    def template(self, key: str) -> str | None:
        """An input's unfilled text, if the author wrote it and it did not come from elsewhere."""
        raw = self.node.literal(key)
        is_replaced = key in self.scope.arguments.get(self.node.id, ())
        return raw if isinstance(raw, str) and not is_replaced else None

    def lookup(self, extra: Mapping[str, Any]) -> Lookup:
        return lambda name: extra[name] if name in extra else self.scope.lookup(name)

    def fill(self, key: str, extra: Mapping[str, Any]) -> str:
        """An input's text, in which `extra` gives more names for placeholders."""
        template = self.template(key)
        return self.text(key) if template is None else fill(template, self.lookup(extra))

    def prompt(self, key: str) -> str:
        """An input's text for a model. A value that shares its line cannot begin another."""
        if (template := self.template(key)) is None or self.node.inputs[key].references:
            return self.text(key)
        lines, size = [], 0
        for line in template.split("\n"):
            render = as_text if PLACEHOLDER.fullmatch(line.strip()) else _as_one_line
            lines.append(fill(line, self.scope.lookup, render))
            check_size(size := size + len(lines[-1]))
        return "\n".join(lines)

    def say(self, text: str) -> None:
        """Add to the reply."""
        with self.streaming("fastAnswer") as segment:
            segment.add(text)

    def say_input(self, key: str, text: str) -> None:
        """Add the `text` that an input gave. The channel's markup works in the author's part."""
        template, escape, lookup = self.template(key), self.run.turn.escape, self.scope.lookup
        with self.streaming("fastAnswer") as segment:
            segment.add(text)
            if escape and template and text.endswith(filled := fill(template, lookup)):
                safe = fill(template, lookup, lambda value: escape(as_text(value)))
                segment.escaped = escape(text.removesuffix(filled)) + safe

    @contextmanager
    def streaming(self, kind: str = "answer") -> Iterator[Segment]:
        """Add to the reply, piece by piece. If the block fails, what it added is taken back."""
        reply = ReplyBuilder(lambda kind, text: None) if self.scope.muted else self.run.reply
        with reply.segment(kind) as segment:
            yield segment
        self.scope.reply_texts.append(segment.text)

    def give_to_model(self, result: Any) -> None:
        """Say what a model that called this node as a tool should be told."""
        self.flow.tool_result = result


def _as_one_line(value: Any) -> str:
    return escape(as_text(value))
