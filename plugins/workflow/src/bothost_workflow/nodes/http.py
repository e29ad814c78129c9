"""The HTTP nodes. Each value is written so that it stays within its part of the request."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode
from xml.sax.saxutils import escape

import jsonpath
from aiohttp import FormData

from bothost import BotError
from bothost.jsonio import JsonObject, loads_untrusted
from bothost_workflow.call import Call, Failure
from bothost_workflow.credentials import HEADERS_INPUT, encrypted, plain_headers
from bothost_workflow.formats.common import keyed
from bothost_workflow.graph import VARIABLES, Reference
from bothost_workflow.placeholders import (
    PLACEHOLDER,
    UNKNOWN,
    Lookup,
    Text,
    fill,
    fill_source,
    fill_url,
    fixes_host,
    node_reference,
)
from bothost_workflow.values import UNSET, as_text, number, parse, plain, to_json
from bothost_workflow.variables import assigned
from bothost_workflow.web import Request

URL_KEYS = ("system_httpReqUrl", "url")
JSON = {"Content-Type": "application/json"}
_TRANSPORT_HEADERS = ("accept-encoding", "connection", "content-length", "transfer-encoding")
"""Authors paste these from a browser or from curl, where they described another request."""
WITH_BODY = ("POST", "PUT", "PATCH")
MAX_SECONDS = 600
MAX_REPORTED = 100_000
_INDEX = re.compile(r"\[[^[\]]*\]|\.(\d+)\b")
"""`.0`, which JSONPath writes as `[0]`, unless it stands in brackets."""
_OWN_OUTPUTS = ("httpRawResponse", "error", "finish", "failed", "userChatInput")
_XML_QUOTES = {'"': "&quot;", "'": "&apos;"}


@dataclass(frozen=True)
class Body:
    kind: str
    template: str = ""
    lookup: Lookup = lambda name: UNSET
    form: Sequence[tuple[str, str]] = ()
    value: Any = UNSET
    """Sent as JSON in place of the template."""

    @property
    def is_written(self) -> bool:
        return bool(self.template.strip() or self.form or self.value)

    def encode(self) -> tuple[str | None, Any]:
        """The content's type, and the content."""
        template, lookup, value = self.template, self.lookup, self.value
        match self.kind:
            case "none":
                return None, None
            case "form-data":
                return None, FormData(list(self.form), default_to_multipart=True)()
            case "x-www-form-urlencoded":
                return "application/x-www-form-urlencoded", urlencode(self.form)
            case "raw-text":
                return "text/plain; charset=utf-8", fill(template, lookup)
            case "xml":
                xml = fill(template, lookup, lambda value: escape(as_text(value), _XML_QUOTES))
                return "application/xml", xml
        if value is UNSET:
            value = parse(fill_source(template.strip() or "{}", "json", lookup))
        if value is UNSET:
            raise Failure("The request's body is not valid JSON.", fatal=True)
        return JSON["Content-Type"], to_json(value)


async def request(call: Call) -> JsonObject:
    own = {k: call.value(k) for k in call.node.inputs if not k.startswith("system_")}
    known = call.lookup({**own, "histories": call.scope.history[-10:]})

    def lookup(name: str) -> Any:
        return UNSET if (value := known(name)) is UNKNOWN else value

    def pairs(key: str) -> list[tuple[str, str]]:
        is_literal = (rows := call.get(key)) is call.node.literal(key)
        texts = [(row["key"], as_text(row.get("value", ""))) for row in keyed(rows) if row["key"]]
        return [(fill(k, lookup), fill(v, lookup)) for k, v in texts] if is_literal else texts

    sent = replace(
        address(call, "system_httpReqUrl", lookup),
        method=call.text("system_httpMethod").upper() or "POST",
        query=pairs("system_httpParams"),
        headers=dict(pairs("system_httpHeader")),
    )
    template, form = call.template("system_httpJsonBody"), pairs("system_httpFormBody")

    def in_body(name: str) -> Any:
        is_text = isinstance(value := lookup(name), str) and _is_declared_text(call, name)
        return Text(value) if is_text else value

    is_one_value = PLACEHOLDER.fullmatch((template or "").strip())
    value = call.get("system_httpJsonBody", {}) if template is None else UNSET
    kind = call.text("system_httpContentType")
    body = Body(kind, template or "", lookup if is_one_value else in_body, form, value)
    return await _exchange(call, with_headers_and_body(sent, call.get(HEADERS_INPUT), body))


async def old_request(call: Call) -> JsonObject:
    data, system = _envelope(call)
    if "system_httpReqUrl" not in call.node.inputs:
        return await _post(call, "url", {"variables": system["variables"], **data})
    if call.text("system_httpMethod").upper() != "GET":
        return await _post(call, "system_httpReqUrl", {**system, "data": data})
    query = [(key, as_text(value)) for key, value in {**system, **data}.items()]
    return await _exchange(call, replace(address(call, "system_httpReqUrl"), query=query))


async def laf(call: Call) -> JsonObject:
    data, system = _envelope(call)
    body = {"variables": system.pop("variables"), "systemParams": system, **data}
    return await _post(call, "system_httpReqUrl", body)


