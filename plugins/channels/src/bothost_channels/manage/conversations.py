"""Open the conversation that a request to an API names."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from aiohttp import web

from bothost import Bot, Turn
from bothost.dialogue import ActionFailed
from bothost.errors import NotFound
from bothost_channels.streams import Failed

CONVERSATION = r"/conversations/{id:[\s\S]+}"  # a dot would not match a newline


def any_conversation(bot: Bot, request: web.Request) -> AbstractAsyncContextManager[Turn]:
    """If several channels have a conversation with this id, `output_channel` says which."""
    return bot.conversation(request.match_info["id"], request.query.get("output_channel"))


@asynccontextmanager
async def known_conversation(bot: Bot, request: web.Request) -> AsyncIterator[Turn]:
    async with any_conversation(bot, request) as turn:
        if not turn.version:
            raise NotFound("There is no such conversation.")
        yield turn


@asynccontextmanager
async def or_nothing(turn: Turn) -> AsyncIterator[None]:
    """No user waits for this work, so a failure is the caller's to hear, and nothing is stored."""
    try:
        async with asyncio.timeout(turn.model.context.connections.limits.turn_seconds):
            yield
    except TimeoutError:
        raise Failed(f"{turn.working} took longer than 'limits: turn_seconds'.") from None
    except ActionFailed as failure:
        raise Failed(f"{failure.name} failed. See the log.") from None
