"""The outbox: a queue in the store for each destination and conversation, and their workers.

The process that adds an item works through the queue at once, under a lock. With the item it stores
a timer. Whichever process claims that looks at the queue again, which is how an item is retried and
how the work of a process that died is taken over.
"""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from aiohttp import ClientResponseError
from msgspec.structs import replace

from bothost.client import HttpError, backoff
from bothost.errors import BotError, Overloaded, Refusal
from bothost.jsonio import JsonObject
from bothost.limits import Limits
from bothost.outbox import Destination, Outbox, Rejected, is_final, retry_while_busy
from bothost.store import Commit, Item, Job, Store
from bothost.threads import cancel_all
from bothost.turn import Turn

POLL_SECONDS = 0.5
LEASE_SECONDS = 10.0
DRAIN_SECONDS = 15.0
FIRST_RETRY_SECONDS = 1.0
LONGEST_RETRY_SECONDS = 60.0
MAX_SERVER_ERRORS = 20
"""A receiver may answer one item with status 500 for ever, and the later ones wait behind it."""
WORKERS_AT_ONCE = 500
TIMERS_AT_ONCE = 50
CACHED_QUEUES = 20_000
_RETRY = "bothost.retry"
"""Where a stored payload holds its `_Retry`."""

logger = logging.getLogger("bothost")


class StoredOutbox(Outbox):
    def __init__(self, store: Store, limits: Limits) -> None:
        self._store = store
        self._limits = limits
        self._senders: dict[str, _Sender] = {}

    @asynccontextmanager
    async def serving(self, destinations: list[Destination]) -> AsyncIterator[None]:
        """Send to these while the block lasts. Leaving it gives what is due some time to go."""
        for name, count in Counter(destination.name for destination in destinations).items():
            if count > 1:  # one part would be sent the others' items
                raise BotError(
                    f"{count} parts have a destination called '{name}'. "
                    "Give each its own, such as the part's `self.name`."
                )
        for destination in destinations:
            if destination.name not in self._senders:
                self._senders[destination.name] = _Sender(destination.name, self._store)
            self._senders[destination.name].destinations.append(destination)
        try:
            yield
        finally:
            senders = {self._senders[destination.name] for destination in destinations}
            ending = [s for s in senders if set(s.destinations) <= set(destinations)]
            try:
                await _drain([sender for sender in ending if not sender.polling.done()])
            finally:
                for sender in senders.difference(ending):
                    sender.destinations = [d for d in sender.destinations if d not in destinations]
                await asyncio.gather(*[self._senders.pop(s.name).stop() for s in ending])

    async def drain(self) -> None:
        """Give all that is due some time to go, before the bot stops anything."""
        await _drain(list(self._senders.values()))

    async def commit(self, turn: Turn, commit: Commit) -> None:
        """Store a turn together with the items that it adds and removes."""
        conversation_id = turn.conversation_id
        for sender in list(self._senders.values()):
            if collect := sender.destinations[-1].collect:
                for payload in await collect(turn):
                    turn.enqueue(sender.name, payload)
        handled = [item for item in turn.dequeued if item.conversation_id == conversation_id]
        commit.enqueue, commit.dequeue = turn.enqueued, [item.id for item in handled]
        if not turn.enqueued:
            await self._store.commit(commit)
        else:
            with ExitStack() as stack:
                for items in _by_queue(turn.enqueued):
                    commit.schedule.append(stack.enter_context(self._adding(items)))
                await self._store.commit(commit)
        for item in handled:
            if (to := self._senders.get(item.queue)) and conversation_id in to.workers:
                to.workers[conversation_id].removed = item.id

    async def put(self, destination: str, conversation_id: str, *payloads: JsonObject) -> None:
        await self.add([Item(conversation_id, destination, payload) for payload in payloads])

    async def add(self, items: list[Item]) -> None:
        for of_queue in _by_queue(items):
            with self._adding(of_queue) as timer:
                await self._store.enqueue(of_queue, timer)

    def is_empty(self, destination: str, conversation_id: str) -> bool:
        return self._senders[destination].cached(conversation_id) == []

    def check_room(self, destination: str, conversation_id: str) -> None:
        workers = self._senders[destination].workers
        worker = workers.get(conversation_id)
        if worker and worker.waiting >= self._limits.waiting_turns:
            raise Overloaded(f"{worker.waiting} messages already wait in this conversation.")
        if not worker and len(workers) >= WORKERS_AT_ONCE:
            raise Overloaded("The bot is busy with too many messages. Try again.")

    @contextmanager
    def _adding(self, items: list[Item]) -> Iterator[Job]:
        """The block stores one queue's new items, together with the timer that is yielded."""
        name, conversation_id = items[0].queue, items[0].conversation_id
        timer = _timer(items[0], time.time() + LEASE_SECONDS)
        if not (sender := self._senders.get(name)):
            logger.warning("An item waits for '%s', a destination that this process lacks.", name)
            yield timer
            return
        cached = sender.cached(conversation_id)
        try:
            yield timer
        except BaseException:
            sender.wake(conversation_id)  # a write that fails may still have happened
            raise
        # If the store was read in the meantime, the items may have been sent already. And a backlog
        # is left to the store, where it takes no memory and is deleted with its conversation.
        if cached is not None and len(cached) <= 1 and cached is sender.cached(conversation_id):
            cached += items
        else:
            cached = None
        sender.wake(conversation_id, cached).waiting += len(items)


