"""The server guards any channel, and outlasts clients that misbehave."""

import asyncio
import gc
import socket
import tracemalloc
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp
import pytest
from aiohttp import web
from yarl import URL

from bothost import Channel, hookimpl
from bothost._http import connections
from bothost.channel import json_response, read_object
from bothost.testing import open_bot

BOT = "intents: [greet]\nresponses: {utter_greet: Hello}\nchannels: [own]"
POST = "POST /own HTTP/1.1\r\nHost: localhost\r\n"


class Own(Channel):
    open_paths = frozenset({"/signed"})

    def routes(self, bot):
        async def echo(request):
            return json_response(await read_object(request))

        async def large(request):
            return web.Response(body=bytes(20_000_000))

        async def stream(request):
            await (response := web.StreamResponse()).prepare(request)
            await asyncio.sleep(0.5)
            await response.write(b"late")
            return response

        yield from (web.post("/own", echo), web.post("/signed", echo))
        yield from (web.get("/large", large), web.get("/stream", stream))


class Plugin:
    @hookimpl
    def register_channels(self):
        return {"own": Own}


@asynccontextmanager
async def served():
    async with open_bot({"bot.yml": BOT}, extra={"own": Plugin()}) as bot, bot.serve() as url:
        yield URL(url)


@asynccontextmanager
async def sent(url, text):
    reader, writer = await asyncio.open_connection(url.host, url.port)
    writer.write(text.encode(errors="surrogateescape"))
    try:
        async with asyncio.timeout(20):
            yield reader
    finally:
        writer.close()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(connections, "CHECK_SECONDS", 0.01)
    for name in ("IDLE_SECONDS", "STALL_SECONDS", "STALL_SECONDS_WHEN_STOPPING"):
        monkeypatch.setattr(connections, name, 0.1)


FORGED = "X-Forwarded-For: 192.0.2.1|X-Forwarded-Host: other.example:PORT|X-Requested-With: a"
CALLERS = {
    "Host: 127.0.0.1:PORT": 200,
    "Host: [::1]:PORT|Origin: http://[::1]:PORT": 200,
    "Host: host.docker.internal:PORT": 200,
    "Host: upstream": 200,
    "Host: bot.example|X-Forwarded-For: 192.0.2.1|Origin: https://bot.example:8443": 200,
    "Host: bot.example|Connection: upgrade": 200,
    "Host: bot.example|User-Agent: Mozilla/5.0": 200,
    "Host: localhost|Via: 1.1 a|Origin: http://bot.example|Content-Type: application/json": 200,
    "Host: localhost|Via: 1.1 a|Origin: http://other.example|Content-Type: text/plain": 403,
    "Host: other.example|User-Agent: Mozilla/5.0|Connection: keep-alive": 403,
    "Host: 127.0.0.1:PORT|X-Forwarded-Host: bot.example|Origin: http://bot.example": 200,
    "Host: 127.0.0.1:PORT|Origin: https://bot.example|Sec-Fetch-Site: same-origin": 200,
    "Host: 127.0.0.1:PORT|Origin: http://bot.example|X-Requested-With: fetch": 200,
    "Host: 127.0.0.1:PORT|Origin: http://other.example": 403,
    "Host: 127.0.0.1:PORT|Origin: http://127.0.0.1:1": 403,
    "Host: 127.0.0.1:PORT|Origin: null": 403,
    "Host: bot.example|X-Forwarded-For: 192.0.2.1|Origin: https://other.example": 403,
    "Host: bot.example|Origin: https://bot.example:1|Sec-Fetch-Site: same-site": 403,
    "Host: other.example": 403,
    "Host: 127.0.0.1.other.example.:PORT": 403,
    f"Host: other.example:PORT|Origin: http://other.example:PORT|{FORGED}": 403,
}


