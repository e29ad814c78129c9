import socket

import pytest
from aiohttp import web
from aiohttp.abc import AbstractResolver

from bothost_workflow.web import MAX_BYTES, Web, is_public

AWKWARD = """a"b'c`${1}\\ & x=1#/../{{secret}} {{$start.userFiles$}}\r\nX-Extra: 1 </a>\u2028😀"""
FETCH = """
steps:
  - http: "{{start.text}}"
    id: get
    headers: {X-Key: k}
    on_error: [{say: "{{get.error}}"}, {goto: end}]
  - say: "{{get.body}}"
"""


class Loopback(AbstractResolver):
    """Every name leads to this machine."""

    async def resolve(self, host, port=0, family=socket.AF_INET):
        address = {"host": "127.0.0.1", "port": port, "family": socket.AF_INET}
        return [{"hostname": host, "proto": 0, "flags": 0, **address}]

    async def close(self):
        pass


@pytest.fixture(autouse=True)
def resolver(monkeypatch):
    monkeypatch.setattr(Web, "resolver", Loopback())


async def test_a_users_text_stays_text_everywhere(start, export, service):
    text = "{{$start.userChatInput$}}"
    row = [{"key": "v", "value": text}]
    flow = export().add(
        "http",
        "httpRequest468",
        "start",
        system_httpReqUrl=f"{service.url}/a/{text}?w={text}",
        system_httpParams=row,
        system_httpHeader=row,
        system_httpJsonBody=f"""{{"a": "{text}", b: '{text}', "c": {text}, "d": {{{{no}}}}}}""",
    )
    js = f"""function main() {{ return {{v: ["{text}", '{text}', `{text}`, {text}]}} }}"""
    py = f"""def main():\n  return {{"v": ["{text}", f'{text}', {text}]}}"""
    flow.add("js", "code", "http", code=js).add("py", "code", "js", code=py, codeType="py")
    given = {"value": ["start", "userChatInput"], "canEdit": True}
    flow.add("edit", "textEditor", "py", system_textareaInput=f"{{{{q}}}}|{text}", q=given)
    flow.add("say", "answerNode", "edit", text=["edit", "system_text"])
    bot = await start(flow.data, variables={"secret": "hidden"})
    flow_outputs = []
    graph = bot.bot.model.actions["flow"].graph
    answer = graph.nodes["say"].handler

    async def watch(call):
        flow_outputs.extend(call.scope.outputs[key]["v"] for key in ("js", "py"))
        return await answer(call)

    graph.nodes["say"].handler = watch
    assert await bot.say(AWKWARD) == [f"{AWKWARD}|{AWKWARD}"]
    assert flow_outputs == [[AWKWARD] * 4, [AWKWARD] * 3]
    (sent,) = service.requests
    assert sent["body"] == {"a": AWKWARD, "b": AWKWARD, "c": AWKWARD, "d": None}
    assert (sent["path"], sent["query"]) == (f"/a/{AWKWARD}", {"v": AWKWARD, "w": AWKWARD})
    assert "X-Extra" not in sent["headers"]


async def test_a_value_cannot_leave_its_part_of_a_url(start, service):
    bot = await start(f"steps: [{{http: '{service.url}{{{{start.text}}}}'}}]")
    await bot.say("@elsewhere.invalid/x")
    assert await bot.say("/a/../b") == ["Sorry, a step of this workflow failed."]
    assert [request["path"] for request in service.requests] == ["/@elsewhere.invalid/x"]


async def test_a_users_host_may_not_be_private(start, service):
    bot = await start(FETCH)
    for host in ("127.0.0.1", "shop.test"):
        assert "is a private address" in (await bot.say(f"http://{host}:{service.port}/"))[0]
    assert "should start with http" in (await bot.say("ftp://shop.test/"))[0]
    assert not service.requests
    bot = await start(FETCH, allow_hosts=["127.0.0.0/8"])
    assert await bot.say(f"http://shop.test:{service.port}/") == ['{\n  "ok": true\n}']


async def test_a_redirect_is_guarded_and_loses_the_headers(start, serve):
    first, second = await serve(), await serve()
    first.answers["/"] = lambda: web.Response(status=302, headers={"Location": second.url})
    bot = await start(FETCH, allow_hosts=[f"127.0.0.1:{first.port}"])
    assert "is a private address" in (await bot.say(first.url))[0]
    assert not second.requests
    await (await start(FETCH, allow_hosts=["127.0.0.1"])).say(first.url)
    assert "X-Key" in first.requests[-1]["headers"]
    assert "X-Key" not in second.requests[0]["headers"]


async def test_a_rewrite_matches_whole_parts_only(start, service):
    bot = await start(FETCH, urls={f"http://shop.test:{service.port}/open": f"{service.url}/new"})
    for path in ("open/a", "opened", "open/../closed", "open/%2E%2E/closed"):
        await bot.say(f"http://shop.test:{service.port}/{path}")
    assert [request["path"] for request in service.requests] == ["/new/a"]


def test_which_addresses_are_public():
    private = ["10.0.0.1", "169.254.0.1", "100.64.0.1", "0.0.0.0", "::1", "fe80::1", "fc00::1"]
    disguised = ["::ffff:10.0.0.1", "64:ff9b::a00:1", "224.0.0.1", "2130706433"]
    assert not any(map(is_public, private + disguised))
    assert is_public("93.184.216.34") and is_public("2606:2800:220:1::1")


async def test_a_response_has_a_size_limit(start, service):
    service.answers["/"] = lambda: web.Response(body=b"x" * (MAX_BYTES + 1))
    bot = await start(FETCH, allow_hosts=["127.0.0.1"])
    assert "larger than 16 MB" in (await bot.say(service.url))[0]


@pytest.mark.parametrize(
    ("language", "body", "error"),
    [
        ("js", "try { while (true) {} } catch {}", "longer than 0.2 s"),
        ("js", "await delay(60000)", "longer than 0.2 s"),
        ("js", "const a = []; while (true) a.push(new Array(1e6).fill(0))", "out of memory"),
        ("js", "require('fs')", "'fs' is not available"),
        ("js", "process.env", "process is not defined"),
        ("js", "return 5", "should return an object"),
        ("js", "return (", "SyntaxError"),
        ("python", "while True: pass", "longer than 0.2 s"),
        ("python", "return 'x' * 10**9", "MemoryError"),
        ("python", "open('bot.yml')", "PermissionError"),
        ("python", "import socket", "No module named"),
        ("python", "import os; os.environ['HOME']", "not supported"),
    ],
)
async def test_scripts_are_confined(start, language, body, error):
    code = f"async function main() {{ {body} }}" if language == "js" else f"def main():\\n  {body}"
    flow = f'steps: [{{{language}: "{code}", id: a, on_error: [{{say: "{{{{a.error}}}}"}}]}}]'
    bot = await start(flow, code_seconds=0.2, code_megabytes=32)
    assert error in (await bot.say("go"))[0]


async def test_a_host_is_trusted_while_its_variable_has_the_authors_value(start, serve, connect):
    own, other = await serve(), await serve()
    flow = f"variables: {{host: '127.0.0.1:{own.port}', base: '{own.url}'}}\n"
    flow += "steps: [{http: 'http://{{host}}/a'}, {http: '{{base}}/b'}]"
    client = await connect(await start(flow))
    await client.say("go")
    assert [request["path"] for request in own.requests] == ["/a", "/b"]
    assert "private" in (await client.ask("go", variables={"base": other.url}))["error"]
    assert not other.requests
