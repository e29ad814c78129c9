"""Print what a store costs: CPU time with all threads included, and memory. It needs Linux.

python benchmarks/store.py [URL]

It leaves its conversations behind, so give it a throwaway database.
"""

import asyncio
import re
import statistics
import sys
import time
import uuid
from pathlib import Path

from bothost import Bot, Incoming, events
from bothost.conversations import Conversations
from bothost.limits import Limits
from bothost.parts import Spec
from bothost.store import Commit, Store
from bothost.testing import open_bot

OPERATIONS = 6_400
CONVERSATIONS = 100_000
BOT = """
intents: [hello]
responses: {utter_hello: Hello}
rules: [{rule: hello, steps: [intent: hello, action: utter_hello]}]
"""
RANKING = [{"name": f"intent_{number}", "confidence": number / 97} for number in range(10)]
TURN = [
    events.user("what is my balance", {"intent": RANKING[0], "intent_ranking": RANKING}),
    events.action("utter_balance", "RulePolicy", 1.0),
    events.bot("Your balance is 12 euros."),
    events.action(events.LISTEN, "RulePolicy", 1.0),
]


async def measure(store: Store, users: int) -> None:
    turns = OPERATIONS // users

    async def commit(name: str) -> None:
        for turn in range(turns):
            await store.commit(Commit(name, turn * len(TURN), TURN, "rest"))

    async def check_for_news(name: str) -> None:
        for _ in range(turns):
            await store.summary(name)

    async def load_new(name: str) -> None:
        for turn in range(turns):
            await store.load(f"{name} {turn}")

    names = [uuid.uuid4().hex for _ in range(users)]
    for work in (commit, check_for_news, load_new):
        cpu, wall = time.process_time(), time.perf_counter()
        await asyncio.gather(*map(work, names))
        cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
        figures = f"{cpu / OPERATIONS * 1e6:,.0f} | {OPERATIONS / wall:,.0f}"
        print(f"| {work.__name__.replace('_', ' ')} | {users} | {figures} |")


async def greet(bot: Bot, name: str) -> None:
    await bot.handle(Incoming(name, "/hello", "rest"))


async def measure_memory(bot: Bot) -> None:
    print("\n| Conversations | Memory (MB) |\n| ---: | ---: |")
    for count in range(100, CONVERSATIONS + 1, 100):
        await asyncio.gather(*(greet(bot, uuid.uuid4().hex) for _ in range(100)))
        if count % (CONVERSATIONS // 5) == 0:
            print(f"| {count:,} | {resident_megabytes():.0f} |")


def resident_megabytes() -> float:
    return int(re.search(r"VmRSS:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


async def measure_reopening(bot: Bot) -> None:
    """Over 40 lengths in a row, so that every distance from the last snapshot is met."""

    async def reopen(name: str) -> float:
        forgetful = Conversations(bot.model, bot.store, Limits())
        cpu = time.process_time()
        async with forgetful.turn(name):
            return (time.process_time() - cpu) * 1e6

    short, long = uuid.uuid4().hex, uuid.uuid4().hex
    for name in [short] * 10 + [long] * 10_000:
        await greet(bot, name)
    times = {"10": [], "10,000 to 10,040": []}
    for _ in range(40):
        for name, row in zip((short, long), times.values(), strict=True):
            row.append(statistics.median([await reopen(name) for _ in range(3)]))
        await greet(bot, long)
    print("\n| Turns | Median CPU to reopen (µs) | Worst |\n| ---: | ---: | ---: |")
    for turns, row in times.items():
        print(f"| {turns} | {statistics.median(row):,.0f} | {max(row):,.0f} |")


async def main(url: str = "") -> None:
    spec = Spec("redis" if url.startswith("redis") else "sql", {"url": url})
    async with open_bot({"bot.yml": BOT}, store=spec) as handle:
        print("| Operation | Users | CPU (µs) | A second |\n| --- | ---: | ---: | ---: |")
        for users in (32, 1):
            await measure(handle.bot.store, users)
        await measure_reopening(handle.bot)
        await measure_memory(handle.bot)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
