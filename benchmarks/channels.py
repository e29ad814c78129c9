"""Put the same load on one bot through each channel, and print the figures as Markdown.

    python benchmarks/channels.py BENCH

BENCH holds `bot/` and `utterances.jsonl`. The server gets one core and its default store. The users
get another, and so do the mocks of Telegram, Slack and the receiver of callbacks. The waits that
keep the bot within Telegram's and Slack's rate limits are taken out. Linux only.
"""

import argparse
import asyncio
import hmac
import itertools
import json
import os
import sys
import tempfile
import time
import uuid
from collections import defaultdict
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import aiohttp
import uvloop
from aiohttp import web
from harness import BOTHOST, LOAD_CORE, copy_bot, cpu_seconds, free_port, markdown, serving

USERS = (32, 320)
TURNS_IN_A_CONVERSATION = 20
SECRET = "secret"
UNPACED = """
from bothost_channels.platforms.throttle import Throttle

async def go_on(*arguments): pass
Throttle.wait = go_on
"""

numbers = itertools.count(1)
received = defaultdict(asyncio.Queue)
"""What the mocks were sent, by user."""


async def post(http, path, body, **headers):
    async with http.post(path, data=json.dumps(body), headers=headers) as response:
        return await response.read()


async def receive_at_mock(request):
    body = json.loads(await request.read())
    if user := body.get("recipient_id") or body.get("chat_id") or body.get("channel"):
        received[str(user)].put_nowait(body)
    return web.json_response({"ok": True, "result": {"username": "bench"}})


# Each of these opens one user's conversation, and yields a function that takes a turn in it.


@asynccontextmanager
async def rest(http, user, query="", with_ids=False):
    async def say(text):
        body = {"sender": user, "message": text, "message_id": next(numbers) if with_ids else None}
        await post(http, f"/webhooks/rest/webhook{query}", body)

    yield say


@asynccontextmanager
async def web_chat(http, user):
    async def say(text):
        body, token = {"text": text, "id": next(numbers)}, f"Bearer {user:_>32}"
        assert b'"done"' in await post(http, "/webhooks/web/messages", body, Authorization=token)

    yield say


@asynccontextmanager
async def openai(http, user, named, stream):
    messages = []

    async def say(text):
        messages.append({"role": "user", "content": text})
        body = {"messages": messages, "stream": stream, "user": user if named else None}
        answer = await post(http, "/v1/chat/completions", body)
        if stream:
            chunks = [json.loads(event[6:]) for event in answer.split(b"\n\n")[:-2]]
            said = "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks)
        else:
            said = json.loads(answer)["choices"][0]["message"]["content"]
        messages.append({"role": "assistant", "content": said})

    yield say


@asynccontextmanager
async def socket_io(http, user):
    async def say(text):
        await socket.send_str("421" + json.dumps(["user_uttered", {"message": text}]))
        while not (packet := await socket.receive_str()).startswith("431"):
            pass
        assert json.loads(packet[3:])[0]["status"] == 200

    async with http.ws_connect("/socket.io/?EIO=4&transport=websocket") as socket:
        await socket.receive_str()
        await socket.send_str("40")
        await socket.receive_str()
        yield say


@asynccontextmanager
async def websocket(http, user):
    async def say(text):
        await socket.send_json({"text": text, "session_id": user})
        while (kind := (await socket.receive_json())["type"]) != "done":
            assert "error" not in kind

    async with http.ws_connect(f"/websocket?sender_id={user}") as socket:
        yield say


@asynccontextmanager
async def sse(http, user):
    async def say(text):
        await post(http, "/sse/message", {"text": text, "session_id": user, "sender_id": user})
        while b'"done"' not in await stream.content.readuntil(b"\n\n"):
            pass

    async with http.get(f"/sse?sender_id={user}") as stream:
        yield say


@asynccontextmanager
async def rasa_api(http, user):
    async def say(text):
        intent = json.loads(await post(http, "/model/parse", {"text": text}))["intent"]["name"]
        path = f"/conversations/{user}/trigger_intent?include_events=NONE"
        await post(http, path, {"name": intent})

    yield say


@asynccontextmanager
async def platform(http, user, send):
    async def say(text):
        while not received[user].empty():
            received[user].get_nowait()
        await send(http, user, text)
        await received[user].get()

    yield say


async def to_callback(http, user, text):
    await post(http, "/webhooks/callback/webhook", {"sender": user, "message": text})


async def to_telegram(http, user, text):
    update = {"update_id": next(numbers), "message": {"chat": {"id": int(user)}, "text": text}}
    headers = {"X-Telegram-Bot-Api-Secret-Token": SECRET}
    await post(http, "/webhooks/telegram/webhook", update, **headers)


