"""Tests, replays and teaching leave what a live bot has learnt as it is."""

import asyncio
import json

from bothost import Incoming
from bothost.app import connect_store, create_bot, read_project, ready_model
from bothost.project import Source
from bothost.services.retrieval import Block
from bothost.testing import write_files
from bothost_knowledge.teaching import taught

QUESTION = "What is the capital of Peru?"
FILES = {
    "bot.yml": "knowledge: {handbook: {sources: [hours.md]}}",
    "hours.md": "The shop opens at nine.",
    "tests/test_it.yml": json.dumps(
        {"conversations": [{"conversation": "it", "steps": [{"user": QUESTION}]}]}
    ),
}


def test_a_knowledge_base_does_not_follow_a_rehearsals_store(cli, tmp_path):
    async def teach(bot):
        async with bot:
            lesson = taught(("answer", "peru"), "atlas", [Block("Lima.", question=QUESTION)], {})
            await bot.model.context.services("knowledge")["handbook"].teach(lesson)
            await bot.handle(Incoming("ann", QUESTION, "rest"))

    project = read_project(Source(write_files(tmp_path, FILES)))
    asyncio.run(teach(create_bot(ready_model(project), connect_store(project.context()))))
    assert "1/1 passed" in cli("test", tmp_path, "--real-actions").stdout
    assert "are the same" in cli("replay", tmp_path, "--from", "store").stdout
    assert "Bot: Lima." in cli("interactive", tmp_path, input=f"{QUESTION}\n\n\n\n").stdout
