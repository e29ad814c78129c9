from contextlib import asynccontextmanager

import pytest

from bothost.testing import open_bot
from bothost.testing.llm import ScriptedLlm


@pytest.fixture
def agent():
    """Starts a bot whose `bot.yml` begins with a scripted model. The whole script must be used."""

    @asynccontextmanager
    async def started(bot_file, *script, files=None, respond=None):
        async with (
            ScriptedLlm(*script, respond=respond) as llm,
            open_bot({"bot.yml": llm.config + bot_file, **(files or {})}) as bot,
        ):
            yield bot, llm
            assert not llm.script
            assert respond or len(llm.requests) == len(script)

    return started
