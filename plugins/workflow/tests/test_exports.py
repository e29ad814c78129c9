"""What an export holds for FastGPT's own server: filters, thresholds, secrets and tool sets."""

import json

import pytest
from click.testing import CliRunner

from bothost import hookimpl
from bothost.cli import main
from bothost.parts import Spec
from bothost.project import Layout
from bothost.services import Knowledge, Passage
from bothost.testing.llm import Answer

QUERY = ["start", "userChatInput"]
APOLOGY = "Sorry, a step of this workflow failed."
LOCKED = {"Bearer": {"secret": "iv:cipher", "value": ""}}


def warnings(folder, flow):
    (folder / "flow.json").write_text(json.dumps(flow.data))
    return CliRunner().invoke(main, ["validate", str(folder / "flow.json")]).output


@pytest.fixture
def search(start, export):
    """Run one search node, and return the reply and the options that the base was given."""
    asked = []

    class Recording(Knowledge):
        async def sync(self, progress=None):
            pass

        async def search(self, query, limit=5, **options):
            asked.append(options)
            near = Passage("near", "a.md", 1, {"tags": ["A", "b"]}, 0.9)
            return [near, Passage("far", "b.md", 1, {}, 0.35)]

        async def candidates(self, query, limit=5, **options):
            return [Passage("barely", "c.md", 1, {}, 0.2)]

    class Plugin:
        @hookimpl
        def register_knowledge(self):
            return {"recording": Recording}

        @hookimpl
        def register_layouts(self):
            return {"recording": RecordingLayout}

    class RecordingLayout(Layout):
        def read_connections(self):
            self.project.connections.services["knowledge"] = {"base": Spec("recording")}

    async def run(text="hi", then="answerNode", **inputs):
        flow = export().add("find", "datasetSearchNode", "start", userChatInput=QUERY, **inputs)
        found = ["find", "quoteQA"]
        flow.add("say", then, "find", text=found, quoteQA=found, userChatInput=QUERY)
        bot = await start(flow.data, extra={"facts": Plugin()})
        return (await bot.say(text))[0], asked

    return run


async def test_only_a_model_is_shown_a_passage_that_barely_fits(search, llm):
    llm.script.append("Yes.")
    await search(then="chatNode")
    assert "barely" in llm.prompts[0] and "barely" not in (await search())[0]


@pytest.mark.parametrize(
    ("inputs", "mode", "found"),
    [
        ({"searchMode": "embedding", "similarity": 0.4}, None, ["near", "far"]),
        ({"searchMode": "embedding", "similarity": 0.8}, None, ["near"]),
        ({"searchMode": "fullTextRecall", "similarity": 0.8}, "fulltext", ["near", "far"]),
        ({"searchMode": "mixedRecall", "similarity": 0.8, "usingReRank": True}, "mixed", ["near"]),
    ],
)
async def test_a_search_keeps_its_mode_and_threshold(search, inputs, mode, found):
    reply, asked = await search(**inputs)
    assert [quote["q"] for quote in json.loads(reply)] == found
    assert asked == [{"mode": mode, "filters": {}}]


async def test_a_user_cannot_widen_a_tag_filter(search):
    written = '{tags: {$or: ["{{$start.userChatInput$}}"]}}'
    _, asked = await search('a", "staff', collectionFilterMatch=written)
    assert asked[0]["filters"] == {"tags": ['a", "staff']}


@pytest.mark.parametrize(
    "written", ['{createTime: {$gte: "2024"}}', '{tags: {$not: ["a"]}}', "{tags"]
)
async def test_a_filter_that_cannot_be_kept_is_refused(search, export, tmp_path, written):
    assert await search(collectionFilterMatch=written) == (APOLOGY, [])
    flow = export().add("find", "datasetSearchNode", "start", collectionFilterMatch=written)
    assert "'find' fails. The collection filter" in warnings(tmp_path, flow)


@pytest.mark.parametrize(
    ("tags", "found"),
    [
        ('$and: ["a", "b"]', ["near"]),
        ('$and: ["a", "c"]', []),
        ('$and: ["a", null]', []),
        ('$or: ["c", null]', ["far"]),
        ('$or: ["b", null]', ["near", "far"]),
    ],
)
async def test_all_of_some_tags_or_no_tag(search, tags, found):
    reply, _ = await search(collectionFilterMatch=f"{{tags: {{{tags}}}}}")
    assert [quote["q"] for quote in json.loads(reply)] == found


async def test_secret_headers_are_sent_or_asked_for(start, export, service, tmp_path):
    def flow(secrets):
        inputs = {"system_httpReqUrl": service.url, "system_header_secret": {"value": secrets}}
        return export().add("get", "httpRequest468", "start", **inputs)

    assert "system_header_secret:\n          Bearer: <" in warnings(tmp_path, flow(LOCKED))
    assert await (await start(flow(LOCKED).data)).say("hi") == [APOLOGY]
    assert not service.requests
    inputs = {"get": {"system_header_secret": {"Bearer": "mine"}}}
    await (await start(flow(LOCKED).data, inputs=inputs)).say("hi")
    await (await start(flow({"X-Key": {"value": "plain"}}).data)).say("hi")
    first, second = (request["headers"] for request in service.requests)
    assert (first["Authorization"], second["X-Key"]) == ("Bearer mine", "plain")


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({"httpToolSet": {"toolList": []}}, "an HTTP tool set"),
        ({"mcpToolSet": {"url": "http://mcp.invalid", "headerSecret": LOCKED}}, "mcp:"),
    ],
)
async def test_a_tool_set_that_cannot_run_is_named(start, export, llm, tmp_path, config, named):
    flow = export().add("agent", "tools", "start", userChatInput=QUERY)
    flow.add("set", "toolSet", "agent:tool", {"toolConfig": config})
    assert named in warnings(tmp_path, flow)
    assert await (await start(flow.data)).say("hi") == [APOLOGY]
    assert not llm.requests


