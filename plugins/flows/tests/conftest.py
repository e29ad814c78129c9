from contextlib import AsyncExitStack

import pytest

from bothost.testing import open_bot


class Chat:
    def __init__(self, handle):
        self.handle = handle
        self.say = handle.say

    async def do(self, *commands, text="...", conversation_id="user"):
        """Send commands as a generator would give them: `start x`, `slot=value`, or a tag."""
        parsed = {"text": text, "intent": {}, "entities": [], "commands": [*map(_json, commands)]}
        return await self.say(text, conversation_id, parse_data=parsed)

    async def slots(self):
        slots = (await self.handle.state()).slots
        return {k: v for k, v in slots.items() if v is not None and k != "requested_slot"}

    async def stack(self):
        return [frame.data.get("flow", frame.kind) for frame in (await self.handle.state()).stack]


def _json(command):
    if isinstance(command, dict):
        return command
    if command.startswith("start "):
        return {"command": "start flow", "flow": command.removeprefix("start ")}
    name, sign, value = command.partition("=")
    given = {"command": "set slot", "name": name, "value": value or None}
    return given if sign else {"command": command}


@pytest.fixture
async def chat():
    """Opens a bot from the text of its `bot.yml`, or from its files."""
    async with AsyncExitStack() as stack:

        async def open_chat(files, **options):
            files = {"bot.yml": files} if isinstance(files, str) else files
            return Chat(await stack.enter_async_context(open_bot(files, **options)))

        yield open_chat
