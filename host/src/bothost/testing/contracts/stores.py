"""What the host relies on in a store."""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, ClassVar

import pytest
from msgspec.structs import replace

from bothost._loading.plugins import PluginRegistry
from bothost._loading.project import open_project
from bothost.errors import Conflict
from bothost.events import Event, slot
from bothost.parts import Spec
from bothost.project import Source
from bothost.store import Commit, Item, Job, Match, Store, Stored, Summary
from bothost.testing.contracts.base import Contract


def _events(*values: Any) -> list[Event]:
    return [slot("n", value) for value in values]


class StoreContract(Contract):
    """Ids are random, so the tests can share a server's database."""

    durable: ClassVar[bool] = True
    """Whether a second store with the same settings finds the same data."""

    @pytest.fixture(autouse=True)
    def _fresh_place(self, tmp_path: Path) -> None:
        self.folder = tmp_path
        self.id = uuid.uuid4().hex

    @asynccontextmanager
    async def open_store(self) -> AsyncIterator[Store]:
        project = open_project(Source(self.folder), PluginRegistry(self.plugins, self.extra))
        store: Store = project.context().connect("stores", Spec(self.part, self.settings))
        project.problems.raise_errors()
        await store.start()
        try:
            yield store
        finally:
            await store.stop()

    async def load(self, store: Store) -> Stored:
        return replace(await store.load(self.id), updated=0.0)

    def job(self, name: str, due: float, **payload: Any) -> Job:
        return Job(self.id, name, self.id, due, payload)

    def item(self, number: int, queue: str = "q") -> Item:
        """Neither ids nor times rise with the numbers."""
        return Item(self.id, queue, {"n": number}, f"{queue}{-number % 7}.{number}", 1e9 - number)

    async def test_a_working_store_is_ready_and_checking_leaves_no_conversation(self) -> None:
        async with self.open_store() as store:
            before = await store.conversations(1)
            await store.check()
            assert await store.conversations(1) == before

    async def test_an_unknown_conversation_is_empty(self) -> None:
        async with self.open_store() as store:
            assert await self.load(store) == Stored()
            assert await store.events(self.id) == []
            assert await store.answer(self.id, "m") is None

    async def test_the_log_can_be_read_from_any_position(self) -> None:
        log = _events(*range(6))
        async with self.open_store() as store:
            for start, end in [(0, 3), (3, 4), (4, 6)]:
                await store.commit(Commit(self.id, start, log[start:end]))
            for since in range(8):
                assert await store.events(self.id, since) == log[since:]

    async def test_values_come_back_exactly(self) -> None:
        values: list[Any] = [
            True,
            1,
            1.0,
            0.1,
            10**30,
            None,
            "",
            "nul\0 '\" 你好 🙂",
            {"b": [], "a": {}},
        ]
        async with self.open_store() as store:
            await store.commit(Commit(self.id, 0, _events(*values)))
            assert repr([event["value"] for event in await store.events(self.id)]) == repr(values)

    async def test_similar_ids_are_different_conversations(self) -> None:
        ids = [self.id + end for end in ("", "a", "A", "a ", "á", "%", "'", "/a", "🙂" * 200)]
        async with self.open_store() as store:
            await asyncio.gather(*(store.commit(Commit(id_, 0, _events(id_))) for id_ in ids))
            for id_ in ids:
                assert await store.events(id_) == _events(id_)

    async def test_loading_starts_at_the_latest_snapshot(self) -> None:
        async with self.open_store() as store:
            await store.commit(Commit(self.id, 0, _events(0)))
            assert await self.load(store) == Stored(events=_events(0))
            await store.commit(Commit(self.id, 1, _events(1), "web", snapshot={"at": 2}))
            await store.commit(Commit(self.id, 2, _events(2, 3), "web", snapshot={"at": 4}))
            assert await self.load(store) == Stored("web", {"at": 4}, 4, [])
            await store.commit(Commit(self.id, 4, _events(4), "sms"))
            assert await self.load(store) == Stored("sms", {"at": 4}, 4, _events(4))
            assert await store.events(self.id) == _events(*range(5))

    async def test_a_wrong_version_is_a_conflict_that_changes_nothing(self) -> None:
        kept = self.job("kept", 1)
        async with self.open_store() as store:
            await store.commit(Commit(self.id, 0, _events(0, 1), "web", schedule=[kept]))
            for version in (0, 1, 3):
                rest: Any = ("sms", "m", {"at": 9}, ["kept"], [self.job("new", 1)])
                with pytest.raises(Conflict):
                    await store.commit(Commit(self.id, version, _events(9), *rest))
            assert await self.load(store) == Stored("web", events=_events(0, 1))
            assert await store.answer(self.id, "m") is None
            assert await store.claim(self.id, 5, 1, 10) == [kept]

    async def test_one_of_racing_commits_wins(self) -> None:
        async with self.open_store() as store:
            racers = (store.commit(Commit(self.id, 0, _events(*range(n)))) for n in range(1, 9))
            results = await asyncio.gather(*racers, return_exceptions=True)
            assert sum(isinstance(result, Conflict) for result in results) == 7
            assert await store.events(self.id) == _events(*range(results.index(None) + 1))

    async def test_a_bad_commit_fails_alone(self) -> None:
        commits = [Commit(f"{self.id}{n}", 0, _events(n)) for n in range(8)]
        commits[2].expected_version = 5
        commits[5].schedule = [self.job("bad", 1, not_json=object())]
        async with self.open_store() as store:
            results = await asyncio.gather(*map(store.commit, commits), return_exceptions=True)
            for n, commit in enumerate(commits):
                assert (results[n] is not None) == (n in (2, 5))
                expected = [] if results[n] else commit.events
                assert await store.events(commit.conversation_id) == expected

    async def test_a_message_id_finds_its_own_commit(self) -> None:
        async with self.open_store() as store:
            await store.commit(Commit(self.id, 0, _events(0), message_id="m"))
            await store.commit(Commit(self.id, 1, _events(1, 2), message_id="M"))
            assert await store.answer(self.id, "m") == _events(0)
            assert await store.answer(self.id, "M") == _events(1, 2)
            assert await store.answer(f"{self.id}2", "m") is None

    async def test_due_jobs_are_leased_oldest_first(self) -> None:
        now = 1_800_000_000.25
        first, second, later = (self.job(str(n), now + n, n=n) for n in (-2, -1, 100))
        async with self.open_store() as store:
            for job in (later, second, first, Job(self.id, "other", f"{self.id}2", 0)):
                await store.schedule(job)
            assert await store.claim(self.id, now, 10, 1) == [first]
            assert await store.claim(self.id, now, 10, 5) == [second]
            assert await store.claim(self.id, now + 9, 10, 5) == []
            await store.finish(second)
            assert await store.claim(self.id, now + 11, 10, 5) == [first]

    async def test_claims_made_at_once_share_the_jobs(self) -> None:
        jobs = [self.job(str(n), 1_800_000_000 + n / 7) for n in range(5)]
        async with self.open_store() as store:
            await asyncio.gather(*map(store.schedule, jobs))
            looks = await asyncio.gather(*(store.claim(self.id, 2e9, 0, 2) for _ in range(2)))
            assert looks == [jobs[:2]] * 2  # with no lease, nothing is hidden
            shares = await asyncio.gather(*(store.claim(self.id, 2e9, 1, 2) for _ in range(4)))
            assert sorted(map(len, shares)) == [0, 1, 2, 2]
            await asyncio.gather(*(store.finish(job) for share in shares for job in share))
            assert await store.claim(self.id, 3e9, 1, 9) == []

    async def test_a_commit_cancels_jobs_and_then_schedules(self) -> None:
        old, new = [self.job("a", 1), self.job("b", 1)], self.job("b", 2)
        async with self.open_store() as store:
            await store.commit(Commit(self.id, 0, _events(0), schedule=old))
            await store.commit(Commit(self.id, 1, _events(1), cancel=["a", "b"], schedule=[new]))
            assert await store.claim(self.id, 5, 1, 10) == [new]

    async def test_a_job_is_cancelled_whether_or_not_it_is_claimed(self) -> None:
        claimed, waiting, kept = self.job("a", 1), self.job("b", 2), self.job("c", 3)
        async with self.open_store() as store:
            await asyncio.gather(*map(store.schedule, (claimed, waiting, kept)))
            assert await store.claim(self.id, 5, 1, 1) == [claimed]
            await asyncio.gather(*(store.cancel(self.id, name) for name in ("a", "b", "absent")))
            assert await store.claim(self.id, 9, 1, 10) == [kept]

    async def test_finishing_spares_a_job_that_was_scheduled_again(self) -> None:
        async with self.open_store() as store:
            await store.schedule(self.job("a", 1))
            [claimed] = await store.claim(self.id, 5, 100, 10)
            await store.schedule(self.job("a", 1))
            await store.finish(claimed)
            assert await store.claim(self.id, 5, 100, 10) == [claimed]

    async def test_items_come_in_the_order_of_their_commits(self) -> None:
        items, other = [self.item(n) for n in range(12)], self.item(0, "Q")
        async with self.open_store() as store:
            await store.enqueue(items[:3], self.job("look", 1))
            await store.commit(Commit(self.id, 0, _events(0), enqueue=[other, *items[3:11]]))
            await store.enqueue(items[11:])
            assert await store.peek(self.id, "q", 99) == items
            assert await store.peek(self.id, "q", 2) == items[:2]
            assert await store.peek(self.id, "Q", 99) == [other]
            assert await store.peek(f"{self.id}2", "q", 99) == []
            assert await store.claim(self.id, 5, 1, 10) == [self.job("look", 1)]

    async def test_items_leave_by_id_and_are_replaced_in_their_place(self) -> None:
        a, b, c, d = map(self.item, range(4))
        changed = replace(b, payload={"tries": 1})
        async with self.open_store() as store:
            await store.enqueue([a, b, c, d])
            await store.enqueue([changed])
            for item_id in (c.id, c.id, "absent"):
                await store.dequeue(self.id, item_id)
            await store.dequeue(f"{self.id}2", d.id)
            await store.commit(Commit(self.id, 0, _events(0), dequeue=[a.id], enqueue=[a]))
            assert await store.peek(self.id, "q", 9) == [changed, d, a]

    async def test_a_write_that_fails_changes_no_queue_and_no_key(self) -> None:
        kept, new = self.item(0), self.item(1)
        late = Commit(self.id, 1, _events(0), dequeue=[kept.id], enqueue=[new], keys=[self.id])
        async with self.open_store() as store:
            await store.enqueue([kept])
            with pytest.raises(Conflict):
                await store.commit(late)
            with pytest.raises(TypeError):
                await store.enqueue([new], self.job("bad", 1, not_json=object()))
            assert await store.peek(self.id, "q", 9) == [kept]
            assert await store.find(self.id, 9) == []

    async def test_a_key_finds_its_conversations_the_latest_first(self) -> None:
        ann, bob, key, now = f"{self.id}a", f"{self.id}b", self.id.ljust(255, "🙂"), time.time()
        async with self.open_store() as store:
            await store.commit(Commit(ann, 0, _events(0, 1), updated=now - 3, keys=[key, ann]))
            await store.commit(Commit(bob, 0, _events(0), updated=now - 2, keys=[key, key]))
            await store.commit(Commit(ann, 2, _events(2), updated=now - 1))
            assert await store.find(key, 9) == [Match(bob, 1), Match(ann, 2)]
            await store.commit(Commit(ann, 3, _events(3), updated=now, keys=[key]))
            assert await store.find(key, 1) == [Match(ann, 4)]
            assert await store.find(ann, 9) == [Match(ann, 2)]
            assert await store.find(f"{self.id}A", 9) == []

    async def test_items_and_keys_go_with_their_conversation(self) -> None:
        other = replace(self.item(0), conversation_id=f"{self.id}2")
        async with self.open_store() as store:
            for item in (self.item(0), other):
                id_ = item.conversation_id
                await store.commit(Commit(id_, 0, _events(0), enqueue=[item], keys=[self.id]))
            await store.delete(self.id)
            assert await store.peek(self.id, "q", 9) == []
            assert await store.peek(other.conversation_id, "q", 9) == [other]
            assert await store.find(self.id, 9) == [Match(other.conversation_id, 1)]
            await store.enqueue([self.item(1)])
            assert not await store.delete(self.id)
            assert await store.peek(self.id, "q", 9) == []

    async def test_conversations_are_listed_newest_first_in_pages(self) -> None:
        now = time.time()
        ids = [f"{self.id}{n}" for n in range(5)]
        async with self.open_store() as store:
            for id_, age in zip(ids, [9, 5, 5, 5, 1], strict=True):
                await store.commit(Commit(id_, 0, _events(0), updated=now - age))
            await store.commit(Commit(ids[0], 1, _events(1, 2), "web", updated=now))
            listed = page = await store.conversations(2)
            while page := await store.conversations(2, page[-1]):
                assert len(page) <= 2
                listed += page
            ours = [summary for summary in listed if summary.conversation_id in ids]
            assert [s.conversation_id for s in ours] == [ids[n] for n in (0, 4, 3, 2, 1)]
            assert ours[0] == await store.summary(ids[0]) == Summary(ids[0], "web", 3, now)

    async def test_deleting_leaves_nothing_and_spares_the_others(self) -> None:
        other = Job(f"{self.id}2", "a", self.id, 1)
        async with self.open_store() as store:
            await store.commit(Commit(other.conversation_id, 0, _events(0), schedule=[other]))
            jobs = [self.job("a", 1)]
            await store.commit(Commit(self.id, 0, _events(0), "web", "m", {"at": 1}, [], jobs))
            assert [await store.delete(self.id) for _ in range(2)] == [True, False]
            assert await store.load(self.id) == Stored()
            assert await store.summary(self.id) is None
            assert await store.answer(self.id, "m") is None
            assert self.id not in [s.conversation_id for s in await store.conversations()]
            assert await store.claim(self.id, 5, 1, 10) == [other]
            assert await store.events(other.conversation_id) == _events(0)
            with pytest.raises(Conflict):
                await store.commit(Commit(self.id, 1, _events(1)))

    async def test_a_remembered_conversation_is_not_current_once_deleted(self) -> None:
        async with self.open_store() as store:
            await store.commit(Commit(self.id, 0, _events(0)))
            remembered = self.id, 1, (await store.load(self.id)).updated
            assert await store.is_current(*remembered)
            await store.delete(self.id)
            assert not await store.is_current(*remembered)
            await store.commit(Commit(self.id, 0, _events("as long, but another")))
            assert not await store.is_current(*remembered)

    async def test_data_outlives_the_store(self) -> None:
        if not self.durable:
            pytest.skip("this store is not durable")
        job = self.job("a", 1)
        async with self.open_store() as store:
            await store.commit(Commit(self.id, 0, _events(0), "web", "m", {"at": 1}, [], [job]))
        async with self.open_store() as store:
            assert await self.load(store) == Stored("web", {"at": 1}, 1, [])
            assert await store.answer(self.id, "m") == _events(0)
            assert await store.claim(self.id, 5, 1, 10) == [job]

    async def test_two_stores_on_the_same_data_say_so_and_agree(self) -> None:
        if not self.durable:
            pytest.skip("this store is not durable")
        async with self.open_store() as one, self.open_store() as two:
            assert one.shared
            assert two.shared
            jobs = [self.job(str(n), n) for n in range(6)]
            await one.commit(Commit(self.id, 0, _events(0), schedule=jobs))
            racers = (store.commit(Commit(self.id, 1, _events(1))) for store in (one, two))
            results = await asyncio.gather(*racers, return_exceptions=True)
            assert {type(result) for result in results} == {Conflict, type(None)}
            assert await two.events(self.id) == _events(0, 1)
            claims = await asyncio.gather(*(s.claim(self.id, 9, 9, 4) for s in (one, two)))
            rest = await one.claim(self.id, 9, 9, 9)  # a claim may pass over what another looks at
            assert sorted([*claims[0], *claims[1], *rest], key=lambda job: job.due) == jobs

    async def test_two_stores_only_ever_add_to_the_end_of_a_queue(self) -> None:
        if not self.durable:
            pytest.skip("this store is not durable")
        views: list[list[Item]] = []

        async def add(store: Store, numbers: range) -> None:
            for number in numbers:
                await store.enqueue([self.item(number)])
                views.append(await store.peek(self.id, "q", 99))

        async with self.open_store() as one, self.open_store() as two:
            await asyncio.gather(add(one, range(10)), add(two, range(10, 20)))
        async with self.open_store() as store:
            items = await store.peek(self.id, "q", 99)
        assert all(view == items[: len(view)] for view in views)
        numbers = [item.payload["n"] for item in items]
        assert sorted(numbers, key=lambda number: number // 10) == [*range(20)]

    async def test_two_stores_take_turns_with_a_conversation(self) -> None:
        if not self.durable:
            pytest.skip("this store is not durable")

        async def append(store: Store) -> None:
            for _ in range(5):
                async with store.lock(self.id):
                    version = len(await store.events(self.id))
                    await store.commit(Commit(self.id, version, _events(version)))

        async with self.open_store() as one, self.open_store() as two, asyncio.timeout(30):
            async with one.lock(f"{self.id}2"):  # another conversation is not in the way
                await asyncio.gather(append(one), append(two))
            assert await one.events(self.id) == _events(*range(10))

    async def test_each_store_hears_each_broadcast_once_and_in_order(self) -> None:
        if not self.durable:
            pytest.skip("this store is not durable")
        messages = [{"id": self.id, "text": "é" * length} for length in (1, 100_000, 0)]
        async with self.open_store() as one, self.open_store() as two, asyncio.timeout(30):
            heard = [asyncio.Queue[Any](), asyncio.Queue[Any]()]
            one.on_broadcast, two.on_broadcast = (queue.put_nowait for queue in heard)
            for sender in (one, two):
                for message in messages:
                    await sender.broadcast(message)
                for queue in heard:
                    assert [await queue.get() for _ in messages] == messages
            assert all(queue.empty() for queue in heard)
