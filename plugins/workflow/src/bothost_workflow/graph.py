"""A workflow as the dispatchers need it, whichever format it was written in."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeGuard

from bothost.jsonio import JsonObject
from bothost_workflow.values import UNSET, first_object, objects

Handler = Callable[[Any], Awaitable[JsonObject | None]]
"""It takes a `Call`."""
Reference = tuple[str, str]
"""A node's id, or `VARIABLES`, and the id of an output or the key of a variable."""

VARIABLES = "VARIABLE_NODE_ID"
LITERAL = "asWritten"
"""The render type of an input in YAML that is no reference, even if it looks like one."""
SYSTEM_VARIABLES = ("userId", "appId", "chatId", "responseChatItemId", "histories", "cTime")
ENTRIES = frozenset({"workflowStart", "pluginInput", "questionInput", "historyNode"})
BRANCHING = frozenset({"ifElseNode", "classifyQuestion", "userSelect"})
MODEL_NODES = frozenset({"chatNode", "classifyQuestion", "contentExtract", "cfr", "tools"})
LOOP_STARTS = frozenset({"loopStart", "loopRunStart"})
NO_OPS = frozenset({"userGuide", "pluginConfig", "comment", "emptyNode", "globalVariable"})


@dataclass(slots=True)
class Input:
    key: str
    value: Any = UNSET
    type: str = ""
    added: bool = False
    """The author added it, as opposed to the node's type having it."""
    raw: JsonObject = field(default_factory=dict)
    """All that the export says of it."""
    references: list[Reference] | None = None
    """If the value is one reference, or a list of them."""


@dataclass(slots=True)
class Output:
    key: str
    type: str = ""


@dataclass(eq=False)
class Node:
    id: str
    type: str
    name: str
    inputs: dict[str, Input] = field(default_factory=dict)
    outputs: dict[str, Output] = field(default_factory=dict)
    """By id, which is what references name. Results are stored by key."""
    defaults: JsonObject = field(default_factory=dict)
    plugin: str = ""
    catches_errors: bool | None = None
    raw: JsonObject = field(default_factory=dict)
    handler: Handler | None = None
    incoming: list["Edge"] = field(default_factory=list, repr=False)
    outgoing: list["Edge"] = field(default_factory=list, repr=False)
    groups: list["Group"] = field(default_factory=list, repr=False)
    forward_count: int = 0
    """How many of its incoming edges do not close a cycle."""
    tools: list["Node"] = field(default_factory=list, repr=False)
    body: list["Node"] = field(default_factory=list, repr=False)

    @cached_property
    def starts(self) -> list["Node"]:
        """Where each pass through its body begins."""
        return [node for node in self.body if node.type in LOOP_STARTS]

    @cached_property
    def report_header(self) -> JsonObject:
        """What names it in `responseData`."""
        return {"nodeId": self.id, "moduleName": self.name, "moduleType": self.type}

    @property
    def tool_config(self) -> JsonObject:
        return first_object(self.raw.get("toolConfig"))

    @property
    def http_tools(self) -> list[JsonObject]:
        """Of an HTTP tool set, each with the set's own settings. None if they are only named."""
        shared = first_object(self.tool_config.get("httpToolSet"))
        tools = (tool for tool in objects(shared.get("toolList")) if tool.get("path"))
        return [shared | {k: v for k, v in tool.items() if v not in (None, {})} for tool in tools]

    def literal(self, key: str) -> Any:
        """An input as the author wrote it."""
        return self.inputs[key].value if key in self.inputs else UNSET

    @property
    def title(self) -> str:
        """An export's nodes may share a name."""
        return self.name if self.name == self.id else f"{self.name} ({self.id})"

    def __str__(self) -> str:
        return f"'{self.name}'" if self.name == self.id else f"'{self.name}' ({self.id})"


@dataclass(slots=True, eq=False)
class Group:
    """Incoming edges that a node waits for together."""

    size: int = 0


@dataclass(slots=True, eq=False)
class Edge:
    source: Node
    target: Node
    branch: str | None = None
    """The branch that it belongs to or, in the v1 format, the output that it carries."""
    on_error: bool = False
    into: str = ""
    """In the v1 format, the input that it fills."""
    closes_cycle: bool = False
    group: Group = field(default_factory=Group)

    def __post_init__(self) -> None:
        self.source.outgoing.append(self)
        self.target.incoming.append(self)

    @property
    def name(self) -> str:
        return f"{self.source.id} {'!' if self.on_error else self.branch or ''} {self.target.id}"


@dataclass(eq=False)
class Graph:
    nodes: dict[str, Node]
    variables: list[JsonObject]
    is_v1: bool = False
    """The v1 format: outputs push values into inputs, and there are no references."""
    welcome: str = ""
    dangling_edges: list[str] = field(default_factory=list)
    entries: list[Node] = field(init=False)

    def __post_init__(self) -> None:
        self.entries = [node for node in self.nodes.values() if node.type in ENTRIES]

    @property
    def parameters(self) -> list[JsonObject]:
        """What a plugin takes, described as variables are."""
        starts = [node for node in self.entries if node.type == "pluginInput"]
        return [given.raw for node in starts for given in node.inputs.values()]

    def references_in(self, value: Any) -> list[Reference] | None:
        """A pair that names no node is not a reference, but a list of two texts."""
        if not isinstance(value, list) or not value:
            return None
        pairs = value if isinstance(value[0], list) else [value]
        if not all(is_pair(pair) for pair in pairs):
            return None
        known = [pair[0] == VARIABLES or pair[0] in self.nodes for pair in pairs]
        return [(pair[0], pair[1] or "") for pair in pairs] if any(known) else None


def is_pair(value: Any) -> TypeGuard[list[str]]:
    if not (isinstance(value, list) and len(value) == 2):
        return False
    return isinstance(value[0], str) and isinstance(value[1], str | None)