def tool_set(export, tools, **shared):
    for tool in tools:
        tool["inputSchema"] = {"properties": {key: {} for key in ("id", "note", "tag", "trace")}}
    config = {"httpToolSet": {"toolList": tools, **shared}}
    flow = export().add("agent", "tools", "start", userChatInput=QUERY)
    return flow.add("set", "toolSet", "agent:tool", {"toolConfig": config})


async def test_http_tools_written_by_hand(start, export, llm, service, tmp_path):
    body = {"type": "json", "content": '{"text": "{{note}}", "id": {{id}}}'}
    tools = [
        {"name": "查询", "method": "GET", "path": f"{service.url}/find"},
        {"name": "保存", "method": "POST", "path": f"{service.url}/save", "staticBody": body},
    ]
    tools[1]["staticHeaders"] = [{"key": "X-Id", "value": "{{id}}"}]
    flow = tool_set(export, tools, headerSecret=LOCKED)
    assert "set:\n        system_header_secret:" in warnings(tmp_path, flow)
    calls = {"__": {"id": 1, "admin": True}, "___1": {"id": 2, "note": 'a"b'}}
    llm.script.extend([Answer(tools=calls), "Done."])
    bot = await start(flow.data, inputs={"set": {"system_header_secret": {"Bearer": "mine"}}})
    assert await bot.say("hi") == ["Done."]
    found, saved = service.requests
    assert (found["query"], found["headers"]["Authorization"]) == ({"id": "1"}, "Bearer mine")
    assert (saved["body"], saved["headers"]["X-Id"]) == ({"text": 'a"b', "id": 2}, "2")
    assert llm.requests[1]["messages"][-1]["content"] == '{"ok":true}'


async def test_http_tools_imported_from_openapi(start, export, llm, service):
    document = """
components: {parameters: {trace: {name: trace, in: header}}}
paths:
  /orders/{id}:
    parameters: [{$ref: "#/components/parameters/trace"}]
    put: {parameters: [{name: tag, in: query}], requestBody: {content: {application/json: {}}}}
"""
    tools = [{"name": "edit", "method": "put", "path": "/orders/{id}"}]
    shared = {"apiSchemaStr": document, "customHeaders": '{"X-App": "shop"}'}
    flow = tool_set(export, tools, baseUrl=f"{service.url}/v1", **shared)
    arguments = {"id": "a/b", "note": {"n": 1}, "tag": "new", "trace": "t"}
    llm.script.extend([Answer(tools={"edit": arguments}), Answer(tools={"edit": {}}), "Done."])
    assert await (await start(flow.data)).say("hi") == ["Done."]
    (sent,) = service.requests
    assert (sent["path"], sent["query"]) == ("/v1/orders/a/b", {"tag": "new"})
    assert sent["body"] == {"note": {"n": 1}}
    assert (sent["headers"]["trace"], sent["headers"]["X-App"]) == ("t", "shop")
    assert llm.requests[2]["messages"][-1]["content"] == "The tool needs 'id'."


async def test_the_welcome_text_goes_into_the_blueprint(start, export):
    flow = export().add("say", "answerNode", "start", text="Hi.")
    flow.data["chatConfig"]["welcomeText"] = "Ask me.\n[Opening hours]\n[Prices]"
    blueprint = (await start(flow.data)).bot.model.context.blueprint
    assert (blueprint.welcome, blueprint.suggestions) == ("Ask me.", ["Opening hours", "Prices"])


async def test_a_password_is_kept_but_not_returned(start, export, connect, service):
    flow = export().declare("key", type="password", defaultValue="old").declare("n", defaultValue=1)
    flow.add("get", "httpRequest468", "start", system_httpReqUrl=service.url + "/{{key}}")
    client = await connect(await start(flow.data))
    await client.ask("hi", variables={"key": "new"})
    assert (await client.ask("hi", detail=True))["newVariables"] == {"n": 1}
    assert [request["path"] for request in service.requests] == ["/new", "/new"]


async def test_a_choice_that_is_asked_again_reports_the_variables(start, export, connect):
    flow = export().declare("n")
    flow.add("ask", "userSelect", "start", userSelectOptions=[{"key": "y", "value": "Yes"}])
    client = await connect(await start(flow.data))
    await client.ask("hi", variables={"n": 2})
    assert (await client.ask("what?", detail=True))["newVariables"] == {"n": 2}


@pytest.mark.parametrize("key", ["fixed-key", "s3kr", 481516])
async def test_keys_stay_out_of_the_reports(start, export, connect, service, key):
    service.answers["/echo"] = {"error": f"Bad keys: {key}, export-key."}
    flow = export().declare("own", type="password", defaultValue="export-key")
    flow.add("get", "httpRequest468", "start", system_httpReqUrl=service.url + "/echo")
    client = await connect(await start(flow.data, variables={"key": key}))
    reports = (await client.ask("hi", detail=True))["responseData"]
    assert reports[-1]["httpResult"] == {"error": "Bad keys: ***, ***."}
