"""Print the CPU time of the SQL store's commits and reads, all threads included.

python benchmarks/store.py [URL]
"""

import asyncio
import sys
import tempfile
import time
import uuid
from pathlib import Path

from bothost import events
from bothost.parts import Spec
from bothost.plugins import Registry
from bothost.project import Project, Source
from bothost.store import Commit, Store

OPERATIONS = 6_400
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
            await store.events(name, turns * len(TURN))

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


async def main(folder: Path, url: str | None = None) -> None:
    project = Project(Source(folder), Registry())
    store = project.context().connect("stores", Spec("sql", {"url": url}))
    project.problems.raise_errors()
    await store.start()
    print("| Operation | Users | CPU (µs) | A second |\n| --- | ---: | ---: | ---: |")
    for users in (32, 1):
        await measure(store, users)
    await store.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch), *sys.argv[1:]))
