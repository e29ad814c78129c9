"""Hand the bot's replies to a project's `OutputChannel`."""

import asyncio
from copy import deepcopy

from aiohttp import ClientConnectionError

from bothost import Reply
from bothost.events import REPLY_PARTS
from bothost.jsonio import JsonObject
from bothost_rasa.custom.loop_thread import channel_thread, run_on
from bothost_rasa.provided.channels import CollectingOutputChannel, OutputChannel


async def send_reply(output: OutputChannel, recipient: str, reply: Reply) -> None:
    await run_on(channel_thread().loop, output.send_response(recipient, as_message(reply)))


def as_message(reply: Reply) -> JsonObject:
    parts = {name: getattr(reply, name) for name in ("text", *REPLY_PARTS)}
    # A copy, since channels take their arguments apart.
    message = deepcopy({**reply.metadata, **parts})
    message.pop("recipient_id", None)
    return message


def only_collects(output: OutputChannel) -> bool:
    """Whether it keeps the replies for its request, and so is of no use afterwards."""
    if not isinstance(output, CollectingOutputChannel):
        return False
    methods = ("send_response", "send_text_message", "_persist_message")
    own = vars(CollectingOutputChannel) | {"send_response": OutputChannel.send_response}
    return all(getattr(type(output), method) is own[method] for method in methods)


def is_stream(output: OutputChannel) -> bool:
    return isinstance(getattr(output, "messages", None), asyncio.Queue)


class Relay:
    """A `Listener` that sends each reply as soon as the one before it has gone."""

    def __init__(self, output: OutputChannel, recipient: str) -> None:
        self._output, self._recipient = output, recipient
        self._queue: asyncio.Queue[Reply | None] = asyncio.Queue()
        self._heard = 0
        self._sending = asyncio.create_task(self._send_all())

    def reply(self, reply: Reply) -> None:
        self._heard += 1
        self._queue.put_nowait(reply)

    def delta(self, text: str) -> None:
        pass

    async def finish(self, replies: list[Reply]) -> None:
        """Send those of the turn's replies that were not heard, and wait for all."""
        for reply in [*replies[self._heard :], None]:
            self._queue.put_nowait(reply)
        await self._sending

    async def _send_all(self) -> None:
        while reply := await self._queue.get():
            await send_reply(self._output, self._recipient, reply)


def is_temporary(error: BaseException | None) -> bool:
    """Whether some HTTP library's error is that of a network or a server that is down or busy."""
    if error is None:
        return False
    for holder in (error, getattr(error, "response", None)):
        for name in ("status", "status_code", "error_code"):
            if isinstance(status := getattr(holder, name, None), int):
                return status >= 500 or status in (408, 429)
    is_network = isinstance(error, OSError | ClientConnectionError)
    return is_network or is_temporary(error.__cause__ or error.__context__)
