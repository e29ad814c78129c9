"""Where a workflow meets other programs: FastGPT's exports, model servers, services and proxies."""

import json

import pytest

from bothost.testing.llm import Answer
from bothost_workflow.web import Web

QUERY = ["start", "userChatInput"]
VARIABLES = "VARIABLE_NODE_ID"


def request(export, url, method="POST", body="", **inputs):
    sent = {"system_httpReqUrl": url, "system_httpMethod": method, "system_httpJsonBody": body}
    return export().add("http", "httpRequest468", "start", **sent, **inputs)


async def test_a_string_variable_stays_one_outside_quotes(start, connect, export, service):
    body = '{"code": {{code}}, "own": {{own}}, "said": {{$start.userChatInput$}}}'
    flow = request(export, service.url, body=body, own=[VARIABLES, "code"])
    client = await connect(await start(flow.declare("code", valueType="string").data))
    for text in ["+4915550100", "1.10", "12e3", "0x1F", "'tis'", "5550100", "null", '{"a":1}']:
        await client.ask(text, variables={"code": text})
    codes = [body["code"] for body in service.bodies]
    assert codes == [body["own"] for body in service.bodies] and {*map(type, codes)} == {str}
    # Other text that is JSON goes in as such, as in FastGPT.
    assert [body["said"] for body in service.bodies] == [*codes[:5], 5550100, None, {"a": 1}]


async def test_a_request_leaves_as_it_was_written(start, export, service):
    path = "/a%3Ab/é f?sig=a%2Fb%3A%40c%3D&off=5%"
    rows = [{"key": "n", "value": "1"}]
    flow = request(export, service.url + path, "DELETE", '{"item": 4}', system_httpParams=rows)
    await (await start(flow.data)).say("go")
    (sent,) = service.requests
    assert sent["raw"] == "/a%3Ab/%C3%A9%20f?sig=a%2Fb%3A%40c%3D&off=5%25&n=1"
    assert sent["body"] == {"item": 4}


async def test_a_proxy_is_asked_only_for_an_address_that_was_checked(start, service, monkeypatch):
    class Names:
        async def resolve(self, host, port, family):
            if host == "unknown.invalid":
                raise OSError
            return [{"host": {"shop.invalid": "192.0.2.7"}.get(host, "192.0.2.8")}]

    monkeypatch.setattr(Web, "resolver", Names())
    monkeypatch.setenv("http_proxy", service.url)
    monkeypatch.setenv("no_proxy", "")
    steps = "steps: [{http: '{{start.text}}', id: a, on_error: [{say: '{{a.error}}'}]}]"
    bot = await start(steps, allow_hosts=["192.0.2.7/32"])
    assert "is a private address" in (await bot.say("http://inner.invalid/"))[0]
    assert "may be private" in (await bot.say("http://unknown.invalid/"))[0]
    await bot.say("http://shop.invalid/a")
    (sent,) = service.requests
    assert (sent["raw"], sent["headers"]["Host"]) == ("http://192.0.2.7/a", "shop.invalid")


async def test_a_variable_keeps_its_update_across_a_pause(start, connect, export):
    update = [{"variable": [VARIABLES, "stage"], "value": ["", "updated"], "renderType": "input"}]
    flow = export().declare("stage").add("set", "variableUpdate", "start", updateList=update)
    flow.add("ask", "userSelect", "set", userSelectOptions=[{"key": "a", "value": "Go"}])
    client = await connect(
        await start(flow.add("say", "answerNode", "ask:a", text="{{stage}}").data)
    )
    for resent, expected in [("new", "updated"), ("changed", "changed")]:
        await client.ask("hi", variables={"stage": "new"})
        assert await client.say("Go", variables={"stage": resent}) == expected


async def test_a_chat_goes_on_after_a_failed_turn(start, export, llm):
    schema = {"name": "reply", "strict": True, "schema": {"type": "object", "required": ["a"]}}
    settings = {"aiChatResponseFormat": "json_schema", "aiChatJsonSchema": json.dumps(schema)}
    flow = export().add("chat", "chatNode", "start", userChatInput=QUERY, maxToken=70, **settings)
    llm.script.extend([Answer(status=401), "Fine."])
    bot = await start(flow.data)
    await bot.say("one")
    assert await bot.say("two") == ["Fine."]
    assert llm.requests[-1]["response_format"]["json_schema"] == schema
    assert llm.requests[-1]["max_tokens"] == 70


@pytest.mark.parametrize(
    ("answer", "chosen"), [("REFUND", "r"), ("It is refund.", "r"), ("?", "o")]
)
async def test_a_class_is_found_in_any_case(start, export, llm, answer, chosen):
    classes = [{"key": "k1", "value": "Refund"}, {"key": "k2", "value": "Other"}]
    flow = export().add("sort", "classifyQuestion", "start", userChatInput=QUERY, agents=classes)
    flow.add("r", "answerNode", "sort:k1", text="r").add("o", "answerNode", "sort:k2", text="o")
    llm.script.append(answer)
    assert await (await start(flow.data)).say("hi") == [chosen]


async def test_a_class_within_anothers_name_is_not_taken_for_it(start, export, llm):
    classes = [{"key": "k1", "value": "Refund"}, {"key": "k10", "value": "No refund"}]
    flow = export().add("sort", "classifyQuestion", "start", userChatInput=QUERY, agents=classes)
    flow.add("r", "answerNode", "sort:k1", text="r").add("n", "answerNode", "sort:k10", text="n")
    llm.script.extend(["id: k10", "NO REFUND.", "id: k1"])
    bot = await start(flow.data)
    assert [await bot.say("hi") for _ in range(3)] == [["n"], ["n"], ["r"]]


async def test_pasted_transport_headers_are_not_sent(start, export, service):
    """A public export has Postman's, and so asks for Brotli."""
    pasted = {"Accept-Encoding": "gzip, deflate, br", "content-length": "2", "X-Shop": "a"}
    headers = [{"key": key, "value": value} for key, value in pasted.items()]
    flow = request(export, service.url, body='{"n": 100}', system_httpHeader=headers)
    await (await start(flow.data)).say("hi")
    sent = service.requests[0]["headers"]
    assert service.bodies == [{"n": 100}] and sent["X-Shop"] == "a"
    assert sent["Accept-Encoding"] != pasted["Accept-Encoding"]


async def test_what_the_author_left_blank_is_listed(start, export):
    headers = [{"key": "Authorization", "value": "Bearer "}, {"key": "X-Token", "value": "s3cret"}]
    flow = request(export, "https://a.invalid/?k={{news_key}}", system_httpHeader=headers)
    for key in ("news_key", "unused"):
        flow.declare(key, type="internal", defaultValue="")
    flow.declare("customer", type="custom", required=True).declare("city", required=True)
    urls = {"own": "http://localhost:3005/mcp", "keyless": "https://b.invalid/sse?key="}
    for name, url in {**urls, "public": "https://c.invalid/mcp"}.items():
        flow.add(name, "tool", "http", {"toolConfig": {"mcpTool": {"url": url, "name": "a"}}})
    problems = (await start(flow.data)).project.problems
    said = "\n".join(map(str, problems.of("warning") + problems.of("note")))
    for listed in (
        "Bearer <key>",
        "news_key:",
        "customer:",
        "own:",
        "keyless:",
        "c.invalid",
        "city",
    ):
        assert listed in said
    assert not any(word in said for word in ("s3cret", "unused", "public:"))
