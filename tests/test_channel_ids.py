"""The APIs whose clients name their conversation, when they all choose one name."""

from itertools import permutations

import pytest
from aiohttp import ClientSession

from bothost.testing import open_bot

MESSAGES = [{"role": "user", "content": "hi"}]
REQUESTS = {
    "rest": ("/webhooks/rest/webhook", {"sender": "222", "message": "hi"}),
    "openai": ("/v1/chat/completions", {"user": "222", "messages": MESSAGES}),
    "fastgpt": (
        "/api/v1/chat/completions",
        {"chatId": "222", "responseChatItemId": "r", "messages": MESSAGES},
    ),
}


@pytest.mark.parametrize("order", list(permutations(REQUESTS, 2)), ids="-".join)
async def test_each_gets_a_conversation_of_its_own(order):
    bot_files = {
        "bot.yml": "workflows: {flow: {file: flow.yml}}",
        "flow.yml": "steps: [say: Hello.]",
    }
    async with open_bot(bot_files) as bot, bot.serve() as url, ClientSession(url) as http:
        for channel in order * 2:
            path, body = REQUESTS[channel]
            assert "Hello." in await (await http.post(path, json=body)).text()
        saved = await http.get("/api/core/chat/getResData?chatId=222&dataId=r")
        assert saved.status == (200 if "fastgpt" in order else 404)
        stored = await bot.bot.store.conversations()
    assert sorted(found.channel for found in stored) == sorted(order)
    assert [found.channel for found in stored if found.conversation_id == "222"] == [order[0]]
