"""Kill bothost processes, their store and Redis under load, then audit every turn. It needs Linux.

python benchmarks/chaos.py [TURNS [postgresql | mongodb | mongodb-replica-set]]

It takes a few minutes for the default of 100,000 turns.
"""

import asyncio
import random
import sys
import tempfile
from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path

from counting import Load, make_bot
from harness import BOTHOST, free_port, markdown

from bothost.app import connect_store, read_project
from bothost.project import Source
from bothost_stores.testing import (
    ThrowawayMongoDb,
    ThrowawayMongoReplicaSet,
    ThrowawayPostgreSql,
    ThrowawayRedis,
)

TURNS_IN_A_ROUND = 5_000
"""Each round kills one bothost process and crashes the store. Every fourth crashes Redis too."""
CLIENTS = 32
STORES = {
    "postgresql": ThrowawayPostgreSql,
    "mongodb": ThrowawayMongoDb,
    "mongodb-replica-set": ThrowawayMongoReplicaSet,
}


class Host:
    """A `bothost serve` that keeps its port when it is restarted."""

    def __init__(self, folder: Path) -> None:
        self.port = free_port()
        self._command = *BOTHOST, "serve", folder, f"--port={self.port}"
        self._log = folder / "log"

    async def __aenter__(self) -> "Host":
        with self._log.open("a") as log:
            self.process = await asyncio.create_subprocess_exec(
                *self._command, stdout=asyncio.subprocess.PIPE, stderr=log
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


async def chaos(scratch: Path, turns: int, kind: str = "postgresql") -> None:
    async with AsyncExitStack() as stack:
        store, locks = stack.enter_context(STORES[kind]()), None
        if kind == "postgresql":  # MongoDB's own locks are put to the test
            locks = stack.enter_context(ThrowawayRedis("--appendonly", "no"))
        folder = make_bot(scratch, store, locks)
        hosts = [await stack.enter_async_context(Host(folder)) for _ in range(2)]
        load = Load([host.port for host in hosts], CLIENTS, clients_in_a_conversation=2)
        injected = Counter()

        async def inject() -> None:
            victims = [
                victim
                for number in range(max(1, turns // TURNS_IN_A_ROUND))
                for victim in [hosts[number % 2], store, None if number % 4 else locks]
                if victim
            ]
            for victim in victims:
                # Counted from the last restart, so that each fault meets turns under way.
                due = load.turns + random.uniform(0.4, 1.2) * turns / len(victims)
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
        await load.run(lambda: injecting.done() and load.turns >= turns)
        await injecting
        faults = await audit(folder, load)
    counts = {
        "Acknowledged turns": load.turns,
        **{f"Times that {victim} was killed": count for victim, count in injected.items()},
        **{f"Messages resent after {cause}": count for cause, count in load.failures.items()},
        **{f"Turns {fault}": count for fault, count in faults.items()},
        "Tracebacks": (folder / "log").read_text().count("Traceback"),
    }
    print(markdown(["", "Count"], [(label, f"{count:,}") for label, count in counts.items()]))
    sys.exit(any(faults.values()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        turns = int(sys.argv[1]) if sys.argv[1:] else 100_000
        asyncio.run(chaos(Path(temporary), turns, *sys.argv[2:]))
