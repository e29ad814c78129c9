"""What an export's author left blank, or took out before sharing it: keys and addresses."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from yarl import URL

from bothost.jsonio import JsonObject
from bothost_workflow.graph import Graph, Node
from bothost_workflow.values import as_text, is_empty, objects
from bothost_workflow.variables import NOT_ASKED, assigned
from bothost_workflow.web import is_public

_KEY_NAME = re.compile(r"(key|token|secret|password|authorization)$", re.IGNORECASE)
_STAND_IN = re.compile(r"(bearer|basic)? *(<.*>|(sk-)?[x*]{3,}|your[\w -]*|你的.*)?", re.IGNORECASE)
_NOT_KEYS = ("maxToken",)


def is_blank_key(name: Any, value: Any) -> bool:
    is_key = _KEY_NAME.search(str(name)) and name not in _NOT_KEYS
    return bool(is_key and _STAND_IN.fullmatch(as_text(value or "").strip()))


def lacks_key(url: str) -> bool:
    with suppress(ValueError):
        return any(is_blank_key(*pair) for pair in URL(url).query.items())
    return False


def is_authors_own(url: str) -> bool:
    """Whether an address can only have worked on the author's network, or with their key."""
    with suppress(ValueError):
        host = URL(url).host or ""
        is_address = ":" in host or host.replace(".", "").isdigit()
        is_local = "." not in host or host.endswith((".local", ".internal"))
        return lacks_key(url) or (not is_public(host) if is_address else is_local)
    return True


def blank_inputs(node: Node) -> Iterator[tuple[str, Any]]:
    """Each input that should hold a key, with what to put there."""
    for key, given in node.inputs.items():
        if key in ("system_httpHeader", "system_httpParams"):
            rows = [(row.get("key"), row.get("value")) for row in objects(given.value)]
            if any(is_blank_key(*row) for row in rows):
                yield key, [{"key": k, "value": _hint(k, v)} for k, v in rows]
        elif given.references is None and not given.raw.get("toolDescription"):
            is_own = given.added or (node.plugin and given.raw.get("required"))
            if is_own and is_blank_key(key, given.value):
                yield key, f"<the key for {node.name}>"


def blank_variables(graph: Graph) -> Iterator[JsonObject]:
    """Those that the workflow needs, though nothing gives them a value and no chat asks for one."""
    requests = [n for n in graph.nodes.values() if n.type.startswith("http") or n.plugin]
    sent = str([given.value for node in requests for given in node.inputs.values()])
    updated = assigned(graph)
    for variable in graph.variables:
        key, is_required = variable["key"], variable.get("required")
        is_sent = re.search(rf"({{{{|_ID\.|_ID', '){re.escape(key)}[}}$']", sent)
        is_needed = variable.get("type") in NOT_ASKED if is_required else is_sent
        if is_needed and is_empty(variable.get("defaultValue")) and key not in updated:
            yield variable


def _hint(name: Any, value: Any) -> str:
    """A key that the export does hold is not shown."""
    text = as_text(value or "")
    if is_blank_key(name, text):
        return "Bearer <key>" if text.lower().startswith("bearer") else "<key>"
    return "<as in the export>" if _KEY_NAME.search(str(name)) else text
