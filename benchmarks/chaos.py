"""Serve one bot from several processes, on throwaway database servers. It needs Linux.

python benchmarks/chaos.py             kill processes and databases, then audit every turn
python benchmarks/chaos.py throughput  turns a second on each store, and what a turn costs it
"""

import asyncio
import itertools
import json
import os
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import AsyncExitStack, ExitStack, suppress
from pathlib import Path

import aiohttp
import psycopg
import pymysql
import redis

from bothost.bot import connect_store
from bothost.project import Source, read_project
from bothost.testing import write_files
from bothost_stores.testing import ThrowawayMariaDb, ThrowawayPostgreSql, ThrowawayRedis, free_port

TURNS = 100_000
ROUNDS = 20
"""Each kills one bothost process and crashes PostgreSQL. Every fourth crashes Redis too."""
CLIENTS = 32
TURNS_IN_A_VISIT = 200
THROUGHPUT_TURNS = 6_400

BOT = {
    "bot.yml": """
intents: [count]
slots:
  count: {type: any, initial_value: 0, mappings: [{type: custom}]}
actions:
- count: {function: work.count}
rules:
- {rule: count, steps: [intent: count, action: count]}
pipeline: [name: RegexMessageHandler]
policies: [name: RulePolicy]
""",
    "work.py": """
async def count(call):
    call.set_slot("count", call.slots["count"] + 1)
    return str(call.slots["count"])
""",
}


class Host:
    """A `bothost serve` that keeps its port when it is restarted."""

    def __init__(self, folder: Path, workers: int = 1) -> None:
        port = free_port()
        self.url = f"http://127.0.0.1:{port}/webhooks/rest/webhook"
        self._arguments = "-m", "bothost", "serve", folder, f"--port={port}", f"--workers={workers}"
        self._log = folder / "log"

    async def __aenter__(self) -> "Host":
        with self._log.open("a") as log:
            self.process = await asyncio.create_subprocess_exec(
                sys.executable, *self._arguments, stdout=asyncio.subprocess.PIPE, stderr=log
            )
        async for line in self.process.stdout:
            if line.startswith(b"Listening on"):
                return self
        sys.exit(self._log.read_text())

    async def __aexit__(self, *exception: object) -> None:
        self.process.terminate()
        await self.process.wait()

    async def crash_and_restart(self) -> None:
        self.process.kill()
        await self.process.wait()
        await self.__aenter__()


class Load:
    """Clients that send to each host in turn, and resend a message until it is acknowledged."""

    def __init__(self, hosts: list[Host], clients_in_a_conversation: int) -> None:
        self.acknowledged = defaultdict(list)
        """By conversation: the client, its message's number, and the count that the bot gave."""
        self.turns = 0
        self.failures = Counter()
        self._hosts, self._sharing = hosts, clients_in_a_conversation
        self._name = random.randbytes(4).hex()

    async def run(self, is_done) -> None:
        await asyncio.gather(*(self._talk(client, is_done) for client in range(CLIENTS)))

    async def _talk(self, client: int, is_done) -> None:
        urls = itertools.islice(itertools.cycle(host.url for host in self._hosts), client, None)
        async with aiohttp.ClientSession() as http:
            for number in itertools.takewhile(lambda _: not is_done(), itertools.count()):
                sender = f"{self._name} {client // self._sharing} {number // TURNS_IN_A_VISIT}"
                body = {"sender": sender, "message": "/count", "message_id": f"{client} {number}"}
                while not (count := await self._send(http, next(urls), body)):  # noqa: ASYNC110
                    await asyncio.sleep(0.05)
                self.acknowledged[sender].append((client, number, count))
                self.turns += 1

    async def _send(self, http: aiohttp.ClientSession, url: str, body: dict) -> int | None:
        try:
            async with http.post(url, json=body) as response:
                if response.ok:
                    [reply] = await response.json()
                    return int(reply["text"])
                self.failures[response.status] += 1
        except aiohttp.ClientError:
            self.failures["no connection"] += 1
        return None


def make_bot(folder: Path, store=None, locks=None) -> Path:
    named = {"tracker_store": store, "lock_store": locks}
    endpoints = {key: {"url": server.url} for key, server in named.items() if server}
    return write_files(folder, {**BOT, "endpoints.yml": json.dumps(endpoints)})


async def audit(folder: Path, load: Load) -> dict[str, int]:
    """Compare what the clients were told with what is stored."""
    store = connect_store(read_project(Source(folder)).context())
    await store.start()
    faults = dict.fromkeys(["lost", "doubled", "reordered"], 0)
    for sender, turns in load.acknowledged.items():
        log = [
            event["message_id"] for event in await store.events(sender) if event["event"] == "user"
        ]
        places = {message_id: place for place, message_id in enumerate(log, 1)}
        faults["doubled"] += len(log) - len(places)
        previous = Counter()
        for client, number, count in turns:
            if not (place := places.get(f"{client} {number}")):
                faults["lost"] += 1
            elif place != count or place < previous[client]:
                faults["reordered"] += 1
            previous[client] = count
    await store.stop()
    return faults


