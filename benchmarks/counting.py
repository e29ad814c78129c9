"""A bot that counts its turns, and clients for it. With no model, the store's cost stands out."""

import asyncio
import itertools
import json
import random
from collections import Counter, defaultdict
from pathlib import Path

import aiohttp

from bothost.testing import write_files

TURNS_IN_A_VISIT = 200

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


class Load:
    """Clients that send to each port in turn, and resend a message until it is acknowledged."""

    def __init__(self, ports: list[int], clients: int, clients_in_a_conversation: int = 1) -> None:
        self.acknowledged = defaultdict(list)
        """By conversation: the client, its message's number, and the count that the bot gave."""
        self.turns = 0
        self.failures = Counter()
        self._urls = [f"http://127.0.0.1:{port}/webhooks/rest/webhook" for port in ports]
        self._clients, self._sharing = clients, clients_in_a_conversation
        self._name = random.randbytes(4).hex()

    async def run(self, is_done) -> None:
        await asyncio.gather(*(self._talk(client, is_done) for client in range(self._clients)))

    async def _talk(self, client: int, is_done) -> None:
        urls = itertools.islice(itertools.cycle(self._urls), client, None)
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
