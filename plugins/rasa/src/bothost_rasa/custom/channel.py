"""An `InputChannel` as one of bothost's channels."""

import asyncio
import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, ClassVar, cast

from aiohttp import web
from pydantic import model_validator

from bothost import Bot, BotError, Channel, Incoming, Reply, Settings, Turn
from bothost.errors import Refusal, StoreUnavailable
from bothost.events import is_user
from bothost.jsonio import JsonObject
from bothost.masking import Mask
from bothost.messages import Listener
from bothost.outbox import Destination, Rejected
from bothost.store import Item
from bothost_rasa.custom.asgi import Exchange
from bothost_rasa.custom.classes import as_json, load_class, reporting
from bothost_rasa.custom.loop_thread import channel_thread, run_on
from bothost_rasa.custom.replies import (
    Relay,
    as_message,
    is_stream,
    is_temporary,
    only_collects,
    send_reply,
)
from bothost_rasa.custom.sanic_app import SanicApp
from bothost_rasa.provided.channels import InputChannel, OutputChannel, UserMessage
from bothost_rasa.provided.constants import DEFAULT_NLU_FALLBACK_INTENT_NAME
from bothost_rasa.provided.rest import CallbackInput, RestInput

MAX_KEPT_OUTPUTS = 10_000
SEND_SECONDS = 5.0
"""How long `on_new_message` waits for the outbox to send its replies."""

_SECRET_KEY = re.compile("token|secret|password|key", re.IGNORECASE)
_PAYLOAD = re.compile(r"/[^\s{]+\{")

logger = logging.getLogger("bothost")


class ChannelSettings(Settings):
    credentials: JsonObject | None
    trusts_payloads: bool | None

    @model_validator(mode="before")
    @classmethod
    def _take_all(cls, given: Any) -> Any:
        credentials = dict(given)
        trusts = credentials.pop("trusts_payloads", None)
        return {"credentials": credentials or None, "trusts_payloads": trusts}


@dataclass
class _Waiting:
    """A message whose handler waits for the replies."""

    output: OutputChannel
    is_done: asyncio.Event = field(default_factory=asyncio.Event)


