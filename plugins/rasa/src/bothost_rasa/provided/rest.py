"""Rasa's REST and callback channels, as base classes."""

import asyncio
import json
import uuid
from collections.abc import Awaitable, Callable
from typing import Any

from sanic import Blueprint, HTTPResponse, Request, response

from bothost.errors import Refusal
from bothost.jsonio import JsonObject
from bothost_rasa.provided.channels import (
    CollectingOutputChannel,
    InputChannel,
    OnNewMessage,
    OutputChannel,
    UserMessage,
)
from bothost_rasa.provided.endpoints import EndpointConfig, bool_arg

_END = "DONE"


class QueueOutputChannel(CollectingOutputChannel):
    def __init__(self, message_queue: asyncio.Queue[Any] | None = None) -> None:
        self.messages = message_queue or asyncio.Queue()

    @classmethod
    def name(cls) -> str:
        return "queue"

    async def _persist_message(self, message: JsonObject) -> None:
        await self.messages.put(message)


class RestInput(InputChannel):
    @classmethod
    def name(cls) -> str:
        return "rest"

    async def _extract_sender(self, req: Request) -> Any:
        return req.json.get("sender")

    def _extract_message(self, req: Request) -> Any:
        return req.json.get("message")

    def _extract_input_channel(self, req: Request) -> str:
        return self.name()

    def get_metadata(self, request: Request) -> Any:
        return request.json.get("metadata")

    @staticmethod
    async def on_message_wrapper(
        on_new_message: OnNewMessage,
        text: str,
        queue: asyncio.Queue[Any],
        sender_id: str,
        input_channel: str,
        metadata: JsonObject | None,
    ) -> None:
        output = QueueOutputChannel(queue)
        await on_new_message(
            UserMessage(text, output, sender_id, input_channel=input_channel, metadata=metadata)
        )
        await queue.put(_END)

    def stream_response(
        self,
        on_new_message: OnNewMessage,
        text: str,
        sender_id: str,
        input_channel: str,
        metadata: JsonObject | None,
    ) -> Callable[[Any], Awaitable[None]]:
        async def write_lines(stream: Any) -> None:
            queue: asyncio.Queue[Any] = asyncio.Queue()
            turn = asyncio.ensure_future(
                self.on_message_wrapper(
                    on_new_message, text, queue, sender_id, input_channel, metadata
                )
            )
            turn.add_done_callback(lambda _: queue.put_nowait(_END))  # after a failure too
            while (item := await queue.get()) != _END:
                await stream.write(json.dumps(item) + "\n")
            await turn

        return write_lines

    def blueprint(self, on_new_message: OnNewMessage) -> Blueprint:
        async def receive(request: Request) -> Any:
            if not isinstance(request.json, dict):
                raise Refusal("The request should be a JSON object.")
            sender = await self._extract_sender(request)
            sender = uuid.uuid4().hex if sender is None else sender
            text, channel = self._extract_message(request), self._extract_input_channel(request)
            return await self._answer(
                request, on_new_message, text, sender, channel, self.get_metadata(request)
            )

        routes = Blueprint("rest_webhook")
        routes.add_route(health, "/")
        routes.add_route(receive, "/webhook", ["POST"])
        return routes

    async def _answer(
        self,
        request: Request,
        on_new_message: OnNewMessage,
        text: str,
        sender: str,
        channel: str,
        metadata: JsonObject | None,
    ) -> Any:
        if bool_arg(request, "stream", default=False):
            write = self.stream_response(on_new_message, text, sender, channel, metadata)
            return response.ResponseStream(write, content_type="text/event-stream")  # type: ignore[arg-type]
        output = CollectingOutputChannel()
        await on_new_message(UserMessage(text, output, sender, None, channel, None, metadata))
        return response.json(output.messages)


class CallbackOutput(CollectingOutputChannel):
    def __init__(self, endpoint: EndpointConfig) -> None:
        super().__init__()
        self.callback_endpoint = endpoint

    @classmethod
    def name(cls) -> str:
        return "callback"

    async def _persist_message(self, message: JsonObject) -> None:
        await self.callback_endpoint.request(json=message)


class CallbackInput(RestInput):
    def __init__(self, endpoint: EndpointConfig) -> None:
        self.callback_endpoint = endpoint

    @classmethod
    def name(cls) -> str:
        return "callback"

    @classmethod
    def from_credentials(cls, credentials: Any) -> InputChannel:
        return cls(EndpointConfig.from_dict(credentials))

    def get_output_channel(self) -> OutputChannel:
        return CallbackOutput(self.callback_endpoint)

    async def _answer(
        self,
        request: Request,
        on_new_message: OnNewMessage,
        text: str,
        sender: str,
        channel: str,
        metadata: JsonObject | None,
    ) -> Any:
        output = self.get_output_channel()
        await on_new_message(UserMessage(text, output, sender, None, channel, None, metadata))
        return response.text("success")


async def health(request: Request) -> HTTPResponse:
    return response.json({"status": "ok"})
