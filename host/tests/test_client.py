import asyncio
import traceback

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bothost.client import HttpClient, HttpError, Unreachable, retrying


@pytest.fixture
async def service():
    async def handle(request):
        client.requests += 1
        return await client.answer(request)

    app, client = web.Application(), HttpClient()
    app.router.add_route("*", "/{path:.*}", handle)
    async with TestServer(app, host="127.0.0.1") as server:
        client.url, client.requests, client.server = server.make_url("/"), 0, server
        yield client
        await client.close()


async def test_json_goes_both_ways(service):
    async def echo(request):
        return web.json_response([request.content_type, await request.json()])

    service.answer = echo
    response = await service.request("POST", service.url, json={"n": 1})
    assert response.check().json(list) == ["application/json", {"n": 1}]
    with pytest.raises(HttpError, match="broken answer"):
        response.json(dict)


@pytest.mark.parametrize("compressed", [False, True])
async def test_an_endless_answer_is_cut_off(service, compressed):
    async def endless(request):
        response = web.StreamResponse()
        if compressed:
            response.enable_compression()
        await response.prepare(request)
        for _ in range(500):
            await response.write(b"x" * 2**16)
        return response

    service.answer = endless
    with pytest.raises(HttpError, match="larger than 1 MB") as caught:
        await service.request("GET", service.url, max_bytes=2**20)
    assert not caught.value.temporary


@pytest.mark.parametrize(
    ("status", "retry_after", "requests"),
    [
        (503, "0", 3),
        (429, "nan", 3),
        (408, "soon", 3),
        (400, "0", 1),
        (302, "0", 1),
        (429, "3600", 1),
        (429, "Fri, 01 Jan 2100 00:00:00 GMT", 1),
    ],
)
async def test_only_what_may_soon_work_is_retried(service, status, retry_after, requests):
    async def refuse(request):
        return web.Response(status=status, headers={"Retry-After": retry_after, "Location": "/"})

    async def call():
        return (await service.request("GET", service.url)).check()

    service.answer = refuse
    with pytest.raises(HttpError) as caught:
        await retrying(call, retries=2, first_pause=0)
    assert (caught.value.status, service.requests) == (status, requests)


@pytest.mark.parametrize("fault", ["quotes", "hangs", "drops", "is gone"])
async def test_no_error_quotes_a_credential(service, fault):
    keys = ["pass word!", "query-key", "bot12345:AAHpathtoken", "header-key"]
    url = (service.url / keys[2]).with_user("ann").with_password(keys[0]).with_query(t=keys[1])

    async def answer(request):
        if fault == "hangs":
            await asyncio.sleep(0.3)
        if fault == "drops":
            request.transport.close()
        return web.Response(status=401, text=f"{request.rel_url} {[*request.headers.values()]}")

    service.answer = answer
    if fault == "is gone":
        await service.server.close()
    options = {"headers": {"X-Key": keys[3]}, "seconds": 0.1 if fault == "hangs" else 30}
    with pytest.raises(HttpError, match=service.url.host) as caught:
        (await service.request("POST", url, **options)).check()
    shown = "".join(traceback.format_exception(caught.value))
    assert not [key for key in [*keys, "YW5uOnBhc3"] if key in shown]
    assert isinstance(caught.value, Unreachable) == (fault == "is gone")