class CustomChannel(Channel):
    settings: ChannelSettings
    path: ClassVar[str]

    def prepare(self) -> None:
        self._thread = channel_thread()
        self._thread.call(self._import).result()
        self._outbox = f"{self.name} outbox"
        self._outputs: dict[str, OutputChannel] = {}
        """By sender, the one that came with the latest message. The oldest are first."""
        self._waiting: dict[tuple[str, str], _Waiting] = {}
        self._lasting: set[Exchange] = set()
        self._turns: set[asyncio.Task[list[Reply]]] = set()
        self._is_stopped = False
        given = (self.settings.credentials or {}).items()
        self._mask = Mask([value for key, value in given if _SECRET_KEY.search(key)], parts=False)

    async def start(self) -> None:
        self._loop = asyncio.get_running_loop()
        with reporting(self.context.root, f"'{self.path}' could not start", self._mask):
            await asyncio.wrap_future(self._thread.call(self._create))
            await run_on(self._thread.loop, self._app.lifespan.startup())
        self.holds_sockets = bool(self._app.socket_paths)
        trusts = self.settings.trusts_payloads
        is_copy = self.name in (RestInput.name(), CallbackInput.name())
        like_bundled = self.holds_sockets or isinstance(self._input, RestInput) or is_copy
        self.trusts_payloads = like_bundled if trusts is None else trusts

    async def stop(self) -> None:
        self._is_stopped = True
        await self._finish_turns()
        await run_on(self._thread.loop, self._app.lifespan.shutdown())

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        return [web.route("*", path, partial(self._serve, path)) for path in self._app.by_path]

    async def hang_up(self) -> None:
        await self._finish_turns()
        for exchange in self._lasting:
            exchange.hang_up()

    @property
    def can_push(self) -> bool:
        makes_outputs = self._class.get_output_channel is not InputChannel.get_output_channel
        return self.holds_sockets or makes_outputs or bool(self._outputs)

    def destinations(self) -> Iterable[Destination]:
        # The host's own destination reaches a socket in any process.
        return [] if self.holds_sockets else [Destination(self._outbox, self._send, self._collect)]

    async def deliver(self, conversation_id: str, replies: list[Reply]) -> None:
        if output := await self._output_for(conversation_id):
            for reply in replies:
                await self._send_reply(output, conversation_id, reply)

    def _import(self) -> None:
        self._class = load_class(self.context, self.path, InputChannel)
        with reporting(self.context.root, f"'{self.path}' has no name"):
            try:  # with no instance if possible, since making one may open connections
                self.name = object.__new__(self._class).name()
            except AttributeError:
                self.name = self._class.from_credentials(self.settings.credentials).name()

    def _create(self) -> None:
        try:
            self._input: InputChannel = self._class.from_credentials(self.settings.credentials)
            self._app = SanicApp(self._input, self._on_new_message)
        except SystemExit as error:
            raise RuntimeError(repr(error)) from error

    async def _serve(self, path: str, request: web.Request) -> web.StreamResponse:
        exchange = Exchange(request)
        if exchange.is_socket or path in self._app.socket_paths:
            self._lasting.add(exchange)
        try:
            return await exchange.run(self._app.by_path[path], self._thread.loop)
        finally:
            self._lasting.discard(exchange)

    async def _on_new_message(self, message: UserMessage) -> None:
        for reply in await run_on(self._loop, self._run_turn(message)):
            await message.output_channel.send_response(message.sender_id, as_message(reply))

    async def _run_turn(self, message: UserMessage) -> list[Reply]:
        """It runs to its end, though its request may be over: a socket's always is."""
        if self._is_stopped:
            raise StoreUnavailable("The bot is stopping.")
        turn = asyncio.create_task(self._handle(message))
        self._turns.add(turn)
        turn.add_done_callback(self._turns.discard)
        return await asyncio.shield(turn)

    async def _finish_turns(self) -> None:
        await asyncio.gather(*self._turns, return_exceptions=True)

    async def _handle(self, message: UserMessage) -> list[Reply]:
        """Returns the replies that are still to be given to an output that only collects them."""
        output = message.output_channel
        try:
            incoming = self._incoming(message)
            self.output_name = output.name()
            if only_collects(output):
                async with self.context.bot.admit(incoming.conversation_id) as turn:
                    return await self._answer(turn, incoming)
            if not is_stream(output):
                self._keep(incoming.conversation_id, output)
            if self.holds_sockets or is_stream(output):
                await self._answer_directly(incoming, output)
            else:
                await self._answer_through_outbox(incoming, output)
        except Refusal as refusal:
            self.context.bot.refusals[refusal.status] += 1
            if not is_stream(output):
                raise
            # The stream has begun, and most handlers would never end it after an exception.
            failure = {"error": str(refusal), "status": refusal.status}
            await run_on(self._thread.loop, cast(Any, output).messages.put(failure))
        return []

    def _incoming(self, message: UserMessage) -> Incoming:
        given = [message.sender_id, message.text, message.metadata or {}, message.parse_data]
        sender, text, metadata, parse_data = as_json(given)
        if not isinstance(text, str):
            raise Refusal("The message has no text.")
        if not isinstance(metadata, dict):
            metadata = {"value": metadata}
        return Incoming(str(sender), text, self.name, metadata, message.message_id, parse_data)

    async def _answer_directly(self, incoming: Incoming, output: OutputChannel) -> None:
        relay, replies = Relay(output, incoming.conversation_id), []
        try:
            async with self.context.bot.admit(incoming.conversation_id) as turn:
                answer = await self._answer(turn, incoming, relay)
            replies = answer  # only now are they committed
        finally:
            await relay.finish(replies)

    async def _answer_through_outbox(self, incoming: Incoming, output: OutputChannel) -> None:
        bot, key = self.context.bot, (incoming.conversation_id, str(incoming.message_id))
        waiting = self._waiting.setdefault(key, _Waiting(output))
        try:
            async with bot.admit(incoming.conversation_id) as turn:
                await self._answer(turn, incoming)
                bot.push(turn)
            if turn.replies:
                with suppress(TimeoutError):
                    await asyncio.wait_for(waiting.is_done.wait(), SEND_SECONDS)
        finally:
            self._waiting.pop(key, None)

    async def _answer(
        self, turn: Turn, incoming: Incoming, listener: Listener | None = None
    ) -> list[Reply]:
        replies = await self.context.bot.answer(turn, incoming, listener)
        if _PAYLOAD.match(incoming.text) and not self.trusts_payloads:
            intents = [e["parse_data"].get("intent") for e in turn.new_events if is_user(e)]
            if intents and (intents[0] or {}).get("name") == DEFAULT_NLU_FALLBACK_INTENT_NAME:
                advice = "If programs write them, add 'trusts_payloads: true' to its credentials."
                logger.warning("%s got a payload that no button offered. %s", self.path, advice)
        return replies

    def _keep(self, sender: str, output: OutputChannel) -> None:
        self._outputs.pop(sender, None)
        self._outputs[sender] = output
        if len(self._outputs) > MAX_KEPT_OUTPUTS:
            del self._outputs[next(iter(self._outputs))]

    async def _output_for(self, recipient: str) -> OutputChannel | None:
        async def make() -> OutputChannel | None:
            return self._input.get_output_channel()

        return self._outputs.get(recipient) or await run_on(self._thread.loop, make())

    async def _collect(self, turn: Turn) -> list[JsonObject]:
        if not (turn.is_pushed and turn.channel == self.name):
            return []
        said = [event for event in turn.new_events if event["event"] == "bot"]
        answers = turn.message and turn.message.message_id
        return [{"event": e, "answers": answers, "is_last": e is said[-1]} for e in said]

    async def _send(self, item: Item) -> None:
        recipient = await self.context.bot.external_id(item.conversation_id)
        waiting = self._waiting.get((recipient, item.payload["answers"]))
        if not (output := waiting.output if waiting else await self._output_for(recipient)):
            raise Rejected(f"{self.path} has no get_output_channel to send it with.")
        is_done = True
        try:
            await self._send_reply(output, recipient, Reply.of(item.payload["event"]))
            is_done = item.payload["is_last"]
        finally:
            if waiting and is_done:
                waiting.is_done.set()

    async def _send_reply(self, output: OutputChannel, recipient: str, reply: Reply) -> None:
        try:
            with reporting(self.context.root, type(output).__name__, self._mask):
                await send_reply(output, recipient, reply)
        except BotError as error:
            if is_temporary(error.__cause__):
                raise
            raise Rejected(str(error)) from error


@cache
def channel_class(path: str) -> type[CustomChannel]:
    return type(path, (CustomChannel,), {"path": path, "__module__": __name__})
