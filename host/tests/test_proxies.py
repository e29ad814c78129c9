import os

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from yarl import URL

from bothost.client import HttpClient, HttpError
from bothost.proxies import Proxies


@pytest.fixture(autouse=True)
def no_proxies_from_outside(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
async def client():
    yield (client := HttpClient())
    await client.close()


@pytest.fixture
async def proxy():
    async def handle(request):
        seen = [request.raw_path, request.headers.get("Proxy-Authorization")]
        return web.json_response(seen, status=403 if request.method == "CONNECT" else 200)

    async with RawTestServer(handle, host="127.0.0.1") as server:
        yield f"127.0.0.1:{server.port}"


async def test_requests_go_through_the_proxy_of_their_scheme(client, proxy, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://ann:secret@{proxy}")
    monkeypatch.setenv("https_proxy", proxy)
    seen = ["http://llm.invalid/v1?sig=a%2Fb", "Basic YW5uOnNlY3JldA=="]
    assert (await client.request("GET", seen[0])).json(list) == seen
    async with client.session.get("http://llm.invalid/") as response:  # `context.http`
        assert await response.json() == ["http://llm.invalid/", seen[1]]
    with pytest.raises(HttpError, match="the proxy answered 403"):
        await client.request("GET", "https://llm.invalid/")
    assert (await client.request("GET", f"http://{proxy}/own")).json(list) == ["/own", None]


async def test_a_proxy_of_another_kind_is_not_passed_by(client, proxy, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"socks5://ann:secret@{proxy}")
    with pytest.raises(HttpError, match=f"the proxy {proxy}, which should be an HTTP proxy"):
        await client.request("GET", "http://llm.invalid/")


@pytest.mark.parametrize(
    ("exempt", "direct", "proxied"),
    [
        ("", "localhost:5055", "actions"),
        ("", "[::1]", "10.0.0.1"),
        ("a.test, .Corp.test", "llm.corp.test", "notcorp.test"),
        ("*.corp.test", "corp.test", "corp.test.example"),
        ("10.0.0.0/8", "10.1.2.3", "11.1.2.3"),
        ("llm:8080", "llm:8080", "llm"),
        ("*", "anything.test", None),
    ],
)
def test_no_proxy_and_this_machine_are_reached_directly(monkeypatch, exempt, direct, proxied):
    monkeypatch.setenv("HTTP_PROXY", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", exempt)
    assert Proxies().for_url(URL(f"http://{direct}/")) is None
    assert not proxied or Proxies().for_url(URL(f"http://{proxied}/")).host == "proxy.test"
