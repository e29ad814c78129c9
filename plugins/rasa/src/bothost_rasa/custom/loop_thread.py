"""The event loop of a project's channels. Many block it, so it is not the bot's own."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


class LoopThread:
    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self._jobs: list[tuple[Callable[[], Any], Future[Any]]] = []
        threading.Thread(target=self._serve, daemon=True).start()

    def call(self, function: Callable[[], T]) -> Future[T]:
        """Call it while the loop stands still, since code that sets up may run a loop itself."""

        def interrupt() -> None:
            self._jobs.append((function, result))
            self.loop.stop()

        result: Future[T] = Future()
        self.loop.call_soon_threadsafe(interrupt)
        return result

    def _serve(self) -> None:
        while True:
            asyncio.set_event_loop(self.loop)
            while self._jobs:
                function, result = self._jobs.pop(0)
                if result.set_running_or_notify_cancel():
                    try:
                        result.set_result(function())
                    except Exception as error:
                        result.set_exception(error)
            try:
                self.loop.run_forever()
            except SystemExit:  # one handler's exit() must not silence every channel
                continue


channel_thread = cache(LoopThread)
"""All share one, as they do in Rasa."""


def run_on(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> asyncio.Future[T]:
    return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))
