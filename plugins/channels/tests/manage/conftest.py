from contextlib import asynccontextmanager

import aiohttp
import pytest

from bothost.testing import open_bot
from bothost.testing.contracts.base import SAMPLE_BOT


@asynccontextmanager
async def _managed(text=SAMPLE_BOT, workers=1, **options):
    async with open_bot({"bot.yml": text}, **options) as bot:
        bot.bot.model.context.connections.workers = workers
        async with bot.serve(enable_api=True) as url, aiohttp.ClientSession(url) as bot.http:

            async def call(route, body=None, status=200, **query):
                async with bot.http.request(*route.split(), json=body, params=query) as answer:
                    assert answer.status == status, await answer.text()
                    is_json = answer.content_type == "application/json"
                    return await (answer.json() if is_json else answer.text())

            bot.call = call
            yield bot


@pytest.fixture
def managed():
    return _managed


@pytest.fixture
async def bot():
    async with _managed() as bot:
        yield bot