def address(call: Call, key: str, lookup: Lookup | None = None) -> Request:
    """The URL in an input, which is trusted if no user or model had a say in its host."""
    lookup = lookup or call.scope.lookup
    if (template := call.template(key)) is None:
        references = call.node.inputs[key].references if key in call.node.inputs else None
        url = call.text(key).strip()
        return Request(
            url, trusted=bool(references and _is_set_by_author(call, references[0], url))
        )
    while not fixes_host(template) and (first := PLACEHOLDER.search(template)):
        reference = node_reference(first[1]) or (VARIABLES, first[1])
        if not _is_set_by_author(call, reference, value := lookup(first[1])) or "{" in as_text(
            value
        ):
            break
        template = template[: first.start()] + as_text(value) + template[first.end() :]
    return Request(fill_url(template, lookup), trusted=fixes_host(template))


def _is_declared_text(call: Call, name: str) -> bool:
    """Whether a placeholder names a string variable in which no node can have built JSON."""
    own, graph = call.node.inputs.get(name), call.scope.graph
    references = own.references if own else [node_reference(name) or (VARIABLES, name)]
    keys = {key for source, key in references or () if source == VARIABLES}
    texts = {v["key"] for v in graph.variables if v.get("valueType") == "string"} & keys
    return bool(texts and texts - assigned(graph))


def _is_set_by_author(call: Call, reference: Reference, value: Any) -> bool:
    """Whether a variable still has the value that the author, or the bot's owner, gave it."""
    source, key = reference
    defaults = {v["key"]: v.get("defaultValue") for v in call.scope.graph.variables}
    return (
        source == VARIABLES
        and bool(value)
        and (defaults | call.run.fixed_variables).get(key) == value
    )


def with_headers_and_body(sent: Request, secrets: Any, body: Body) -> Request:
    """With the secret headers, and with the body if the method takes one."""
    headers = {key.strip(): re.sub(r"[\0\r\n]+", " ", v) for key, v in sent.headers.items()}
    headers = {key: v for key, v in headers.items() if key.lower() not in _TRANSPORT_HEADERS}
    if unreadable := encrypted(secrets):
        advice = f"Give '{HEADERS_INPUT}' under the workflow's 'inputs'."
        raise Failure(f"FastGPT encrypted the header '{unreadable[0]}'. {advice}", fatal=True)
    headers |= plain_headers(secrets)
    has_body = sent.method in WITH_BODY or (sent.method == "DELETE" and body.is_written)
    content_type, content = body.encode() if has_body else (None, None)
    if content_type and "content-type" not in map(str.lower, headers):
        headers["Content-Type"] = content_type
    return replace(sent, headers=headers, body=content)


def _envelope(call: Call) -> tuple[JsonObject, JsonObject]:
    own = (*URL_KEYS, "switch")
    data = {k: v for k, v in call.inputs().items() if k not in own and not k.startswith("system_")}
    scope = call.scope
    system = {key: scope.variable(key) for key in ("appId", "chatId", "responseChatItemId")}
    keys = ["cTime", *(variable["key"] for variable in scope.graph.variables)]
    return data, {**system, "variables": plain({key: scope.variable(key) for key in keys})}


async def _post(call: Call, key: str, body: JsonObject) -> JsonObject:
    sent = replace(address(call, key), method="POST", headers=JSON, body=to_json(body))
    return await _exchange(call, sent)


async def send(call: Call, sent: Request) -> Any:
    """Return the response's JSON, or else its text."""
    try:
        response = await call.run.surroundings.web.fetch(sent)
    except BotError as error:
        raise Failure(str(error), {"system_httpRawError": {"message": str(error)}}) from None
    body: Any = response.text
    with suppress(BotError):
        body = loads_untrusted(body)
    call.details["httpResult"] = body if len(response.content) <= MAX_REPORTED else "(too large)"
    if not 200 <= response.status < 300:
        message = f"The request failed with status {response.status}."
        raw = {"message": message, "status": response.status, "data": body}
        raise Failure(message, {"system_httpRawError": raw})
    return body


async def _exchange(call: Call, sent: Request) -> JsonObject:
    if not sent.url and call.run.surroundings.web.rewritten("") is None:
        raise Failure("The node has no URL. Give it one under the workflow's 'inputs'.", fatal=True)
    if (seconds := number(call.get("system_httpTimeout"))) > 0:
        sent = replace(sent, seconds=min(seconds, MAX_SECONDS))
    body = await send(call, sent)
    paths = [output.key for output in call.node.outputs.values()]
    added = [path for path in paths if path not in _OWN_OUTPUTS and not path.startswith("system_")]
    found = {path: value for path in added if (value := _pick(path, body)) is not UNSET}
    call.give_to_model(found or body)
    return {**found, "httpRawResponse": body}


def _pick(path: str, body: Any) -> Any:
    if not isinstance(body, dict | list):
        return UNSET
    if isinstance(body, dict) and path in body:
        return body[path]
    try:
        query = jsonpath.compile(_INDEX.sub(lambda m: f"[{m[1]}]" if m[1] else m[0], _rooted(path)))
        found = query.findall(body)
    except jsonpath.JSONPathError as error:
        raise BotError(f"The output '{path}' is not a JSONPath: {error.message}.") from None
    is_one = isinstance(query, jsonpath.JSONPath) and query.singular_query()
    return (found[0] if is_one else found) if found else UNSET


def _rooted(path: str) -> str:
    return path if path.startswith("$") else f"${'' if path.startswith('[') else '.'}{path}"
