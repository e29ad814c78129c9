"""The route that takes a visitor's document."""

import mimetypes
from pathlib import PurePosixPath

from aiohttp import web

from bothost import Channel, uploads
from bothost.channel import json_response
from bothost.errors import Forbidden, Overloaded, Refusal, TooLarge
from bothost.parts import Context
from bothost_channels.visitors import web_visitor
from bothost_channels.web.allowance import Allowance

MAX_MEGABYTES = uploads.MAX_FILE_BYTES >> 20
MAX_NAME_LENGTH = 255
_FORM_EVENTS = 200
"""How far back an open form is looked for."""


async def upload(channel: Channel, allowance: Allowance, request: web.Request) -> web.Response:
    conversation_id, visitor = web_visitor(channel, request)
    bot, name = channel.context.bot, request.query.get("name", "")
    context = bot.model.context
    _check_name(name, context)
    if not (context.blueprint.max_files or await _is_asked_for(channel, conversation_id)):
        raise Forbidden("This bot has not asked for a file.")
    try:
        content = await request.clone(client_max_size=uploads.MAX_FILE_BYTES + 1).read()
    except web.HTTPRequestEntityTooLarge:
        raise TooLarge(context.language.message("web_file_too_large", max=MAX_MEGABYTES)) from None
    async with bot.admit(conversation_id) as turn:
        turn.channel = channel.name
        try:
            allowance.spend(visitor, len(content))
            address = await uploads.save(bot.store, turn, name, content)
        except Overloaded:
            raise Overloaded(context.language.message("web_file_limit")) from None
        except TooLarge:
            raise TooLarge(context.language.message("web_file_limit")) from None
    return json_response({"address": address})


def _check_name(name: str, context: Context) -> None:
    if not 0 < len(name) <= MAX_NAME_LENGTH or "\0" in name:
        raise Refusal(f"'name' should have 1 to {MAX_NAME_LENGTH} characters, and no NUL.")
    suffix, readable = PurePosixPath(name).suffix.lower(), context.registry.names("readers")
    kind = mimetypes.guess_type(f"file{suffix}")[0] or ""
    if suffix not in readable and not kind.startswith(("text/", "image/", "application/json")):
        kinds = ", ".join(sorted({".txt", *readable}))
        raise Refusal(context.language.message("web_bad_file", kinds=kinds))


async def _is_asked_for(channel: Channel, conversation_id: str) -> bool:
    """Whether a form with a file field has been shown since the visitor last spoke."""
    bot = channel.context.bot
    if not (found := await bot.store.summary(await bot.resolve(conversation_id))):
        return False
    since = max(0, found.version - _FORM_EVENTS)
    for event in reversed(await bot.store.events(found.conversation_id, since)):
        match event:
            case {"event": "user", "input_channel": channel.name}:
                break
            case {"event": "bot", "data": {"custom": {"params": {"inputForm": [*fields]}}}}:
                kinds = (field.get("type") for field in fields if isinstance(field, dict))
                return any(kind in ("fileSelect", "file") for kind in kinds)
    return False
