"""What the console costs: its overview on a large store, and a turn with it on and off."""

import argparse
import asyncio
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import aiohttp
import sqlalchemy as sa
from harness import BOTHOST, cpu_seconds, markdown, serving

from bothost.store import Commit
from bothost.testing import open_bot
from bothost_stores.sql import writes
from bothost_stores.sql.migrations import migrate
from bothost_stores.sql.schema import commits
from bothost_stores.testing import ThrowawayPostgreSql

PASSWORD = "only for this benchmark"
CONSOLE = f"console: {{operators: {{Sam: {PASSWORD}}}}}\n"
BOT = """
intents: [greet, human, order]
flows:
  order:
    description: Order a drink
    nlu_trigger: [intent: order]
    steps:
    - {collect: drink, ask: "Which drink?"}
    - {collect: size, ask: "Which size?"}
    - say: One {size} {drink}.
responses:
  utter_greet: [{text: Hello.}]
  utter_default: [{text: "Pardon?"}]
  utter_handoff: [{text: One moment., handoff: true}]
rules:
- {rule: greet, steps: [{intent: greet}, {action: utter_greet}]}
- {rule: human, steps: [{intent: human}, {action: utter_handoff}]}
pipeline: [{name: RegexMessageHandler}]
policies: [{name: RulePolicy}]
"""
UNANSWERED = "what about this"
CHATS = [
    ["/greet", "/order", "tea", "large", "/greet"],
    ["/greet", "/greet", UNANSWERED, "/order", "tea"],
    ["/order", "tea", "small", UNANSWERED, "/human"],
    ["/order", "cancel", "/order", "coffee", "small"],
]
DAYS = 90
AT_ONCE = 500


async def recorded_chats() -> list[list[list[dict]]]:
    """The events of each turn of each chat, as a real bot with a console stores them."""
    async with open_bot({"bot.yml": BOT + CONSOLE}) as bot, bot.serve():
        chats, turns = [], []
        bot.bot.observers.append(lambda turn: turns.append(turn.new_events))
        for number, texts in enumerate(CHATS):
            for text in texts:
                await bot.say(text, str(number), channel="rest")
            chats.append(turns[-len(texts) :])
    return chats


def fill(url: str, turns: int) -> None:
    """Each unanswered question is another, which is the most work for the overview."""
    chats, chance = asyncio.run(recorded_chats()), random.Random(0)
    total, first = turns // len(CHATS[0]), time.time() - (DAYS - 1) * 86_400

    def rows(number: int) -> Iterator[dict]:
        at, version = first + number / total * (DAYS - 1.1) * 86_400, 0
        unique = {"text": f"{UNANSWERED} {number}"}
        for turn in chance.choice(chats):
            at += 10
            events = [
                {**event, "timestamp": at, **(unique if event.get("text") == UNANSWERED else {})}
                for event in turn
            ]
            yield writes.commit(Commit(f"user {number}", version, events, "rest", updated=at))[0][1]
            version += len(events)

    engine = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.begin() as connection:
        migrate(connection)
        for start in range(0, total, AT_ONCE):
            numbers = range(start, min(total, start + AT_ONCE))
            connection.execute(commits.insert(), [row for n in numbers for row in rows(n)])
        connection.exec_driver_sql("ANALYZE")
    engine.dispose()


async def chat(http: aiohttp.ClientSession, name: str) -> None:
    for text in CHATS[0]:
        await http.post("/webhooks/rest/webhook", json={"sender": name, "message": text})


def client(port: int) -> aiohttp.ClientSession:
    jar = aiohttp.CookieJar(unsafe=True)
    return aiohttp.ClientSession(f"http://127.0.0.1:{port}", cookie_jar=jar, raise_for_status=True)


async def sign_in(http: aiohttp.ClientSession) -> None:
    body = {"name": "Sam", "password": PASSWORD}
    await http.post("/console/sign-in", json=body, headers={"X-CSRF-Token": "none"})


async def read(http: aiohttp.ClientSession, path: str, **query: object) -> dict:
    async with http.get(f"/console/{path}", params={"days": DAYS, **query}) as answer:
        return await answer.json()


async def until_counted(http: aiohttp.ClientSession) -> dict:
    while not (figures := await read(http, "overview"))["is_complete"]:  # noqa: ASYNC110
        await asyncio.sleep(10)
    return figures


async def measure_pages(port: int, pid: int, turns: int) -> list[str]:
    async with client(port) as http:
        await sign_in(http)
        counted = sum((await until_counted(http))["daily"]["messages"])
        assert counted == turns, f"{counted} turns were counted"
        cells = [f"{cpu_seconds(pid):.0f} s"]
        for path, query in (("overview", {}), ("conversations", {"name": "fallback"})):
            seconds = []
            for round_ in range(20):
                await asyncio.gather(*(chat(http, f"{path} {round_} {n}") for n in range(10)))
                started = time.perf_counter()
                await read(http, path, **query)
                seconds.append(time.perf_counter() - started)
            cells.append(f"{1000 * median(seconds):.0f} / {1000 * max(seconds):.0f} ms")
    return cells


def large_store(kind: str, turns: int) -> list[str]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = f"sqlite:///{folder}/store.db"
        if kind == "PostgreSQL":
            url = stack.enter_context(ThrowawayPostgreSql()).url
        (folder / "bot.yml").write_text(f"{BOT}{CONSOLE}tracker_store: {{url: '{url}'}}")
        fill(url, turns)
        server = stack.enter_context(serving([*BOTHOST, "serve", "--workers", 2], folder))
        cells = asyncio.run(measure_pages(*server, turns))
        size = (folder / ".bothost/console.db").stat().st_size
    return [kind, *cells, f"{size / 2**20:.0f} MB"]


def turn_cost(console: str, chats: int) -> str:
    async def load(port: int, pid: int) -> float:
        async with client(port) as http:
            await chat(http, "warm")
            if console:
                await sign_in(http)
            cpu = cpu_seconds(pid)
            for start in range(0, chats, 50):
                await asyncio.gather(*(chat(http, str(start + n)) for n in range(50)))
            if console:
                await until_counted(http)
            return cpu_seconds(pid) - cpu

    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "bot.yml").write_text(BOT + console)
        with serving([*BOTHOST, "serve"], Path(scratch)) as server:
            return f"{1000 * asyncio.run(load(*server)) / chats / len(CHATS[0]):.2f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1_000_000)
    parser.add_argument("--stores", nargs="*", default=["SQLite", "PostgreSQL"])
    parser.add_argument("--chats", type=int, default=3_000, help="for the cost of a turn")
    options = parser.parse_args()
    header = ["Store", "Start and first count, CPU", "Overview, median / worst", "A list", "Index"]
    if options.stores:
        print(markdown(header, [large_store(kind, options.turns) for kind in options.stores]))
    if not options.chats:
        return
    costs = [
        ["off", turn_cost("", options.chats)],
        ["on, and counted", turn_cost(CONSOLE, options.chats)],
    ]
    print(markdown(["Console", "CPU for a turn"], costs))


if __name__ == "__main__":
    main()
