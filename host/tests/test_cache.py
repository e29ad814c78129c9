import gc
import tracemalloc

from bothost._runtime import cache
from bothost.testing import open_bot

BOT = """
intents: [greet]
responses: {utter_greet: Hello}
rules: [{rule: greet, steps: [intent: greet, action: utter_greet]}]
"""


async def test_large_messages_do_not_pile_up_in_memory(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 2**20)
    async with open_bot({"bot.yml": BOT}) as bot:
        await bot.say("/greet")
        tracemalloc.start()
        try:
            for n in range(20):
                metadata = {"notes": [{} for _ in range(5_000)]}
                assert await bot.say("/greet", str(n), metadata=metadata) == ["Hello"]
                await bot.bot.store.delete(str(n))  # this store is in memory too
            gc.collect()
            assert tracemalloc.get_traced_memory()[0] < 2 * cache.MAX_BYTES
        finally:
            tracemalloc.stop()
