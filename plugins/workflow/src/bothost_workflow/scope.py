"""The values of one workflow while it runs: its variables, and what its nodes have given."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from bothost.jsonio import JsonObject
from bothost_workflow.graph import VARIABLES, Graph, Input, Node, Reference
from bothost_workflow.placeholders import UNKNOWN, fill, node_reference
from bothost_workflow.run import Run
from bothost_workflow.values import UNSET, coerce, plain


@dataclass(slots=True)
class Scope:
    """Values are replaced, never changed in place, so a shallow copy is independent."""

    run: Run
    graph: Graph
    query: str
    files: list[str]
    history: list[JsonObject]
    given: JsonObject = field(default_factory=dict)
    """What a plugin was called with."""
    variables: JsonObject = field(default_factory=dict)
    outputs: dict[str, JsonObject] = field(default_factory=dict)
    arguments: dict[str, JsonObject] = field(default_factory=dict)
    """By node, values that stand in for its inputs. They are data, and are never filled."""
    result: JsonObject = field(default_factory=dict)
    reply_texts: list[str] = field(default_factory=list)
    muted: bool = False
    """What it says is for the workflow that called it, not for the user."""

    def declare(self, *sources: Mapping[str, Any]) -> None:
        """Give each variable its value from the first source that has one, or its default."""
        for declared in self.graph.variables:
            key, names = declared["key"], (str(declared.get("label")), declared["key"])
            offers = (source[name] for source in sources for name in names if name in source)
            if (value := next(offers, UNSET)) is UNSET:
                value = declared.get("defaultValue", UNSET)
                value = fill(value, self.lookup) if isinstance(value, str) else value
            self.variables[key] = coerce(value, str(declared.get("valueType")))

    def variable(self, key: str, otherwise: Any = UNSET) -> Any:
        if key in self.run.fixed_variables:
            return self.run.fixed_variables[key]
        if key in self.variables:
            return self.variables[key]
        return self.history if key == "histories" else self.run.system(key, otherwise)

    def resolve(self, reference: Reference) -> Any:
        node_id, output_id = reference
        if node_id == VARIABLES:
            return self.variable(output_id)
        if (results := self.outputs.get(node_id)) is None:
            return UNSET
        output = self.graph.nodes[node_id].outputs.get(output_id)
        return results.get(output.key if output else output_id, UNSET)

    def assign(self, reference: Reference, value: Any) -> None:
        node_id, output_id = reference
        if node_id == VARIABLES:
            self.variables[output_id] = value
        elif node := self.graph.nodes.get(node_id):
            key = node.outputs[output_id].key if output_id in node.outputs else output_id
            self.store(node, {key: value})

    def store(self, node: Node, results: JsonObject) -> None:
        earlier = self.outputs.get(node.id)
        self.outputs[node.id] = earlier | results if earlier else results

    def lookup(self, name: str, reaches_inputs: bool = True) -> Any:
        """What stands between a placeholder's braces."""
        if (reference := node_reference(name)) is None:
            return self.variable(name, UNKNOWN)
        value = self.resolve(reference)
        if (node := self.graph.nodes.get(reference[0])) is None:
            return value
        if output := node.outputs.get(reference[1]):
            return value if _matches_type(value, output.type) else UNSET
        if value is UNSET and reaches_inputs and (given := node.inputs.get(reference[1])):
            return self.evaluate(node, given, reaches_inputs=False)
        return value

    def evaluate(self, node: Node, given: Input, reaches_inputs: bool = True) -> Any:
        value = given.value
        if (arguments := self.arguments.get(node.id)) and given.key in arguments:
            value = arguments[given.key]
        elif given.references is not None:
            values = [self.resolve(reference) for reference in given.references]
            value = _flatten(values) if isinstance(value[0], list) else values[0]
        elif isinstance(value, str) and "{{" in value:
            value = fill(value, lambda name: self.lookup(name, reaches_inputs))
        return coerce(value, given.type)

    def copy(self) -> "Scope":
        return replace(
            self,
            variables=dict(self.variables),
            outputs=dict(self.outputs),
            arguments=dict(self.arguments),
        )

    def save(self) -> JsonObject:
        saved: JsonObject = plain({name: getattr(self, name) for name in _SAVED})
        return saved

    def restore(self, saved: JsonObject) -> None:
        for name in _SAVED:
            setattr(self, name, saved[name])
        # The workflow may have been edited since, and the saved copy belongs to the log.
        self.outputs = {key: v for key, v in self.outputs.items() if key in self.graph.nodes}
        self.arguments = dict(self.arguments)


_SAVED = ("query", "files", "given", "outputs", "arguments", "result")


def _flatten(values: list[Any]) -> list[Any]:
    lists = (value if isinstance(value, list) else [value] for value in values)
    return [item for items in lists for item in items if item is not UNSET]


def _matches_type(value: Any, value_type: str) -> bool:
    if value_type.startswith("array"):
        return isinstance(value, list)
    if value_type == "object":
        return isinstance(value, list | dict)
    return value is not None or value_type in ("", "any")
