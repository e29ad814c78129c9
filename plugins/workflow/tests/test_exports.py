"""What an export holds for FastGPT's own server: filters, thresholds, secrets and tool sets."""

import json

import pytest
from click.testing import CliRunner

from bothost import hookimpl
from bothost.cli import main
from bothost.parts import Spec
from bothost.project import Layout
from bothost.services import Knowledge, Passage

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
            return [Passage(text, "a.md", 1, {}, r) for text, r in [("near", 0.9), ("far", 0.35)]]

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

    async def run(text="hi", **inputs):
        flow = export().add("find", "datasetSearchNode", "start", userChatInput=QUERY, **inputs)
        flow.add("say", "answerNode", "find", text=["find", "quoteQA"])
        bot = await start(flow.data, extra={"facts": Plugin()})
        return (await bot.say(text))[0], asked

    return run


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
    "written", ['{createTime: {$gte: "2024"}}', '{tags: {$and: ["a", "b"]}}', "{tags"]
)
async def test_a_filter_that_cannot_be_kept_is_refused(search, export, tmp_path, written):
    assert await search(collectionFilterMatch=written) == (APOLOGY, [])
    flow = export().add("find", "datasetSearchNode", "start", collectionFilterMatch=written)
    assert "'find' fails. The collection filter" in warnings(tmp_path, flow)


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


async def test_keys_stay_out_of_the_reports(start, export, connect, service):
    service.answers["/echo"] = {"error": "Bad keys: fixed-key, export-key."}
    flow = export().declare("own", type="password", defaultValue="export-key")
    flow.add("get", "httpRequest468", "start", system_httpReqUrl=service.url + "/echo")
    client = await connect(await start(flow.data, variables={"key": "fixed-key"}))
    reports = (await client.ask("hi", detail=True))["responseData"]
    assert reports[-1]["httpResult"] == {"error": "Bad keys: ***, ***."}
