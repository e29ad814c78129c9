"""An HTTP tool set: requests that were written by hand, or imported from an OpenAPI document."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

import jsonpath
import yaml

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost_workflow.call import Call
from bothost_workflow.credentials import HEADERS_INPUT
from bothost_workflow.formats.common import keyed
from bothost_workflow.graph import Node
from bothost_workflow.nodes.http import WITH_BODY, Body, send, with_headers_and_body
from bothost_workflow.placeholders import PLACEHOLDER, fill, fill_url, fixes_host
from bothost_workflow.values import UNSET, as_list, as_text, first_object, parse
from bothost_workflow.web import Request

_PATH_PARAMETER = re.compile(r"(?<!\{)\{([^{}]+)\}")


async def call_tool(call: Call, node: Node, tool: JsonObject, given: JsonObject) -> Any:
    offered = first_object(first_object(tool.get("inputSchema")).get("properties"))
    arguments = {key: v for key, v in given.items() if key in offered and v is not None}

    def lookup(name: str) -> Any:
        return arguments.get(name, UNSET)

    def filled(rows: Any) -> list[tuple[str, str]]:
        return [(row["key"], fill(as_text(row.get("value", "")), lookup)) for row in keyed(rows)]

    url, method = _address(tool), str(tool.get("method") or "POST").upper()
    in_path = PLACEHOLDER.findall(url)
    if absent := [name for name in in_path if name not in arguments]:
        raise BotError(f"The tool needs '{absent[0]}'.")
    rest = {key: value for key, value in arguments.items() if key not in in_path}
    if document := str(tool.get("apiSchemaStr") or "").strip():
        query, headers, body = _imported(document, str(tool["path"]), method, rest)
    else:
        query, headers = dict(filled(tool.get("staticParams"))), {}
        query |= rest if method == "GET" or "staticParams" in tool else {}
        static = first_object(tool.get("staticBody"))
        form = filled(static.get("formData"))
        body = Body(str(static.get("type")), as_text(static.get("content") or ""), lookup, form)
    custom = tool.get("customHeaders")
    headers |= first_object(parse(custom) if isinstance(custom, str) else custom)
    headers |= filled(tool.get("staticHeaders"))
    sent = Request(fill_url(url, lookup), method, _pairs(query), trusted=fixes_host(url))
    sent = replace(sent, headers={key: as_text(value) for key, value in headers.items()})
    secrets = node.literal(HEADERS_INPUT) or tool.get("headerSecret")
    return await send(call, with_headers_and_body(sent, secrets, body))


def _address(tool: JsonObject) -> str:
    path, base = str(tool["path"]), str(tool.get("baseUrl") or "")
    if base and "://" not in path:
        path = f"{'' if '://' in base else 'https://'}{base.rstrip('/')}/{path.lstrip('/')}"
    return _PATH_PARAMETER.sub(r"{{\1}}", path)


def _imported(
    text: str, path: str, method: str, arguments: JsonObject
) -> tuple[JsonObject, JsonObject, Body]:
    """The query, the headers and the body, as the document shares the arguments among them."""
    document = _document(text)

    def resolved(entry: Any) -> JsonObject:
        pointer = str(first_object(entry).get("$ref", "")).partition("#")[2]
        return first_object(jsonpath.resolve(pointer, document, default={}) if pointer else entry)

    item = resolved(first_object(document.get("paths")).get(path))
    operation = first_object(item.get(method.lower()))
    listed = map(
        resolved, [*as_list(item.get("parameters")), *as_list(operation.get("parameters"))]
    )
    places = {str(parameter.get("name")): str(parameter.get("in")) for parameter in listed}
    parts: dict[str, JsonObject] = {"query": {}, "header": {}, "body": {}}
    otherwise = parts["body" if method in WITH_BODY else "query"]
    for key, value in arguments.items():
        parts.get(places.get(key, ""), otherwise)[key] = value
    types = first_object(resolved(operation.get("requestBody")).get("content"))
    kind = "json" if "application/json" in types else next(iter(types), "").partition("/")[2]
    return (
        parts["query"],
        parts["header"],
        Body(kind, form=_pairs(parts["body"]), value=parts["body"]),
    )


@lru_cache(maxsize=32)
def _document(text: str) -> JsonObject:
    try:
        return first_object(parse(text) or yaml.safe_load(text))
    except yaml.YAMLError:
        raise BotError("The tool set's OpenAPI document is neither JSON nor YAML.") from None


def _pairs(values: JsonObject) -> list[tuple[str, str]]:
    listed = ((key, v if isinstance(v, list) else [v]) for key, v in values.items())
    return [(key, as_text(item)) for key, items in listed for item in items]