class _Retry(NamedTuple):
    tries: int = 0
    server_errors: int = 0
    not_before: float = 0.0


@dataclass(slots=True)
class _Worker:
    task: asyncio.Task[None] = field(init=False)
    should_look: bool = True
    timer: Job | None = None
    waiting: int = 0
    removed: str | None = None
    """The id of the last item that a turn's commit removed."""


class _Sender:
    """This process's work for one destination."""

    def __init__(self, name: str, store: Store) -> None:
        self.name = name
        self.destinations: list[Destination] = []
        """The last one is used. There are two while a model is swapped."""
        self.workers: dict[str, _Worker] = {}
        self.polling = asyncio.create_task(self._poll())
        self._store = store
        self._slots = asyncio.Semaphore(WORKERS_AT_ONCE)
        self._failure: str | None = None
        """Why the last send failed, so that an outage is not logged for each conversation."""
        self._cache: dict[str, list[Item]] = {}
        """The whole of short queues, which saves reading them. In any doubt an entry is dropped."""

    def cached(self, conversation_id: str) -> list[Item] | None:
        if self._cache and self._store.shared:
            self._cache.clear()
        return self._cache.get(conversation_id)

    def wake(self, conversation_id: str, cached: list[Item] | None = None) -> _Worker:
        if cached is None:
            self._cache.pop(conversation_id, None)
        if worker := self.workers.get(conversation_id):
            worker.should_look = True
        else:
            worker = self.workers[conversation_id] = _Worker()
            worker.task = asyncio.create_task(self._work(conversation_id, worker))
        return worker

    async def stop(self) -> None:
        self.destinations = []
        tasks = [self.polling, *(worker.task for worker in self.workers.values())]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

    async def _poll(self) -> None:
        while True:
            due: list[Job] = []
            if len(self.workers) < WORKERS_AT_ONCE:
                with suppress(Refusal):  # the store is down, and logs that itself
                    now = time.time()
                    due = await self._store.claim(self.name, now, LEASE_SECONDS, TIMERS_AT_ONCE)
            for timer in due:
                self.wake(timer.conversation_id).timer = timer
            await asyncio.sleep(POLL_SECONDS / 50 if len(due) == TIMERS_AT_ONCE else POLL_SECONDS)

    async def _work(self, conversation_id: str, worker: _Worker) -> None:
        is_empty = False
        try:
            async with self._slots:
                while worker.should_look and self.destinations:
                    timer, worker.timer, worker.should_look = worker.timer, None, False
                    is_empty = await retry_while_busy(partial(self._empty, conversation_id, worker))
                    if is_empty and timer:
                        await retry_while_busy(partial(self._store.finish, timer))
        except Exception:
            self._cache.pop(conversation_id, None)
            logger.exception("The %s failed in %r", self.name, conversation_id)
        else:
            if len(self._cache) >= CACHED_QUEUES:
                self._cache.clear()
            if is_empty:
                self._cache.setdefault(conversation_id, [])
        finally:
            del self.workers[conversation_id]

    async def _empty(self, conversation_id: str, worker: _Worker) -> bool:
        """Send a queue's items. Return `False` if one has to wait, and so the rest as well."""
        store = self._store
        async with store.lock(f"{self.name}\n{conversation_id}"):
            while True:
                items = self.cached(conversation_id)
                if items is None:
                    items = await store.peek(conversation_id, self.name, 2)
                if not items:
                    return True
                if retry := await self._send(items[0]):
                    self._cache.pop(conversation_id, None)
                    await retry_while_busy(partial(self._postpone, items[0], retry))
                    return False
                if worker.removed != items[0].id:
                    await retry_while_busy(partial(store.dequeue, conversation_id, items[0].id))
                del items[0]
                worker.waiting = max(0, worker.waiting - 1)
                if not items:
                    return True

    async def _send(self, item: Item) -> _Retry | None:
        """Return when to try again, or `None` if the item is done with."""
        destination, retry = self.destinations[-1], _Retry(*item.payload.pop(_RETRY, ()))
        if retry.not_before > time.time():
            return retry
        try:
            await _attempt(destination, item)
        except Exception as error:
            later = _next_try(destination, item, retry, error)
            cause = str(error) or type(error).__name__
            if not (later and (retry.tries or cause == self._failure)):
                logger.log(
                    logging.WARNING if later else logging.ERROR,
                    "The %s %s in %r: %s",
                    self.name,
                    "will try a message again" if later else "drops a message",
                    item.conversation_id,
                    cause,
                    exc_info=_bug_behind(error),
                    extra={"conversation_id": item.conversation_id},
                )
            self._failure = cause
            return later
        self._failure = None
        return None

    async def _postpone(self, item: Item, retry: _Retry) -> None:
        # Storing it again must not bring back the text of a conversation that has been deleted.
        head = await self._store.peek(item.conversation_id, self.name, 1)
        if head and head[0].id == item.id:
            kept = replace(item, payload={**item.payload, _RETRY: list(retry)})
            await self._store.enqueue([kept], _timer(item, retry.not_before))