async def chaos(scratch: Path) -> None:
    async with AsyncExitStack() as stack:
        postgresql = stack.enter_context(ThrowawayPostgreSql())
        locks = stack.enter_context(ThrowawayRedis("--appendonly", "no"))
        folder = make_bot(scratch, postgresql, locks)
        hosts = [await stack.enter_async_context(Host(folder)) for _ in range(2)]
        load, injected, started = Load(hosts, 2), Counter(), time.monotonic()

        async def inject() -> None:
            victims = [
                victim
                for number in range(ROUNDS)
                for victim in [hosts[number % 2], postgresql, *([] if number % 4 else [locks])]
            ]
            for victim in victims:
                # Counted from the last restart, so that each fault meets turns under way.
                due = load.turns + random.uniform(0.4, 1.2) * TURNS / len(victims)
                while load.turns < due:  # noqa: ASYNC110
                    await asyncio.sleep(0.01)
                if isinstance(victim, Host):
                    await victim.crash_and_restart()
                else:
                    await asyncio.to_thread(victim.crash)
                    await asyncio.to_thread(victim.start)
                injected[getattr(victim, "program", "bothost")] += 1
                print(f"{load.turns:,} turns, killed: {dict(injected)}", file=sys.stderr)

        injecting = asyncio.create_task(inject())
        await load.run(lambda: injecting.done() and load.turns >= TURNS)
        await injecting
        faults = await audit(folder, load)
    print(f"Acknowledged: {load.turns:,} turns in {time.monotonic() - started:.0f} s")
    print(f"Killed: {dict(injected)}\nResent after: {dict(load.failures)}\nFaults: {faults}")
    print(f"Tracebacks: {(folder / 'log').read_text().count('Traceback')}")
    sys.exit(any(faults.values()))


def cpu_seconds(pid: int) -> float:
    """Of a process and its descendants."""
    with suppress(OSError):  # it has just ended
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
        return own + sum(cpu_seconds(int(child)) for child in children)
    return 0


def operations(server) -> int:
    """Transactions, statements, or commands sent, as the server counts them."""
    if isinstance(server, ThrowawayPostgreSql):
        with psycopg.connect(server.url) as connection:
            return connection.execute("SELECT sum(xact_commit) FROM pg_stat_database").fetchone()[0]
    if isinstance(server, ThrowawayRedis):
        return (
            redis.from_url(server.url)
            .info("commandstats")
            .get("cmdstat_evalsha", {})
            .get("calls", 0)
        )
    login = {"host": "127.0.0.1", "port": server.port, "user": "bothost"}
    with pymysql.connect(**login, password=server.password).cursor() as cursor:
        cursor.execute("SHOW GLOBAL STATUS LIKE 'Questions'")
        return int(cursor.fetchone()[1])


async def measure(folder: Path, workers: int, servers: list) -> str:
    counted = [operations(server) for server in servers]
    async with Host(folder, workers) as host:
        warm_up, load = Load([host], 1), Load([host], 1)
        await warm_up.run(lambda: warm_up.turns >= THROUGHPUT_TURNS / 10)
        pids = [part.process.pid for part in [host, *servers]]
        before, started = list(map(cpu_seconds, pids)), time.monotonic()
        await load.run(lambda: load.turns >= THROUGHPUT_TURNS)
        rate = load.turns / (time.monotonic() - started)
        spent = [(cpu_seconds(p) - b) / load.turns for p, b in zip(pids, before, strict=True)]
    assert not load.failures, load.failures
    # PostgreSQL reports a connection's counts as it closes.
    turns = warm_up.turns + load.turns
    each = [(operations(s) - c) / turns for s, c in zip(servers, counted, strict=True)]
    own, *theirs = (f"{seconds * 1e6:,.0f}" for seconds in spent)
    counts = " + ".join(f"{count:.2f}" for count in each)
    return f"{workers} | {rate:,.0f} | {own} | {' + '.join(theirs)} | {counts}"


async def throughput(scratch: Path) -> None:
    setups = {
        "SQLite": [],
        "PostgreSQL": [ThrowawayPostgreSql()],
        "PostgreSQL + Redis": [ThrowawayPostgreSql(), ThrowawayRedis("--appendonly", "no")],
        "MariaDB": [ThrowawayMariaDb()],
        "Redis": [ThrowawayRedis()],
    }
    print("| Store | Workers | Turns a second | bothost CPU (µs) | Store CPU (µs) | Operations |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for name, servers in setups.items():
        with ExitStack() as stack:
            folder = make_bot(scratch / name, *map(stack.enter_context, servers))
            for workers in (1, 2):
                print(f"| {name} | {await measure(folder, workers, servers)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        run = {(): chaos, ("throughput",): throughput}.get(tuple(sys.argv[1:])) or sys.exit(__doc__)
        asyncio.run(run(Path(temporary)))
