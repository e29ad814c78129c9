"""What `bothost validate` says of a workflow. Most are warnings: its other branches still work."""

from collections.abc import Iterator
from typing import Any

from yarl import URL

from bothost import BotError
from bothost.documents import Where, yaml_text
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject
from bothost_workflow.analysis import never_run
from bothost_workflow.blanks import blank_inputs, blank_variables, is_authors_own, lacks_key
from bothost_workflow.credentials import HEADERS_INPUT, encrypted
from bothost_workflow.filters import FILTER, read_filter
from bothost_workflow.graph import (
    MODEL_NODES,
    NO_OPS,
    SYSTEM_VARIABLES,
    VARIABLES,
    Graph,
    Node,
    Reference,
    is_pair,
)
from bothost_workflow.nodes import mcp
from bothost_workflow.nodes.children import CHILD_NODES, built_in, unsupported_reason
from bothost_workflow.placeholders import PLACEHOLDER, node_reference
from bothost_workflow.surroundings import Surroundings, datasets_of
from bothost_workflow.values import as_list, is_empty, objects
from bothost_workflow.variables import asked_of

_MODEL = {"type": "openai", "model": "<model>", "apibase": "<url>", "key": "${LLM_KEY}"}


class Checks:
    def __init__(
        self,
        surroundings: Surroundings,
        graph: Graph,
        children: dict[str, Graph],
        file: str,
        slots: dict[str, str],
    ) -> None:
        self._surroundings = surroundings
        self._context = surroundings.context
        self._problems = self._context.problems
        self._children = children
        self._graphs = {"": graph, **children}
        self._file = file
        self._slots = slots
        self._where = Where(file)
        self._sections: JsonObject = {}
        self._entry: JsonObject = {}

    def report(self) -> None:
        for plugin, graph in self._graphs.items():
            self._where = Where(self._file + (plugin and f", plugin {plugin}"))
            self._check_shape(graph)
            for node in graph.nodes.values():
                self._check_needs(node)
                for key, value in blank_inputs(node):
                    self._suggest_input(node, key, value)
                for reference in dict.fromkeys(_references(graph, node)):
                    self._check_reference(graph, node, reference)
        self._where = Where(self._file)
        self._check_variables(self._graphs[""])
        self._check_mappings()
        if self._entry:
            self._sections["workflows"] = {
                self._surroundings.name: {"file": self._file, **self._entry}
            }
        if self._sections:
            text = yaml_text(self._sections)
            self._warn(f"Not all that it names is mapped. Fill this in, in bot.yml:\n{text}")

    def _warn(self, message: str) -> None:
        self._problems.warning(self._where, message)

    def _check_shape(self, graph: Graph) -> None:
        if not graph.entries:
            self._problems.error(self._where, "The workflow has no start node.")
            return
        for edge in graph.dangling_edges:
            self._warn(f"The edge {edge} names a node that does not exist.")
        for node in never_run(graph):
            self._warn(f"{node} can never run: nothing leads to it, or it waits for such a node.")
        offered = self._context.registry.names("workflow_nodes")
        for node in graph.nodes.values():
            if node.type not in offered and node.type not in NO_OPS:
                effect = "fails" if node.handler else "does nothing"
                hint = did_you_mean(node.type, offered, " ")
                self._warn(f"{node} has the unknown type '{node.type}', so it {effect}. {hint}")

    def _check_reference(self, graph: Graph, node: Node, reference: Reference) -> None:
        source_id, key = reference
        if source_id == VARIABLES:
            known = [*SYSTEM_VARIABLES, *(variable["key"] for variable in graph.variables)]
            known += [*self._context.domain.slots, *self._slots.values()]
            if key not in [*known, *self._surroundings.settings.variables]:
                hint = did_you_mean(key, known, " ")
                self._warn(f"{node} refers to the variable '{key}', which is not declared. {hint}")
        elif (source := graph.nodes.get(source_id)) is None:
            self._warn(f"{node} refers to the node '{source_id}', which does not exist.")
        elif source.outputs and key not in [*source.outputs, *source.inputs, "userFiles"]:
            hint = did_you_mean(key, source.outputs, " ")
            self._warn(f"{node} refers to the output '{key}', which {source} lacks. {hint}")

    def _check_needs(self, node: Node) -> None:
        surroundings = self._surroundings
        if node.type in MODEL_NODES:
            wanted = node.literal("model")
            if not surroundings.models:
                self._sections["llms"] = {"main": _MODEL}
            is_choice = len(surroundings.models) > 1 and wanted and isinstance(wanted, str)
            if is_choice and surroundings.model_name(wanted) is None:
                self._suggest("models", wanted, _one_of(surroundings.models))
        elif node.type == "datasetSearchNode":
            self._check_search(node)
        elif node.type in CHILD_NODES:
            self._check_plugin(node)
        elif node.type in ("httpRequest468", "lafModule"):
            url = node.literal("system_httpReqUrl") or ""
            is_usable = not isinstance(url, str) or url.strip().lower().startswith(("http", "{{"))
            is_usable = is_usable and not lacks_key(str(url))
            if not is_usable and surroundings.web.rewritten(url) is None:
                self._suggest_input(node, "system_httpReqUrl", f"<the URL for {node.name}>")
            self._check_secrets(node, node.literal(HEADERS_INPUT))

    def _check_secrets(self, node: Node, secrets: Any) -> None:
        if locked := encrypted(secrets):
            headers = dict.fromkeys(locked, "<the secret that FastGPT encrypted>")
            self._suggest_input(node, HEADERS_INPUT, headers)

    def _check_search(self, node: Node) -> None:
        surroundings = self._surroundings
        raw = node.literal(FILTER) or None
        if isinstance(raw, str):  # a filter that is one placeholder is known only in a run
            raw = "" if PLACEHOLDER.fullmatch(raw) else PLACEHOLDER.sub("0", raw)
        try:
            if keys := ", ".join(read_filter(raw).allowed):
                self._warn(f"{node} finds only what has the metadata {keys}.")
        except BotError as error:
            self._warn(f"{node} fails. {error}")
        if not surroundings.bases:
            self._sections["knowledge"] = {"main": {"sources": ["<folder>"]}}
        elif not (chosen := node.inputs.get("datasets")) or chosen.references is None:
            for dataset in datasets_of(node, node.literal("datasets")):
                if surroundings.base_name(dataset) is None:
                    self._suggest("datasets", dataset, _one_of(surroundings.bases))

    def _check_plugin(self, node: Node) -> None:
        if node.plugin in self._children:
            return
        if reason := unsupported_reason(node, self._children):
            self._warn(reason)
        elif node.http_tools:
            for tool in node.http_tools:
                self._check_secrets(node, node.literal(HEADERS_INPUT) or tool.get("headerSecret"))
        elif mcp.is_mcp(node):
            self._check_mcp(node)
        elif not built_in(self._context.registry, node.plugin):
            self._suggest("plugins", node.plugin, f"<the export of {node.name}>")
        elif (
            node.plugin.endswith("databaseConnection") and not self._surroundings.settings.database
        ):
            self._entry["database"] = {"url": "${DATABASE_URL}"}

    def _check_mcp(self, node: Node) -> None:
        name, url = mcp.server_id(node), mcp.exported_url(node)
        server = mcp.server_of(self._surroundings, node)
        is_mapped = server and (name in self._surroundings.settings.mcp or server.url != url)
        if not server or (not is_mapped and is_authors_own(url)):
            self._suggest("mcp", name, {"url": f"<the server of {node.name}>", "headers": {}})
        elif not is_mapped:
            message = f"{node} calls the MCP server at {URL(url).host}."
            self._problems.note(self._where, f"{message} For another, map '{name}' under 'mcp'.")

    def _check_variables(self, graph: Graph) -> None:
        given = {*self._surroundings.settings.variables, *self._context.domain.slots}
        given.update(self._slots.values())
        for variable in blank_variables(graph):
            if (key := variable["key"]) not in given:
                self._suggest("variables", key, f"<{variable.get('label') or key}>")
        required = (v for v in asked_of(graph) if v.get("required") and v in graph.variables)
        asked = [v["key"] for v in required if is_empty(v.get("defaultValue"))]
        if names := ", ".join(key for key in asked if key not in given):
            advice = (
                "Chats ask for them. API requests must send them, or map them under 'variables'."
            )
            self._problems.note(self._where, f"These variables are required: {names}. {advice}")

    def _check_mappings(self) -> None:
        surroundings = self._surroundings
        nodes = [n for graph in self._graphs.values() for n in graph.nodes.values()]
        settings = surroundings.settings
        for what, used, known in [
            ("model", settings.models.values(), list(surroundings.models)),
            ("knowledge base", settings.datasets.values(), list(surroundings.bases)),
            ("node", settings.inputs, [name for n in nodes for name in (n.id, n.name)]),
        ]:
            for name in set(used) - set(known):
                message = f"There is no {what} '{name}'. {did_you_mean(name, known)}"
                self._problems.error(surroundings.where, message)

    def _suggest(self, section: str, key: str, value: Any) -> None:
        self._entry.setdefault(section, {})[key] = value

    def _suggest_input(self, node: Node, key: str, value: Any) -> None:
        self._entry.setdefault("inputs", {}).setdefault(node.id, {})[key] = value


def _one_of(names: JsonObject) -> str:
    return f"<{' or '.join(names)}>"


def _references(graph: Graph, node: Node) -> Iterator[Reference]:
    for given in () if graph.is_v1 else node.inputs.values():
        yield from given.references or ()
        pairs = [given.value] if "reference" in as_list(given.raw.get("renderTypeList"))[:1] else []
        rows = objects(given.value) if given.key in ("ifElseList", "updateList") else []
        for row in [*rows, *(inner for group in rows for inner in objects(group.get("list")))]:
            pairs.append(row.get("variable"))
            if "reference" in (row.get("valueType"), row.get("renderType")):
                pairs.append(row.get("value"))
        yield from ((pair[0], pair[1]) for pair in pairs if is_pair(pair) and all(pair))
        names = PLACEHOLDER.findall(str(given.value))
        yield from filter(None, map(node_reference, names))
        if given.key == "systemPrompt" or node.type == "answerNode":  # these have no other names
            yield from ((VARIABLES, name) for name in names if name.isidentifier())
