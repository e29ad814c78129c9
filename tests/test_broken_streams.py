"""Half of a model's answer is neither stored nor shown as if it were whole."""

import json

import pytest

from bothost import Incoming
from bothost.testing import open_bot
from bothost.testing.llm import Answer, ScriptedLlm
from bothost_channels.openai_wire import BROKEN_OFF, TextListener

FIRST = "To restart the router, wait for the light, and then do NOT press its reset button at all."
KNOWLEDGE = """\
  vectors: {type: openai-embeddings, model: m, apibase: 'URL'}
knowledge: {help: {sources: [help.md]}}
"""


@pytest.mark.parametrize("retried", [FIRST, "Never press reset."])
@pytest.mark.parametrize("kind", ["agent", "knowledge"])
async def test_a_retried_stream_ends_in_the_whole_answer(kind, retried):
    def written(text):
        return json.dumps({"action": "BotUtter", "text": text}) if kind == "agent" else text

    text_listener = TextListener(lambda text: None)
    async with ScriptedLlm(Answer(written(FIRST), cut_off=True), written(retried)) as llm:
        settings = "agent: {}" if kind == "agent" else KNOWLEDGE.replace("URL", llm.url)
        files = {"bot.yml": llm.config + settings, "help.md": "How to restart the router: wait."}
        async with open_bot(files) as bot:
            asked = Incoming("user", "How to restart the router?", "test")
            [reply] = await bot.bot.handle(asked, text_listener)
    assert reply.text.startswith(retried)
    half, mark, shown = text_listener.text.rpartition(BROKEN_OFF)
    assert shown.strip() == reply.text
    assert FIRST.startswith(half) and bool(half and mark) == (retried != FIRST)