async def to_slack(http, user, text):
    event = {"type": "app_mention", "user": user, "channel": user, "text": text}
    body, stamp = {"event": event | {"ts": str(next(numbers))}}, str(int(time.time()))
    signed = hmac.digest(SECRET.encode(), f"v0:{stamp}:{json.dumps(body)}".encode(), "sha256")
    headers = {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": f"v0={signed.hex()}"}
    await post(http, "/webhooks/slack/webhook", body, **headers)


CHANNELS = {
    "REST": rest,
    "REST, streamed, with message ids": partial(rest, query="?stream=true", with_ids=True),
    "Web chat": web_chat,
    "OpenAI-style, with `user`": partial(openai, named=True, stream=False),
    "OpenAI-style, with `user`, streamed": partial(openai, named=True, stream=True),
    "OpenAI-style, no `user`": partial(openai, named=False, stream=False),
    "OpenAI-style, no `user`, streamed": partial(openai, named=False, stream=True),
    "Socket.IO": socket_io,
    "WebSocket (COTA's messages)": websocket,
    "SSE (COTA's messages)": sse,
    "Rasa's API: `parse`, then `trigger_intent`": rasa_api,
    "Callback": partial(platform, send=to_callback),
    "Telegram": partial(platform, send=to_telegram),
    "Slack": partial(platform, send=to_slack),
}


def configure(folder, mock):
    channels = {
        "socketio": {},
        "websocket": {},
        "sse": {},
        "callback": {"url": mock},
        "slack": {"slack_token": SECRET, "slack_signing_secret": SECRET, "api_url": mock},
        "telegram": {
            "access_token": SECRET,
            "secret_token": SECRET,
            "webhook_url": mock,
            "api_url": mock,
        },
    }
    (folder / "bot.yml").write_text(json.dumps({"plugins": ["unpaced.py"], "channels": channels}))
    (folder / "unpaced.py").write_text(UNPACED)


async def measure(server, converse, users, texts, seconds):
    """Turns a second, and the server's CPU milliseconds a turn."""
    turns = 0

    async def use(http, length):
        nonlocal turns
        while time.perf_counter() < started + seconds:
            async with converse(http, str(uuid.uuid4().int >> 80)) as say:
                for text in itertools.islice(texts, length):
                    await say(text)
                    turns += 1
                    if time.perf_counter() > started + seconds:
                        return
            length = TURNS_IN_A_CONVERSATION

    async with (
        aiohttp.ClientSession(
            f"http://127.0.0.1:{server.port}",
            connector=aiohttp.TCPConnector(limit=0),
            raise_for_status=True,
        ) as http,
        asyncio.timeout(seconds + 30),
    ):
        started, cpu = time.perf_counter(), cpu_seconds(server.pid)
        await asyncio.gather(*(use(http, 1 + n % TURNS_IN_A_CONVERSATION) for n in range(users)))
    elapsed, cpu = time.perf_counter() - started, cpu_seconds(server.pid) - cpu
    return turns / elapsed, 1000 * cpu / turns


async def compare(folder, texts, names, seconds):
    port, app = free_port(), web.Application()
    app.router.add_post("/{path:.*}", receive_at_mock)
    await (mock := web.AppRunner(app, access_log=None)).setup()
    await web.TCPSite(mock, "127.0.0.1", port, backlog=1024).start()
    configure(folder, f"http://127.0.0.1:{port}/")
    # In a thread, since the server calls the mocks as it starts and stops.
    running = serving([*BOTHOST, "serve", "--enable-api"], folder)
    server = await asyncio.to_thread(running.__enter__)
    try:
        await measure(server, rest, USERS[0], texts, seconds / 2)  # to warm up
        results = {}
        for name in names:
            print(name, file=sys.stderr)
            results[name] = [
                await measure(server, CHANNELS[name], users, texts, seconds) for users in USERS
            ]
        return results
    finally:
        await asyncio.to_thread(running.__exit__, None, None, None)
        await mock.cleanup()


def table(results):
    columns = ("Turns a second, {} users", "Share of REST", "Server CPU a turn (ms)")
    header = ["Channel", *(column.format(users) for users in USERS for column in columns)]
    rows = [[name] for name in results]
    for row, figures in zip(rows, results.values(), strict=True):
        for (rate, cpu), (rest_rate, _) in zip(figures, results["REST"], strict=True):
            row += [f"{rate:,.0f}", f"{rate / rest_rate:.2f}", f"{cpu:.2f}"]
    return markdown(header, rows)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bench", type=Path, metavar="BENCH")
    parser.add_argument("--seconds", type=float, default=2, help="of each load")
    parser.add_argument("--only", nargs="+", default=[""], help="the channels whose names start so")
    parser.add_argument("--no-nlu", action="store_true", help="send /intent in place of each text")
    arguments = parser.parse_args()
    if not (utterances := arguments.bench / "utterances.jsonl").is_file():
        parser.error(f"there is no utterances.jsonl in {arguments.bench}")
    rows = map(json.loads, utterances.read_text(encoding="utf-8").splitlines())
    texts = itertools.cycle(f"/{r['intent']}" if arguments.no_nlu else r["text"] for r in rows)
    names = [name for name in CHANNELS if name == "REST" or name.startswith(tuple(arguments.only))]
    os.sched_setaffinity(0, {LOAD_CORE})
    with tempfile.TemporaryDirectory() as scratch:
        folder = copy_bot(arguments.bench / "bot", Path(scratch))
        print(table(uvloop.run(compare(folder, texts, names, arguments.seconds))))


if __name__ == "__main__":
    main()
