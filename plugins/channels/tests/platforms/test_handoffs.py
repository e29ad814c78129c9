"""A handoff from its start to its end, on each platform."""

import json

import pytest

from bothost import handoff
from bothost.testing import MemoryStore

USERS = {"whatsapp": "4477", "facebook": "77", "twilio": "+44", "telegram": "77", "slack": "U7"}


@pytest.mark.parametrize("channel", USERS)
async def test_an_operator_talks_to_the_user(platform, channel):
    store, user = MemoryStore(), USERS[channel]
    async with platform.bot(channel, store) as bot:
        bot.bot.channels[channel].trusts_payloads = True

        async def call(verb, **body):
            body = {"operator": "Sam", **body}
            async with bot.http.post(f"/conversations/{user}/{verb}", json=body) as answer:
                assert answer.status == 200, await answer.text()

        await platform.say(bot.http, channel, user, "/greet")
        await platform.bodies(1)
        await call("pause")
        await platform.say(bot.http, channel, user, "It is broken")
        await platform.until(lambda: not any(store._items.values()))
        [listed] = await handoff.list_open(store, 9)
        assert (listed["channel"], listed["last_message"]) == (channel, "It is broken")
        await call("reply", text="Is it <!here>?", buttons=[{"title": "Yes", "payload": "yes"}])
        await call("resume")
        await platform.say(bot.http, channel, user, "/greet")
        sent = [json.dumps(body) for body in await platform.bodies(5)]
    asked = "Is it &lt;!here&gt;?" if channel == "slack" else "Is it <!here>?"
    said = ["Hello.", "Sam has joined", asked, "with the bot again", "Hello."]
    assert all(words in body and user in body for words, body in zip(said, sent, strict=True)), sent
