"""What a released version stored must open in every later one.

The files in `formats` never change. When a format does, add a new pair beside them:

    python plugins/stores/tests/test_formats.py 0.2
"""

import asyncio
import json
import sqlite3
import sys
import tempfile
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace
from redis import Redis

from bothost.parts import Spec
from bothost.testing import open_bot
from bothost_stores.testing import ThrowawayRedis

FORMATS = Path(__file__).with_name("formats")
CHATTER = 15
"""Enough turns for a snapshot, with the form under way."""
BOT = {
    "bot.yml": """
session_config: {session_expiration_time: 0}
intents: [hello, order, inform, remind, due]
entities: [dish, size]
slots:
  dish: {type: text, mappings: [{type: from_entity, entity: dish}]}
  size: {type: text, mappings: [{type: from_entity, entity: size}]}
forms:
  order_form: {required_slots: [dish, size]}
actions:
- remind: {function: work.remind}
responses:
  utter_hello: Hello
  utter_ask_dish: Which dish?
  utter_ask_size: What size of {dish}?
  utter_ordered: One {size} {dish}.
  utter_due: Your {dish} is ready.
rules:
- {rule: hello, steps: [intent: hello, action: utter_hello]}
- {rule: remind, steps: [intent: remind, action: remind]}
- {rule: due, steps: [intent: due, action: utter_due]}
- {rule: order, steps: [intent: order, action: order_form, active_loop: order_form]}
- rule: ordered
  condition: [active_loop: order_form]
  steps: [action: order_form, active_loop: null, action: utter_ordered]
""",
    "work.py": """
def remind(call):
    when = {"date_time": "2100-01-01T00:00:00+00:00", "kill_on_user_msg": False}
    return [{"event": "reminder", "name": "ready", "intent": "due", **when}]
""",
}


async def begin_an_order(store):
    async with open_bot(BOT, store=store) as bot:
        await bot.say("/remind", "ann")
        await bot.say("/order", "ann")
        await bot.say('/inform{"dish": "crème 茶"}', "ann", message_id="m1")
        for _ in range(CHATTER):
            await bot.say("/hello", "ann")


async def finish_the_order(spec):
    async with open_bot(BOT, store=spec) as bot:
        store = bot.bot.store
        stored, log = await store.load("ann"), await store.events("ann")
        assert stored.snapshot
        assert stored.events == log[stored.snapshot_version :]
        assert sum(event["event"] == "user" for event in log) == CHATTER + 3
        [listed] = await store.conversations()
        assert (listed.conversation_id, listed.version) == ("ann", len(log))

        await bot.say("/hello", "ann", channel="another")
        assert await store.events("ann") == log  # it still belongs to its own channel
        await bot.expect("/hello", "What size of crème 茶?", conversation_id="ann", message_id="m1")
        await bot.expect('/inform{"size": "big"}', "One big crème 茶.", conversation_id="ann")

        turns = asyncio.Queue()
        bot.bot.observers.append(turns.put_nowait)
        [timer] = await store.claim("timer", 5e9, 1, 9)
        await store.schedule(replace(timer, due=0))
        fired = await asyncio.wait_for(turns.get(), 20)
        assert [reply.text for reply in fired.replies] == ["Your crème 茶 is ready."]


@pytest.mark.parametrize("dump", sorted(FORMATS.glob("*.sql")), ids=lambda path: path.stem)
async def test_an_sqlite_database_is_carried_on(tmp_path, dump):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.executescript(dump.read_text("utf-8"))
    await finish_the_order(Spec("sql", {"db": str(tmp_path / "a.db")}))


@pytest.mark.xdist_group("servers")
@pytest.mark.parametrize("dump", sorted(FORMATS.glob("*.jsonl")), ids=lambda path: path.stem)
async def test_a_redis_database_is_carried_on(redis, dump):
    prefix = uuid.uuid4().hex
    with Redis.from_url(redis.url) as client:
        for command, key, *values in map(json.loads, dump.read_bytes().splitlines()):
            client.execute_command(command, f"{prefix}:{key}", *values)
    await finish_the_order(Spec("redis", {"url": redis.url, "key_prefix": prefix}))


def redis_commands(client):
    for key in sorted(set(client.keys()) - set(client.keys("bothost:lock:*"))):
        if (kind := client.type(key)) == "list":
            yield from (["RPUSH", key, item] for item in client.lrange(key, 0, -1))
        elif kind == "hash":
            yield from (["HSET", key, *pair] for pair in client.hgetall(key).items())
        else:
            members = client.zrange(key, 0, -1, withscores=True)
            yield from (["ZADD", key, score, member] for member, score in members)


def write_dumps(version):
    def write(name, lines):
        (FORMATS / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")

    with tempfile.TemporaryDirectory() as folder, ThrowawayRedis() as server:
        asyncio.run(begin_an_order(Spec("sql", {"db": f"{folder}/a.db"})))
        with closing(sqlite3.connect(f"{folder}/a.db")) as database:
            write(f"sqlite-{version}.sql", database.iterdump())
        asyncio.run(begin_an_order(Spec("redis", {"url": server.url})))
        commands = redis_commands(Redis.from_url(server.url, decode_responses=True))
        write(f"redis-{version}.jsonl", (json.dumps(c, ensure_ascii=False) for c in commands))


if __name__ == "__main__":
    write_dumps(*sys.argv[1:])
