"""Run the components of the predict graph, on all the messages that are waiting at once."""

import asyncio
import inspect
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import groupby

from bothost.graph.nodes import Component
from bothost.jsonio import JsonObject
from bothost.messages import Message

MAX_BATCH = 64

Request = tuple[str, asyncio.Future[JsonObject]]


class ComponentFailed(Exception):
    """Names the component. What it raised is the cause."""


class Understanding:
    def __init__(self, components: list[Component]) -> None:
        runs = groupby(components, lambda c: inspect.iscoroutinefunction(c.process))
        self._stages = [(is_async, list(run)) for is_async, run in runs]
        self._worker = ThreadPoolExecutor(1, "bothost-understand")
        self._waiting: list[Request] = []
        self._draining: asyncio.Task[None] | None = None

    async def parse(self, text: str) -> JsonObject:
        result: asyncio.Future[JsonObject] = asyncio.get_running_loop().create_future()
        self._waiting.append((text, result))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await result

    def close(self) -> None:
        self._worker.shutdown(wait=False)

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:MAX_BATCH], self._waiting[MAX_BATCH:]
            await self._answer(batch)

    async def _answer(self, batch: list[Request]) -> None:
        messages = [Message(text) for text, _ in batch]
        try:
            await self._process(messages)
        except Exception as error:
            if len(batch) > 1:  # try each alone, so that one bad message spoils only itself
                for request in batch:
                    await self._answer([request])
            elif not batch[0][1].done():
                batch[0][1].set_exception(error)
            return
        for message, (_, result) in zip(messages, batch, strict=True):
            if not result.done():
                result.set_result(message.parse_data())

    async def _process(self, messages: list[Message]) -> None:
        loop = asyncio.get_running_loop()
        for is_async, components in self._stages:
            if not is_async:
                await loop.run_in_executor(self._worker, _run, components, messages)
                continue
            for component in components:
                if unsettled := [message for message in messages if not message.settled]:
                    with _blaming(component):
                        await component.process(unsettled)  # type: ignore[misc]


def _run(components: list[Component], messages: list[Message]) -> None:
    for component in components:
        if messages := [message for message in messages if not message.settled]:
            with _blaming(component):
                component.process(messages)


@contextmanager
def _blaming(component: Component) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise ComponentFailed(component.name) from error
