"""The small tools that FastGPT ships, which an export names by `pluginId`."""

import asyncio
import html
import re
from dataclasses import replace

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost_workflow.call import Call
from bothost_workflow.nodes.basic import added_texts
from bothost_workflow.nodes.conditions import matches
from bothost_workflow.nodes.files import download, text_of
from bothost_workflow.nodes.http import JSON, address
from bothost_workflow.values import as_text, number, parse, to_json, truthy

MAX_DELAY_SECONDS = 300
_TITLE = re.compile(r"<title[^>]{0,200}>([^<]*)", re.IGNORECASE)
_FALSE_WORDS = ("undefined", "null", "false", "0", "none")


async def edit_text(call: Call) -> JsonObject:
    key = next((k for k in ("文本", "textarea") if k in call.node.inputs), "text")
    return {"text": call.fill(key, added_texts(call))}


async def get_time(call: Call) -> JsonObject:
    return {"time": call.scope.variable("cTime")}


async def delay(call: Call) -> None:
    milliseconds = number(call.get("ms", call.get("延迟时长")))
    await asyncio.sleep(min(MAX_DELAY_SECONDS, max(0, milliseconds / 1000)))


async def true_or_false(call: Call) -> JsonObject:
    value = call.get("input")
    text = as_text(value)
    is_false = text in _FALSE_WORDS or not (isinstance(value, str) or truthy(value))
    for rule in filter(None, map(str.strip, call.text("rule").splitlines())):
        is_pattern = len(rule) > 2 and rule[0] == rule[-1] == "/"
        is_false = is_false or (await matches(call, rule, text) if is_pattern else rule == text)
    return {"false" if is_false else "true": True}


async def fetch_url(call: Call) -> JsonObject:
    wanted = address(call, "url")
    page = await download(call, wanted.url, wanted.trusted)
    title = _TITLE.search(page.text[:100_000])
    return {
        "title": html.unescape(title[1]).strip() if title else "",
        "result": await text_of(call, page),
    }


async def feishu(call: Call) -> JsonObject:
    body = to_json({"msg_type": "text", "content": {"text": call.text("content")}})
    sent = replace(address(call, "hook_url"), method="POST", headers=JSON, body=body)
    response = await call.run.surroundings.web.fetch(sent)
    if response.status >= 300:
        raise BotError(f"The webhook answered with status {response.status}.")
    return {"result": parse(response.text, response.text)}
