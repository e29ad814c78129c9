import time

import pytest

from bothost import BotError
from bothost.testing import MemoryStore, open_bot
from bothost_console import sessions

PASSWORD = "correct horse battery"


async def test_it_is_off_by_default():
    async with open_bot({"bot.yml": "intents: [a]"}) as bot, bot.serve(enable_api=True):
        assert "console" not in bot.bot.channels
        assert not (bot.project.state_folder / "console.db").exists()


async def test_the_cookie_is_safe_and_a_change_needs_the_pages_token(start):
    bot = await start()
    await bot.say("/human")
    stranger = await bot.visit()
    for path in ("session", "inbox", "conversation", "overview", "conversations"):
        await stranger.get(path, 401, id="user")
    await stranger.post("conversation", 401, id="user", verb="take")

    body = {"name": " sam", "password": PASSWORD}
    assert (await stranger.http.post("sign-in", json=body)).status == 403
    headers = {"X-CSRF-Token": "-", "Origin": bot.url.replace("http", "https")}
    answer = await stranger.http.post("sign-in", json=body, headers=headers)
    assert {"HttpOnly", "SameSite=Strict", "Secure"} < {*answer.headers["Set-Cookie"].split("; ")}

    sam, kim = await bot.visit("Sam"), await bot.visit("Kim")
    sam.csrf_token = kim.csrf_token
    await sam.post("conversation", 403, id="user", verb="take")


async def test_a_session_holds_in_any_process_until_it_is_ended(start, monkeypatch):
    store = MemoryStore()
    one = await start(store=store)
    two = await start(lambda text: text.replace("another long", "a changed"), store=store)

    async def status(server, cookie):
        stranger = await server.visit()
        return (await stranger.http.get("session", cookies=cookie)).status

    sam, again, kim = [await one.visit(name) for name in ("Sam", "Sam", "Kim")]
    cookies = [{c.key: c.value for c in each.http.cookie_jar} for each in (sam, again, kim)]
    await again.post("sign-out")
    assert [await status(two, cookie) for cookie in cookies] == [200, 401, 401]

    later = time.time() + sessions.SESSION_SECONDS
    monkeypatch.setattr(time, "time", lambda: later)
    assert await status(one, cookies[0]) == 401


async def test_attempts_are_limited_across_processes(start, monkeypatch):
    store = MemoryStore()
    doors = [await (await start(store=store)).visit() for _ in range(2)]
    for name in ("Sam", "nobody"):
        for attempt in range(sessions.ATTEMPTS):
            await doors[attempt % 2].post("sign-in", 401, name=name, password="")
        await doors[0].post("sign-in", 429, name=name.upper(), password=PASSWORD)
    await doors[0].post("sign-in", name="Kim", password="another long password")

    later = time.time() + sessions.ATTEMPT_SECONDS
    monkeypatch.setattr(time, "time", lambda: later)
    await doors[1].post("sign-in", name="Sam", password=PASSWORD)


async def test_a_stranger_cannot_lock_out_a_browser_that_has_signed_in(start):
    bot = await start()
    sam, kim = await bot.visit("Sam"), await bot.visit("Kim")
    await sam.post("sign-out")
    for guesser in (kim, sam):
        await sam.post("sign-in", name="Sam", password=PASSWORD)
        for _ in range(sessions.ATTEMPTS):
            await guesser.post("sign-in", 401, name="Sam", password="")
        await guesser.post("sign-in", 429, name="Sam", password=PASSWORD)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("{}", "operators"),
        ("{operators: {Sam: short}}", "needs 12 characters"),
        (f"{{operators: {{Sam: {PASSWORD}}}, timezone: Mars/Olympus}}", "timezone"),
    ],
)
async def test_a_mistake_in_the_settings_is_named(settings, cause):
    with pytest.raises(BotError, match=cause):
        async with open_bot({"bot.yml": f"console: {settings}"}) as bot, bot.serve():
            pass
