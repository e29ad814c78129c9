"""The route that reads a visitor's conversation. It takes no lock, so no turn holds it up."""

import re

from aiohttp import web

from bothost import Channel
from bothost.channel import json_response
from bothost.errors import Refusal
from bothost_channels.visitors import web_visitor
from bothost_channels.web.transcript import Transcript

PAGE_EVENTS = 1_000


async def read_history(channel: Channel, request: web.Request) -> web.Response:
    bot = channel.context.bot
    conversation_id = await bot.resolve(web_visitor(channel, request)[0])
    since, before = _position(request, "since") or 0, _position(request, "before")
    summary = await bot.store.summary(conversation_id)
    version = summary.version if summary and summary.channel in (None, channel.name) else 0
    end = version if before is None else min(before, version)
    start = max(since if since <= version else 0, end - PAGE_EVENTS)  # else it has been deleted
    log = await bot.store.events(conversation_id, start) if start < version else []
    transcript = Transcript(log[: version - start], start, channel.name)
    page = {
        "since": start,
        "version": version,
        "messages": [message for message in transcript.messages if message["position"] < end],
        "ratings": transcript.ratings,
        "handoff": transcript.handoff,
    }
    response = json_response(page)
    response.headers["Cache-Control"] = "no-store"
    return response


def _position(request: web.Request, key: str) -> int | None:
    if (given := request.query.get(key)) is None:
        return None
    if not re.fullmatch("[0-9]{1,15}", given):
        raise Refusal(f"'{key}' should be a number from an earlier answer.")
    return int(given)
