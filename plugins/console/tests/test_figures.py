import random
import time

import pytest

from bothost import events
from bothost.parts import Spec
from bothost.services.chat import USAGE
from bothost.store import Commit
from bothost.testing import MemoryStore
from bothost_console.figures import follower, overview

CHATS = {
    "paid": ["/pay", "gas", "4111 1234"],
    "left": ["/pay", "gas"],
    "cancelled": ["/pay", "cancel"],
    "booked": ["/book", "Monday"],
    "unbooked": ["/book", "cancel"],
    "lost": ["Where is my parcel?", "where is my PARCEL", "/human"],
}


async def figures_of(bot, operator, **query):
    await bot.console._follower.sweep()
    figures = await operator.get("overview", **query)
    del figures["is_complete"]
    return figures


def totals(figures):
    return {name: sum(amounts) for name, amounts in figures["daily"].items()}


async def test_each_figure_is_right_and_leads_to_its_conversations(start):
    bot = await start()
    for name, texts in CHATS.items():
        for text in texts:
            await bot.say(text, name)
    usage = {"event": USAGE, "model": "m", "input_tokens": 7, "output_tokens": 2}
    async with bot.bot.conversation("paid") as turn:
        await turn.record(usage, events.rating(5, "up", None), events.rating(5, "down", "up"))
    sam = await bot.visit("Sam")
    figures = await figures_of(bot, sam)

    counts = totals(figures)
    assert counts.pop("seconds") > 0
    assert counts == {
        **{"conversations": 6, "bot": 5, "person": 1, "missed": 0, "messages": 14},
        **{"fallback": 2, "unanswered": 2, "error": 0, "tokens": 9},
    }
    assert (figures["ratings"], figures["models"]) == ({"down": 1}, {"m": 9})
    assert sum(bucket["turns"] for bucket in figures["latency"]) == 14
    [question] = figures["questions"]
    assert (question["text"], question["times"]) == ("Where is my parcel?", 2)
    assert [
        (f["name"], f["started"], f["completed"], [(q["asked"], q["left"]) for q in f["questions"]])
        for f in figures["flows"]
    ] == [("pay", 3, 1, [(3, 1), (2, 1)]), ("booking", 2, 1, [(2, 1)])]

    for name, label, expected in [
        ("person", "", "lost"),
        ("question", question["label"], "lost"),
        ("rating", "down", "paid"),
        ("left", "pay\ncard", "left"),
        ("completed", "booking", "booked"),
    ]:
        found = await sam.get("conversations", name=name, label=label)
        assert [row["id"] for row in found["conversations"]] == [expected]


async def test_a_workflow_loses_people_at_its_steps_and_so_does_its_flow(start):
    steps = "steps: [{choose: Size, id: size, options: [S]}, {form: F, id: who, fields: {a: A}}]"
    flow = "flows:\n  w: {description: W, nlu_trigger: [intent: w], steps: [action: w]}\n"
    bot = await start(
        lambda text: text.replace("flows:\n", f"workflows: {{w: w.yml}}\n{flow}").replace(
            "intents: [", "intents: [w, "
        ),
        files={"w.yml": steps},
    )
    for name, texts in {"done": ["S", "Ann"], "gone": ["S"], "cancelled": ["cancel"]}.items():
        for text in ["/w", *texts]:
            await bot.say(text, name)
    flows = (await figures_of(bot, await bot.visit("Sam")))["flows"]
    assert {
        f["name"]: [f["completed"], *((q["slot"], q["asked"], q["left"]) for q in f["questions"])]
        for f in flows
    } == {"w": [1, ("w (workflow)", 3, 2)], "w (workflow)": [1, ("size", 3, 1), ("who", 2, 1)]}


async def test_counting_in_steps_gives_what_counting_at_once_does(start, monkeypatch):
    """Through silences, deletions, and ids that are used again."""
    monkeypatch.setattr(follower, "PAGE", 2)
    store, chance, clock = MemoryStore(), random.Random(1), [time.time() - 50 * 24 * 3600]
    monkeypatch.setattr(time, "time", lambda: clock[0])
    bot = await start(store=store)
    texts = [text for chat in CHATS.values() for text in chat]
    for _ in range(150):
        clock[0] += chance.choice([1, 1, 1, 5_000, 40_000])
        name = chance.choice("abcde")
        if chance.random() < 0.06:
            await store.delete(name)
        await bot.say(chance.choice(texts), name)
        if chance.random() < 0.3:
            await bot.console._follower.sweep()
    await store.delete("a")
    fresh = await start(store=store)
    stepwise, at_once = [await figures_of(b, await b.visit("Sam"), days=60) for b in (bot, fresh)]
    assert stepwise["daily"].pop("seconds") == pytest.approx(at_once["daily"].pop("seconds"))
    assert stepwise == at_once
    assert totals(at_once)["conversations"] > 10


@pytest.fixture(params=["sqlite", "postgresql", "redis"])
def store(request, tmp_path):
    if request.param == "sqlite":
        return Spec("sql", {"url": f"sqlite:///{tmp_path}/store.db"})
    url = request.getfixturevalue(request.param).url
    if request.param == "redis":
        return Spec("redis", {"url": url, "key_prefix": "console"})
    return Spec("sql", {"url": url.rpartition("/")[0] + "/console", "login_db": "postgres"})


@pytest.mark.xdist_group("servers")
async def test_old_conversations_are_counted_and_erased_ones_forgotten(start, store, monkeypatch):
    monkeypatch.setattr(overview, "PAGE", 2)
    bot = await start(store=store)
    week_ago = time.time() - 7 * 24 * 3600
    said = {**events.user("Hi", {}, input_channel="rest"), "timestamp": week_ago}
    for name in ("old 1", "old 2", "old 3"):
        await bot.bot.store.commit(Commit(name, 0, [said], "rest", updated=week_ago))
    await bot.say("/human", "erased")
    sam = await bot.visit("Sam")
    assert totals(await figures_of(bot, sam))["conversations"] == 4
    assert totals(await figures_of(bot, sam, days=2))["conversations"] == 1
    assert len((await sam.get("inbox"))["handoffs"]) == 1

    first = (await sam.get("conversations"))["conversations"]
    after = {"before": repr(first[-1]["started"]), "before_number": first[-1]["number"]}
    second = (await sam.get("conversations", **after))["conversations"]
    assert sorted(row["id"] for row in first + second) == ["erased", "old 1", "old 2", "old 3"]

    assert (await sam.http.delete("/conversations/erased")).status == 204
    assert not any(b"erased" in f.read_bytes() for f in bot.project.state_folder.glob("console.*"))
    assert totals(await sam.get("overview"))["conversations"] == 3
    assert (await sam.get("inbox"))["handoffs"] == []
    await bot.bot.store.delete("old 2")  # as expiry does
    assert totals(await figures_of(bot, sam))["conversations"] == 2
