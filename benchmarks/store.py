"""Print what each store costs, as Markdown. It needs Linux, PostgreSQL, MariaDB and Redis.

python benchmarks/store.py

bothost gets one core. The load and the throwaway database servers share another.
"""

import asyncio
import json
import os
import statistics
import tempfile
import time
import uuid
from contextlib import ExitStack
from pathlib import Path

from counting import BOT, Load, make_bot
from harness import BOTHOST, LOAD_CORE, cpu_seconds, markdown, resident_megabytes, serving
from redis import Redis

from bothost import Bot, Incoming
from bothost._runtime.conversations import Conversations
from bothost.limits import Limits
from bothost.parts import Spec
from bothost.testing import open_bot
from bothost_stores.testing import ThrowawayMariaDb, ThrowawayPostgreSql, ThrowawayRedis

LOAD_SECONDS = 2
CONVERSATIONS = 10_000, 50_000
LONG = 10_000


async def measure_load(port: int, users: int, pids: list[int], seconds: float) -> list[float]:
    """Turns a second, and each process's microseconds of CPU for a turn."""
    load, before, started = Load([port], users), list(map(cpu_seconds, pids)), time.monotonic()
    await load.run(lambda: time.monotonic() - started > seconds)
    assert not load.failures, load.failures
    rate = load.turns / (time.monotonic() - started)
    spent = (cpu_seconds(pid) - earlier for pid, earlier in zip(pids, before, strict=True))
    return [rate, *(cpu / load.turns * 1e6 for cpu in spent)]


async def measure_serving(folder: Path, servers: list) -> list[str]:
    with serving([*BOTHOST, "serve"], make_bot(folder, *servers)) as (port, pid):
        pids = [pid, *(server.process.pid for server in servers)]
        await measure_load(port, 32, pids, LOAD_SECONDS / 4)
        rate, own, *theirs = await measure_load(port, 32, pids, LOAD_SECONDS)
        crowded_rate, *_ = await measure_load(port, 320, pids, LOAD_SECONDS)
        lone_rate, *_ = await measure_load(port, 1, pids, LOAD_SECONDS / 2)
    figures = [f"{figure:,.0f}" for figure in (rate, crowded_rate, own)]
    return [*figures, " + ".join(f"{cpu:,.0f}" for cpu in theirs), f"{1000 / lone_rate:.2f}"]


async def throughput(scratch: Path) -> str:
    with ExitStack() as stack:
        kinds = ThrowawayPostgreSql, ThrowawayMariaDb, ThrowawayRedis
        postgresql, mariadb, redis = (stack.enter_context(kind()) for kind in kinds)
        locks = stack.enter_context(ThrowawayRedis("--appendonly", "no"))
        setups = {
            "SQLite": [],
            "PostgreSQL": [postgresql],
            "PostgreSQL, locks in Redis": [postgresql, locks],
            "MariaDB": [mariadb],
            "Redis": [redis],
        }
        rows = [[name, *await measure_serving(scratch / name, s)] for name, s in setups.items()]
    rates = ["Turns a second, 32 users", "320 users"]
    costs = ["CPU a turn in bothost (µs)", "In the store (µs)", "One user's turn (ms)"]
    return markdown(["Store", *rates, *costs], rows)


async def redis_channel(folder: Path) -> str:
    """32 users who each wait for an answer, as on REST."""
    with ThrowawayRedis("--appendonly", "no") as medium:
        make_bot(folder).joinpath("credentials.yml").write_text(
            json.dumps({"rest": {}, "redis": {"url": medium.url}})
        )
        with serving([*BOTHOST, "serve"], folder) as (port, _):
            await measure_load(port, 32, [], LOAD_SECONDS / 4)
            [rest] = await measure_load(port, 32, [], LOAD_SECONDS)
            streams = measure_streams(medium.url, 32)
    rows = [["REST", f"{rest:,.0f}"], ["Redis", f"{streams:,.0f}"]]
    return markdown(["Channel, on SQLite", "Turns a second, 32 users"], rows)


def measure_streams(url: str, users: int) -> float:
    senders, position, turns, started = list(range(users)), "0", 0, time.monotonic()
    with Redis.from_url(url, protocol=2) as client:
        while (elapsed := time.monotonic() - started) < LOAD_SECONDS:
            pipeline = client.pipeline(transaction=False)
            for sender in senders:
                pipeline.xadd("bothost:in", {"sender": sender, "message": "/count"})
            *_, [(_, answers)] = pipeline.xread({"bothost:out": position}, block=4_000).execute()
            assert all(b"replies" in fields for _, fields in answers), answers
            senders = [fields[b"recipient_id"] for _, fields in answers]
            position, turns = answers[-1][0], turns + len(answers)
    return turns / elapsed


async def count(bot: Bot, name: str) -> None:
    await bot.handle(Incoming(name, "/count", "rest"))


async def memory(bot: Bot) -> str:
    rows = []
    for total in range(100, max(CONVERSATIONS) + 1, 100):
        await asyncio.gather(*(count(bot, uuid.uuid4().hex) for _ in range(100)))
        if total in CONVERSATIONS:
            rows.append([f"{total:,}", f"{resident_megabytes(os.getpid()):.0f}"])
    return markdown(["Conversations in SQLite", "Resident memory (MB)"], rows)


async def reopening(bot: Bot) -> str:
    """Over 40 lengths in a row, so that every distance from the last snapshot is met."""

    async def reopen(name: str) -> float:
        forgetful = Conversations(bot.model, bot.store, Limits())
        cpu = time.process_time()
        async with forgetful.turn(name):
            return (time.process_time() - cpu) * 1e6

    rows = []
    for length in (10, LONG):
        name, times = uuid.uuid4().hex, []
        for turns in range(1, length + 41):
            await count(bot, name)
            if turns >= length:
                times.append(statistics.median([await reopen(name) for _ in range(3)]))
        figures = f"{statistics.median(times):,.0f}", f"{max(times):,.0f}"
        rows.append([f"{length:,} to {length + 40:,}", *figures])
    return markdown(["Turns in SQLite", "Median CPU to reopen (µs)", "Worst"], rows)


async def main(scratch: Path) -> None:
    async with open_bot(BOT, store=Spec("sql")) as handle:
        tables = [await memory(handle.bot), await reopening(handle.bot)]
    tables = [await throughput(scratch), await redis_channel(scratch / "channel"), *tables]
    print(*tables, sep="\n\n")


if __name__ == "__main__":
    os.sched_setaffinity(0, {LOAD_CORE})
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary)))
