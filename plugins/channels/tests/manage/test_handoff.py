import asyncio
import time

import pytest
from aiohttp import web

from bothost import BotError
from bothost._runtime import timers
from bothost.parts import Spec
from bothost.testing import open_bot

BOT = """
intents: [greet, human, mute]
slots: {pin: {type: text, secret: true, mappings: [{type: from_text, intent: human}]}}
responses:
  utter_greet: [{text: Hello.}]
  utter_handoff: [{text: One moment., handoff: true}]
rules:
- {rule: greet, steps: [{intent: greet}, {action: utter_greet}]}
- {rule: human, steps: [{intent: human}, {action: utter_handoff}]}
pipeline: [{name: RegexMessageHandler}]
policies: [{name: RulePolicy}]
"""
USER = "/conversations/user"
BACK = "You are chatting with the bot again."


async def listed(bot):
    found = (await bot.call("GET /handoffs"))["handoffs"]
    return [(entry["conversation_id"], entry["status"], entry["operator"]) for entry in found]


async def fire_timers(bot, minutes):
    """As if so many minutes had passed."""
    for timer in await bot.bot.store.claim("timer", time.time() + 60 * minutes, 60, 10):
        await timers.Timers(bot.bot)._fire(timer)


async def test_the_list_shows_who_waits_and_who_has_taken_over(managed):
    async with managed(BOT) as bot:
        for name in ("user", "second", "erased"):
            assert await bot.say("/human", name) == ["One moment."]
        await bot.call("DELETE /conversations/erased", status=204)
        await bot.call(f"POST {USER}/pause", {"operator": "Sam"})
        assert await listed(bot) == [("second", "waiting", None), ("user", "taken", "Sam")]
        assert (await bot.call("GET /handoffs"))["handoffs"][0]["last_message"] == "***"
        await bot.say("/restart", "second")
        await bot.call(f"POST {USER}/resume")
        assert await listed(bot) == []


async def test_a_channel_that_cannot_push_gets_it_all_with_the_next_answer(managed):
    async with managed(BOT) as bot:
        await bot.say("/human")
        await bot.call(f"POST {USER}/reply", {"text": "Hi.", "operator": "Sam"})
        for _ in range(2):
            assert await bot.say("Thanks", message_id="1") == ["Sam has joined the chat.", "Hi."]
        assert await bot.say("Bye") == []
        await bot.call(f"POST {USER}/resume")
        assert await bot.say("/greet") == [BACK, "Hello."]


async def test_only_one_of_two_operators_gets_it_whichever_worker_they_ask(managed, tmp_path):
    options = {"workers": 2, "store": Spec("sql", {"url": f"sqlite:///{tmp_path}/shared.db"})}
    async with managed(BOT, **options) as one, managed(BOT, **options) as two:
        await one.say("/human")
        asked = [(one, "Sam"), (two, "Kim")]
        answers = await asyncio.gather(
            *(bot.http.post(f"{USER}/pause", json={"operator": name}) for bot, name in asked)
        )
        winner, loser = ("Sam", "Kim") if answers[0].status == 200 else ("Kim", "Sam")
        assert sorted(answer.status for answer in answers) == [200, 409]
        for verb in ("reply", "resume"):
            refusal = await two.call(f"POST {USER}/{verb}", {"text": "x", "operator": loser}, 409)
            assert winner in refusal["error"]
        await one.call(f"POST {USER}/pause", {"operator": loser, "from": winner})
        assert await listed(two) == [("user", "taken", loser)]


async def test_the_bot_returns_if_nobody_comes_or_the_operator_falls_silent(managed):
    async with managed(f"{BOT}language: de") as bot:
        await bot.say("/human", channel="rest")
        await bot.say("/human", "taken", channel="rest")
        await bot.call("POST /conversations/taken/pause", {"operator": "Sam"})
        await fire_timers(bot, 9)
        assert len(await listed(bot)) == 2
        await fire_timers(bot, 11)
        apology, hello = await bot.say("/greet", channel="rest")
        assert ("niemand" in apology, hello) == (True, "Hello.")
        assert await listed(bot) == [("taken", "taken", "Sam")]
        await fire_timers(bot, 61)
        assert (await bot.say("/greet", "taken", channel="rest"))[-1] == "Hello."


async def test_a_session_does_not_expire_under_an_operator(managed):
    async with managed(f"{BOT}session_config: {{session_expiration_time: 1.0e-9}}") as bot:
        await bot.say("/human", channel="rest")
        assert await bot.say("/greet", channel="rest") == []


@pytest.mark.parametrize("told", [[], ["I am passing you on to a person."]])
async def test_a_bare_pause_is_silent_and_endless_unless_handoff_is_set_up(managed, told):
    async def pause(turn):
        return [{"event": "pause"}]

    async with managed(BOT + "handoff: {}" * len(told)) as bot:
        bot.bot.model.actions["utter_handoff"].run = pause
        assert await bot.say("/human", channel="rest") == told
        assert await listed(bot) == [("user", "waiting", None)]
        await fire_timers(bot, 61)
        assert await listed(bot) == []
        assert (await bot.state()).paused == (not told)


async def test_the_webhook_and_a_pushing_channel_hear_each_step_in_order(managed):
    heard = {"/hook": asyncio.Queue(), "/user": asyncio.Queue()}

    async def receive(request):
        heard[request.path].put_nowait(await request.json())
        return web.Response()

    runner = web.ServerRunner(web.Server(receive))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    text = f"{BOT}handoff: {{webhook: {{url: '{url}/hook'}}}}\ncallback: {{url: '{url}/user'}}"
    async with managed(text) as bot, asyncio.timeout(60):
        await bot.say("/human", channel="callback")
        await bot.call(f"POST {USER}/reply", {"text": "Hi.", "operator": "Sam"})
        await bot.call(f"POST {USER}/resume")
        hooks = [await heard["/hook"].get() for _ in range(3)]
        texts = [(await heard["/user"].get())["text"] for _ in range(3)]
    await runner.cleanup()
    assert [(hook["status"], hook["operator"], hook["reason"]) for hook in hooks] == [
        ("waiting", None, None),
        ("taken", "Sam", None),
        ("ended", "Sam", "handed_back"),
    ]
    assert texts == ["Sam has joined the chat.", "Hi.", BACK]


async def test_a_mistake_in_the_settings_is_named():
    with pytest.raises(BotError, match="wait_minutes"):
        async with open_bot({"bot.yml": f"{BOT}handoff: {{wait_minutes: soon}}"}):
            pass
