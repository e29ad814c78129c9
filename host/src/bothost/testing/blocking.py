"""A bot for plain `def` tests. It runs in a thread, so its timers and routes work between calls."""

import asyncio
import threading
from collections.abc import Awaitable
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeVar

from aiohttp import ClientSession

from bothost.dialogue import State
from bothost.events import Event
from bothost.jsonio import JsonObject, loads
from bothost.messages import Reply
from bothost.testing.bots import BotHandle
from bothost.testing.expectations import Expected

T = TypeVar("T")


class Background:
    """An event loop in a thread. Leaving it closes all that was entered."""

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        self._done = asyncio.Event()
        self._entered = AsyncExitStack()
        self._thread = threading.Thread(target=self._serve, name="bothost", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self.run(self._entered.aclose())
        finally:
            self._loop.call_soon_threadsafe(self._done.set)
            self._thread.join()

    def run(self, work: Awaitable[T]) -> T:
        async def wait() -> T:
            return await work

        future = asyncio.run_coroutine_threadsafe(wait(), self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C

    def enter(self, manager: AbstractAsyncContextManager[T]) -> T:
        return self.run(self._entered.enter_async_context(manager))

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._done.wait())


@dataclass(frozen=True)
class Response:
    status: int
    text: str

    def json(self) -> Any:
        return loads(self.text)


class BlockingBot:
    """The methods of `BotHandle`, with nothing to await."""

    def __init__(self, handle: BotHandle, background: Background) -> None:
        self.handle = handle
        self.run = background.run
        """Wait for any coroutine on the bot's loop."""
        self._background = background

    def expect(self, text: str, *expected: Expected, **fields: Any) -> list[Reply]:
        __tracebackhide__ = True
        try:
            return self.run(self.handle.expect(text, *expected, **fields))
        except AssertionError as mismatch:  # shown at the test's line, not the thread's
            raise mismatch.with_traceback(None) from None

    def say(self, text: str, conversation_id: str = "user", **fields: Any) -> list[str]:
        return self.run(self.handle.say(text, conversation_id, **fields))

    def send(self, text: str, conversation_id: str = "user", **fields: Any) -> list[Reply]:
        return self.run(self.handle.send(text, conversation_id, **fields))

    def parse(self, text: str) -> JsonObject:
        return self.run(self.handle.parse(text))

    def state(self, conversation_id: str = "user") -> State:
        return self.run(self.handle.state(conversation_id))

    def events(self, conversation_id: str = "user") -> list[Event]:
        return self.run(self.handle.events(conversation_id))

    def actions(self, conversation_id: str = "user") -> list[str]:
        return self.run(self.handle.actions(conversation_id))

    @cached_property
    def url(self) -> str:
        """The address of the bot's channels and APIs, which start when it is first read."""
        return self._background.enter(self.handle.serve(enable_api=self._has_apis))

    def request(self, method: str, path: str, **options: Any) -> Response:
        """Call one of the bot's routes. The options are aiohttp's: `json`, `data`, `headers`."""

        async def call(url: str) -> Response:
            async with ClientSession(url) as http, http.request(method, path, **options) as answer:
                return Response(answer.status, await answer.text())

        return self.run(call(self.url))

    @property
    def _has_apis(self) -> bool:
        return bool(self.handle.project.registry.names("apis"))