async def _attempt(destination: Destination, item: Item) -> None:
    try:
        async with asyncio.timeout(destination.timeout):
            await destination.send(item)
    except ClientResponseError as error:  # from `raise_for_status`; it quotes the URL and its keys
        temporary = error.status >= 500 or error.status in (408, 429)
        raise HttpError(f"The receiver answered {error.status}.", temporary, error.status) from None


def _next_try(
    destination: Destination, item: Item, last: _Retry, error: Exception
) -> _Retry | None:
    status, asked = (error.status, error.retry_after) if isinstance(error, HttpError) else (None, 0)
    now, server_errors = time.time(), last.server_errors + (status == 500)
    due = now + max(asked, backoff(last.tries, FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS))
    if destination.max_age is not None:
        due = min(due, item.created + destination.max_age)
        if due <= now or server_errors >= MAX_SERVER_ERRORS:
            return None
    return None if is_final(error) else _Retry(last.tries + 1, server_errors, due)


def _bug_behind(error: BaseException) -> BaseException | None:
    """Only a bug gets a traceback."""
    if isinstance(error, Rejected):
        error = error.__cause__ or error
    return None if isinstance(error, BotError | OSError) else error


def _timer(item: Item, due: float) -> Job:
    return Job(item.conversation_id, item.queue, item.queue, due)


def _by_queue(items: list[Item]) -> Iterable[list[Item]]:
    queues: dict[str, list[Item]] = {}
    for item in items:
        queues.setdefault(item.queue, []).append(item)
    return queues.values()


async def _drain(senders: list[_Sender]) -> None:
    """Take on no other process's work, and wait for this one's. One sender may feed another."""
    await cancel_all(sender.polling for sender in senders)
    with suppress(TimeoutError):
        async with asyncio.timeout(DRAIN_SECONDS):
            while tasks := [worker.task for s in senders for worker in s.workers.values()]:
                await asyncio.wait(tasks)
