"""What an event broker costs a turn, and how fast a backlog drains.

python benchmarks/brokers.py [AMQP_URL]
"""

import asyncio
import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

from confluent_kafka import Producer
from counting import BOT
from harness import markdown

from bothost import Incoming
from bothost.app import connect_store, create_bot, read_project, ready_model
from bothost.project import Source
from bothost.testing import write_files

TURNS = 4_000
"""Of five events each."""


async def measure(folder: Path, broker: dict | None, senders: int, turns=0, waits=False):
    """Take turns on SQLite, and return the CPU and wall seconds until their events have gone."""
    write_files(folder, {**BOT, "endpoints.yml": json.dumps({"event_broker": broker})})
    project = read_project(Source(folder))
    model = await asyncio.to_thread(ready_model, project)
    async with create_bot(model, connect_store(project.context())) as bot:

        async def talk(sender: str) -> None:
            for _ in range(turns // senders):
                await bot.handle(Incoming(sender, "/count", "rest"))

        cpu, wall = time.process_time(), time.monotonic()
        await asyncio.gather(*(talk(str(number)) for number in range(senders)))
        for number in range(senders if waits else 0):
            while await bot.store.peek(str(number), "event broker", 1):  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        return time.process_time() - cpu, time.monotonic() - wall


async def main(scratch: Path) -> None:
    mock = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    [server] = mock.list_topics(timeout=30).brokers.values()
    down = {"type": "file", "path": "bot.yml/events"}
    brokers = {
        "none": None,
        "one that is down": down,
        "file": {"type": "file"},
        "SQLite": {"type": "sql"},
        "Kafka's mock, in this process": {"type": "kafka", "url": f"{server.host}:{server.port}"},
    }
    if sys.argv[1:]:
        brokers = {"RabbitMQ": {"url": sys.argv[1], "queues": "benchmark"}, **brokers}
    for senders in (400, 1):
        await measure(scratch / str(senders), down, senders, TURNS)
    rows = []
    for name, broker in brokers.items():
        works = broker not in (None, down)
        cpu, _ = await measure(scratch / name, broker, 40, TURNS, waits=works)
        rows.append([name, f"{TURNS / cpu:,.0f}", "", ""])
        for column, senders in [(2, 400), (3, 1)] if works else []:
            folder = shutil.copytree(scratch / str(senders), scratch / f"{name} {senders}")
            cpu, wall = await measure(folder, broker, senders, waits=True)
            rows[-1][column] = f"{wall:.1f} s ({cpu:.1f} s of CPU)"
        print(*rows[-1], sep=" | ", file=sys.stderr)
    backlogs = [f"20,000 waiting events, in {where}" for where in ("400 conversations", "one")]
    print(markdown(["Broker", "Turns per CPU second", *backlogs], rows))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary)))
