"""Run the components of the predict graph, on batches of the messages that are waiting."""

import asyncio
import inspect
from collections.abc import Iterator
from contextvars import Context
from functools import partial
from itertools import accumulate, groupby

from bothost.errors import BotError
from bothost.graph.nodes import Component
from bothost.jsonio import JsonObject
from bothost.messages import Message
from bothost.secret_slots import masked
from bothost.threads import Worker

MAX_BATCH = 64
MAX_BATCH_CHARACTERS = 4_000
BATCH_SECONDS = 20.0

Request = tuple[asyncio.Future[JsonObject], Message]


class ComponentFailed(Exception):
    """Names the component. What it raised is the cause."""


class Understanding:
    def __init__(self, components: list[Component]) -> None:
        runs = groupby(components, lambda c: inspect.iscoroutinefunction(c.process))
        self._stages = [(is_async, list(run)) for is_async, run in runs]
        self._worker = Worker()
        self._working = ""
        self._waiting: dict[asyncio.Future[JsonObject], Message] = {}
        self._draining: asyncio.Task[None] | None = None

    async def parse(self, text: str, metadata: JsonObject | None = None) -> JsonObject:
        result: asyncio.Future[JsonObject] = asyncio.get_running_loop().create_future()
        has_secret = masked(text) != text
        self._waiting[result] = Message(text, has_secret=has_secret, metadata=metadata or {})
        if self._draining is None or self._draining.done():
            # It serves all conversations, so it takes nothing from this turn's context.
            self._draining = asyncio.create_task(self._drain(), context=Context())
        return await result

    def close(self) -> None:
        self._worker.retire()

    async def _drain(self) -> None:
        """The shortest and the oldest take turns: nobody waits for a row of long messages."""
        while self._waiting:
            if shortest := _batch(
                sorted(self._waiting.items(), key=lambda item: len(item[1].text))
            ):
                await self._answer(shortest)
            if oldest := list(self._waiting.items()):
                await self._answer(_batch(oldest) or oldest[:1])

    async def _answer(self, batch: list[Request]) -> None:
        for result, _ in batch:
            self._waiting.pop(result, None)
        messages = [Message(m.text, has_secret=m.has_secret, metadata=m.metadata) for _, m in batch]
        try:
            await self._process(messages)
        except Exception as error:
            if len(batch) > 1:  # try each alone, so that one bad message spoils only itself
                for request in batch:
                    await self._answer([request])
            elif not batch[0][0].done():
                batch[0][0].set_exception(error)
            return
        for message, (result, _) in zip(messages, batch, strict=True):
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


def _batch(requests: list[Request]) -> list[Request]:
    """As many of the first requests as fit into one batch."""
    totals = accumulate(len(message.text) for _, message in requests[:MAX_BATCH])
    return requests[: sum(total <= MAX_BATCH_CHARACTERS for total in totals)]