async def test_any_channel_is_closed_to_other_sites_but_not_to_a_proxy():
    async def status(path, caller):
        headers = caller.replace("PORT", str(url.port)).replace("|", "\r\n")
        request = f"POST {path} HTTP/1.1\r\n{headers}\r\nContent-Length: 2\r\n\r\n{{}}"
        async with sent(url, request) as reader:
            return int((await reader.readline()).split()[1])

    async with served() as url:
        assert {caller: await status("/own", caller) for caller in CALLERS} == CALLERS
        assert {await status("/signed", caller) for caller in CALLERS} == {200}


async def test_idle_and_half_sent_requests_time_out_and_a_stream_does_not(impatient, caplog):
    async with served() as url:
        for request, expected in [
            ("", b""),
            (POST, b""),
            (POST + "Content-Length: 9\r\n\r\n{", b"408"),
            (POST + "Content-Length: 2\r\n\r\n{}" + POST, b"200"),
            ("GET /stream HTTP/1.1\r\nHost: localhost\r\n\r\n", b"late"),
        ]:
            async with sent(url, request) as reader:
                assert expected in await reader.read()
    assert caplog.text == ""


async def test_a_client_that_stops_reading_is_dropped(impatient):
    async with served() as url, sent(url, "GET /large HTTP/1.1\r\nHost: a\r\n\r\n") as reader:
        await reader.readline()
        await asyncio.sleep(0.6)
        with pytest.raises((asyncio.IncompleteReadError, ConnectionError)):
            await reader.readexactly(20_000_000)


async def test_a_client_that_stops_reading_does_not_hold_up_stopping(impatient, monkeypatch):
    monkeypatch.setattr(connections, "STALL_SECONDS", 1000)
    with socket.socket() as client:
        client.setblocking(False)
        loop = asyncio.get_running_loop()
        async with asyncio.timeout(None) as deadline, served() as url:
            await loop.sock_connect(client, (url.host, url.port))
            await loop.sock_sendall(client, b"GET /large HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert await loop.sock_recv(client, 12) == b"HTTP/1.1 200"
            deadline.reschedule(loop.time() + 15)


async def test_past_the_limit_of_connections_the_client_and_the_owner_are_told(monkeypatch, caplog):
    monkeypatch.setattr(connections, "max_connections", lambda: 1)
    async with served() as url, aiohttp.ClientSession(url) as first:
        stream = await first.get("/stream")
        async with aiohttp.request("POST", url / "own", json={}) as refused:
            assert refused.status == 503
            assert "too many open connections" in (await refused.json())["error"]
        assert "ulimit" in caplog.text
        assert await stream.read() == b"late"


async def test_clients_that_have_their_answer_leave_room_for_others(monkeypatch):
    monkeypatch.setattr(connections, "max_connections", lambda: 4)
    async with served() as url, AsyncExitStack() as idle:
        for _ in range(8):
            client = await idle.enter_async_context(aiohttp.ClientSession(url))
            assert await (await client.post("/own", json={})).json() == {}


async def test_malformed_http_is_refused_and_not_logged(caplog):
    async with served() as url:
        async with sent(url, POST + "Content-Length: 9\r\n\r\n{"):
            await asyncio.sleep(0.05)
        for request in [
            "GET / HTTP/9\r\n\r\n",
            f"GET /{'a' * 9000} HTTP/1.1\r\n\r\n",
            POST + "Content-Length: x\r\n\r\n",
            POST + "Transfer-Encoding: chunked\r\n\r\nzz\r\n",
            POST + "Content-Encoding: gzip\r\nContent-Length: 3\r\n\r\nabc",
        ]:
            async with sent(url, request) as reader:
                assert b" 400 " in await reader.readline()
    assert caplog.text == ""


async def test_a_refused_request_is_freed_without_the_collector():
    """Many texts take much memory, but count as one allocation towards the next collection."""
    body = {"message": "hi", "metadata": {"images": ["ab"] * 40_000}}
    async with served() as url, aiohttp.ClientSession(url) as http:
        gc.disable()
        tracemalloc.start()
        try:
            for _ in range(5):
                assert (await http.post("/webhooks/rest/webhook", json=body)).status == 413
            held, _ = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
            gc.enable()
    assert held < 5_000_000
