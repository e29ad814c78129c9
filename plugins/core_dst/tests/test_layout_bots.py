"""The bots that come with bothost hold the conversations that they promise."""

import json
import re
from pathlib import Path

from bothost._loading.plugins import PluginRegistry
from bothost.testing import open_bot

ROOT = Path(__file__).parents[3]


async def test_the_helpdesk_takes_a_ticket():
    async with open_bot(ROOT / "examples/helpdesk") as bot:
        assert bot.project.problems.of("warning") == []
        assert "Forgot password" in (await bot.say("I can't remember my password"))[0]
        assert await bot.say("I would like to open a ticket") == ["What is your e-mail address?"]
        assert (await bot.say("bob@example"))[0] == "That doesn't look like an e-mail address."
        assert await bot.say("it's bob@example.com") == ["What is going wrong?"]
        await bot.say("the projector has no picture")
        answer, _ = await bot.say("High")
        ticket = json.loads((bot.project.root / ".bothost/tickets.jsonl").read_text())
        assert ticket.pop("reference") in answer
        assert list(ticket.values()) == ["bob@example.com", "the projector has no picture", "high"]

        assert await bot.say("open a ticket") == ["What is going wrong?"]
        assert await bot.say("never mind") == ['OK, I have stopped "open a ticket".']
        assert (await bot.say("hello"))[0].startswith("Hello!")


async def test_the_template_books_a_table():
    async with open_bot(PluginRegistry().load("templates", "basic")) as bot:
        assert bot.project.problems.of("warning") == []
        await bot.say("can I reserve a table")
        await bot.say("3")
        assert await bot.say("stop") == ['OK, I have stopped "book a table".']
        assert await bot.say("book a table") == ["For how many guests?"]
        assert (await bot.say("40"))[0] == "Please give a number from 1 to 12."
        await bot.say("4")
        assert (await bot.say("Ada"))[0] == "Thank you, Ada. That is a table for 4."


async def test_the_bot_in_the_manual():
    text = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/bots.md").read_text(), re.DOTALL)[1]
    async with open_bot({"bot.yml": text}) as bot:
        assert await bot.say("sign me up") == ["What is your e-mail address?"]
        assert (await bot.say("no"))[0] == "That is not an e-mail address."
        assert (await bot.say("ada@example.com"))[0] == "We will write to ada@example.com."
