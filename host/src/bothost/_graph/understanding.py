"""Run the components of the predict graph, on all the messages that are waiting at once."""

import asyncio
import inspect
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from bothost.errors import BotError
from bothost.graph.nodes import Component
from bothost.jsonio import JsonObject
from bothost.messages import Message
from bothost.threads import Worker

MAX_BATCH = 64
BATCH_SECONDS = 20.0

Request = tuple[str, asyncio.Future[JsonObject]]


class ComponentFailed(Exception):
    """Names the component. What it raised is the cause."""


class Understanding:
    def __init__(self, components: list[Component]) -> None:
        runs = groupby(components, lambda c: inspect.iscoroutinefunction(c.process))
        self._stages = [(is_async, list(run)) for is_async, run in runs]
        self._worker = Worker()
        self._working = ""
        self._waiting: list[Request] = []
        self._draining: asyncio.Task[None] | None = None

    async def parse(self, text: str) -> JsonObject:
        result: asyncio.Future[JsonObject] = asyncio.get_running_loop().create_future()
        self._waiting.append((text, result))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await result

    def close(self) -> None:
        self._worker.retire()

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
        try:
            async with asyncio.timeout(BATCH_SECONDS) as limit:
                for is_async, components in self._stages:
                    if is_async:
                        for component, unsettled in self._steps(components, messages):
                            await component.process(unsettled)  # type: ignore[misc]
                    else:
                        await self._worker.run(partial(self._run, components, messages))
        except Exception as error:
            if not limit.expired():
                raise ComponentFailed(self._working) from error
            self._worker.retire()  # it may never come back
            raise ComponentFailed(self._working) from BotError(f"It took over {BATCH_SECONDS:g} s.")

    def _run(self, components: list[Component], messages: list[Message]) -> None:
        for component, unsettled in self._steps(components, messages):
            component.process(unsettled)

    def _steps(
        self, components: list[Component], messages: list[Message]
    ) -> Iterator[tuple[Component, list[Message]]]:
        for component in components:
            if messages := [message for message in messages if not message.settled]:
                self._working = component.name
                yield component, messages
