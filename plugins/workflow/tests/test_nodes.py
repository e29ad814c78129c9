import asyncio
import json
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bothost.testing.llm import Answer

VARIABLE = "VARIABLE_NODE_ID"
QUERY = ["start", "userChatInput"]
OPTIONS = [{"key": "y", "value": "Yes"}, {"key": "n", "value": "No"}]


def added(value, **more):
    return {"value": value, "canEdit": True, **more}


def inside(container):
    return {"parentNodeId": container}


async def test_conditions(start, export):
    cases = [
        (0, "isEmpty", None, False),
        (" ", "isEmpty", None, True),
        ({}, "isNotEmpty", None, False),
        (True, "equalTo", "true", True),
        (1.0, "equalTo", " 1", True),
        (None, "notEqual", "null", False),
        ("10", "greaterThan", "9", True),
        ("ten", "lessThanOrEqualTo", "9", False),
        ([1, 2], "include", "2", True),
        (12, "include", "2", False),
        (" abc", "startWith", "a", True),
        ("a12", "reg", r"/^a(?<n>\d+)$/", True),
        ("😀", "lengthEqualTo", "2", True),
        (5, "lengthNotEqualTo", "1", True),
    ]
    flow = export()
    for n, (left, test, right, _) in enumerate(cases):
        row = {"variable": [VARIABLE, f"v{n}"], "condition": test, "value": right}
        flow.declare(f"v{n}", defaultValue=left)
        flow.add(f"if{n}", "ifElseNode", "start", ifElseList=[{"condition": "AND", "list": [row]}])
        flow.add(f"say{n}", "answerNode", f"if{n}:IF", text=str(n))
    (reply,) = await (await start(flow.data)).say("go")
    assert set(map(int, reply.split())) == {n for n, case in enumerate(cases) if case[3]}


async def test_variable_updates_persist(start, export):
    def update(key, kind, literal, **mode):
        return {"variable": [VARIABLE, key], "value": ["", literal], "valueType": kind, **mode}

    flow = export().declare("n", defaultValue=1).declare("seen").declare("on", defaultValue=False)
    updates = [
        update("n", "number", "2", numberOperator="*"),
        update("n", "number", "0", numberOperator="/"),
        update("seen", "arrayString", "{{$start.userChatInput$}}", arrayMode="append"),
        update("on", "boolean", "", booleanMode="negate"),
    ]
    flow.add("set", "variableUpdate", "start", updateList=updates)
    bot = await start(flow.add("say", "answerNode", "set", text="{{n}} {{seen}} {{on}}").data)
    assert await bot.say("a") == ['2 ["a"] true']
    assert await bot.say("b") == ['4 ["a","b"] false']
    assert await bot.say("c", "someone else") == ['2 ["c"] true']


async def test_rewriting_concatenation_and_feedback(start, export, llm):
    llm.script.append('Here: ["hours", "when?", "hours"]')
    flow = export().add("cfr", "cfr", "start", userChatInput=QUERY)
    flow.add("find", "datasetSearchNode", "cfr", userChatInput=QUERY)
    own = [{"q": "Closed on Sunday."}, {"q": "The lab opens at nine."}]
    flow.add("join", "datasetConcatNode", "find", limit=1, a=["find", "quoteQA"], b=own)
    flow.add("note", "customFeedback", "join", system_textareaInput="asked {{$cfr.system_text$}}")
    bot = await start(flow.add("say", "answerNode", "note", text=["join", "quoteQA"]).data)
    (reply,) = await bot.say("when?")
    assert [quote["q"] for quote in json.loads(reply)] == ["The lab opens at nine."]
    assert (await bot.state()).notes["workflow.result"]["feedback"] == ['asked ["when?","hours"]']


async def test_model_settings_and_mapping(start, export, llm):
    llm.script.append("Hi.")
    other = f"  other: {{model: big, apibase: '{llm.url}'}}\n"
    flow = export().add(
        "chat", "chatNode", "start", userChatInput=QUERY, model="gpt", temperature=5, maxToken=9
    )
    bot_file = (
        f"{llm.config}{other}workflows: {{flow: {{file: flow.json, models: {{gpt: other}}}}}}"
    )
    assert await (await start(flow.data, {"bot.yml": bot_file})).say("hello") == ["Hi."]
    (sent,) = llm.requests
    assert (sent["model"], sent["temperature"], sent["max_tokens"]) == ("big", 0.5, 9)


async def test_a_parallel_run_reports_each_item(start, export):
    flow = export().add("all", "parallelRun", "start", loopInputArray=[1, 0, 4])
    flow.add("item", "loopStart", fields=inside("all"))
    code = "function main({n}) { if (!n) throw 'zero'; return {half: n / 2} }"
    fields = {**inside("all"), "catchError": False}
    flow.add("js", "code", "item", fields, code=code, n=added(["item", "loopStartInput"]))
    flow.add("end", "loopEnd", "js", inside("all"), loopEndInput=["js", "half"])
    flow.add(
        "say", "answerNode", "all", text="{{$all.parallelSuccessResults$}} {{$all.parallelStatus$}}"
    )
    assert await (await start(flow.data)).say("go") == ["[0.5,2] partial_success"]


async def test_a_conditional_loop_pauses_and_breaks(start, export):
    last = added(["pass", "currentIteration"])
    flow = export().add("loop", "loopRun", "start", loopRunMode="conditional", last=last)
    flow.add("pass", "loopRunStart", fields=inside("loop"))
    flow.add(
        "ask", "userSelect", "pass", inside("loop"), description="Stop?", userSelectOptions=OPTIONS
    )
    flow.add("stop", "loopRunBreak", "ask:y", inside("loop"))
    bot = await start(flow.add("say", "answerNode", "loop", text="{{$loop.last$}} passes").data)
    assert [await bot.say(text) for text in ("go", "No", "No")] == [["Stop?"]] * 3
    assert await bot.say("Yes") == ["3 passes"]


async def test_a_pause_in_a_plugin_that_a_model_called(start, export, llm):
    plugin = export("pluginInput", amount={"valueType": "number"})
    plugin.add(
        "ask",
        "userSelect",
        "start",
        description="Pay {{$start.amount$}}?",
        userSelectOptions=OPTIONS,
    )
    plugin.add("out", "pluginOutput", "ask:y", paid=["start", "amount"])
    flow = export().add("agent", "tools", "start", userChatInput=QUERY)
    amount = {"toolDescription": "How much", "valueType": "number", "required": True}
    flow.add("pay", "pluginModule", "agent:tool", {"pluginId": "abc"}, amount=amount)
    llm.script.extend([Answer(tools={"pay": {"amount": "0"}}), "Paid."])
    bot = await start(flow.data, {"pay.json": plugin.data}, plugins={"abc": "pay.json"})
    assert await bot.say("pay") == ["Pay 0?"]
    assert await bot.say("yes") == ["Paid."]
    assert llm.requests[0]["tools"][0]["function"]["parameters"]["required"] == ["amount"]
    assert llm.requests[1]["messages"][-1]["content"] == '{"paid":0}'


async def test_a_child_app_and_endless_nesting(start, export):
    child = (
        export()
        .declare("who")
        .add("say", "answerNode", "start", text="{{who}}: {{$start.userChatInput$}}")
    )
    flow = export().add(
        "app",
        "appModule",
        "start",
        {"pluginId": "c"},
        userChatInput=QUERY,
        who="Ann",
        system_forbid_stream=True,
    )
    flow.add("say", "answerNode", "app", text="[{{$app.answerText$}}]")
    bot = await start(flow.data, {"c.json": child.data}, plugins={"c": "c.json"})
    assert await bot.say("hi") == ["[Ann: hi]"]
    bot = await start(flow.data, plugins={"c": "flow.json"})
    assert "nested more than 20 levels" in (await bot.say("hi"))[0]


@pytest.fixture
async def mcp_url():
    import uvicorn
    from mcp.server import MCPServer

    tools = MCPServer("sums")

    @tools.tool("sums.add")
    def add(a: int, b: int) -> int:
        """Add two numbers."""
        return a + b

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(tools.streamable_http_app(), log_config=None))
        serving = asyncio.create_task(server.serve([listener]))
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        server.should_exit = True
        await serving


async def test_mcp_tools(start, export, llm, mcp_url):
    flow = export().add("agent", "tools", "start", userChatInput=QUERY)
    flow.add("set", "toolSet", "agent:tool", {"toolConfig": {"mcpToolSet": {"url": mcp_url}}})
    one = {"toolConfig": {"mcpTool": {"toolId": "mcp-sums/sums.add"}}}
    flow.add("one", "tool", "agent", one, a=1, b=1)
    code = "function main({raw}) { return {sum: raw.content[0].text} }"
    flow.add(
        "js",
        "code",
        "one",
        code=code,
        raw={"value": ["one", "system_rawResponse"], "canEdit": True},
    )
    flow.add("say", "answerNode", "js", text=["js", "sum"])
    llm.script.extend([Answer(tools={"sums_add": {"a": 20, "b": 22}}), "Done."])
    bot = await start(flow.data, mcp={"sums": {"url": mcp_url}})
    assert await bot.say("sum") == ["Done.\n2"]
    assert llm.requests[1]["messages"][-1]["content"] == "42"


async def test_sql_binds_values_and_only_reads(start, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.executescript("create table t(name); insert into t values ('O''Neil'), ('Ann')")
    flow = """
steps:
  - call: databaseConnection
    id: a
    with: {sql: "select name from t where name like '{{start.text}}%'"}
  - say: "{{a.result}} "
  - call: databaseConnection
    with: {sql: "with x as (select 1) delete from t"}
    on_error: [{say: refused}]
"""
    bot = await start(flow, database={"url": f"sqlite:///{tmp_path / 'a.db'}"})
    assert await bot.say("' or 1=1 --") == ["[] \nrefused"]
    assert await bot.say("O'N") == ["""[{"name":"O'Neil"}] \nrefused"""]


async def test_script_helpers_and_python_arguments(start):
    bot = await start("""
steps:
  - id: a
    js: |
      const main = async () => {
        await delay(5)
        const {timestamp, sign} = createHmac("sha256", "secret")
        return {text: [strToBase64("é", "b:"), countToken("12345"), timestamp.length].join()}
      }
  - {id: b, python: "def main(all):\\n  return {'n': all['x'] + 1}", with: {x: 1}}
  - {id: c, python: "def main(x, y=5):\\n  return {'n': x + y}", with: {x: 1, z: 0}}
  - say: "{{a.text}} {{b.n}} {{c.n}}"
""")
    assert await bot.say("go") == ["b:w6k=,2,13 2 6"]


async def test_the_steps_that_ask_a_model(start, llm):
    llm.script.extend(["order", {"item": "tea"}, "Enjoy."])
    bot = await start("""
steps:
  - classify: "{{start.text}}"
    options:
      order:
        - {extract: "{{start.text}}", id: wish, fields: {item: What is ordered}}
        - {search: "{{wish.item}}", id: found}
        - {chat: "Serve {{wish.item}}.", quotes: "{{found.quotes}}"}
      other: [{say: Pardon?}]
  - {each: [a, b], id: all, do: [{say: "{{all_pass.number}}"}], collect: "{{all_pass.item}}!"}
  - say: "So {{all.results}}"
""")
    assert await bot.say("tea please") == ['Enjoy.\n1\n2\nSo ["a!","b!"]']
    assert "Serve tea." in llm.prompts[2] and "opens at nine" in llm.prompts[2]


async def test_request_bodies_and_paths(start, export, service):
    service.answers["/"] = {"items": [{"id": 1}, {"id": 2}]}
    paths = ["items[*].id", "items.1.id", "missing"]
    outputs = {"outputs": [{"id": f"o{n}", "key": path} for n, path in enumerate(paths)]}
    text, flow, last = "{{$start.userChatInput$}}", export(), "start"
    for kind in ("x-www-form-urlencoded", "form-data", "xml", "raw-text"):
        body = {"system_httpFormBody": [{"key": "q", "value": text}], "system_httpJsonBody": text}
        more = {"system_httpReqUrl": service.url, "system_httpContentType": kind}
        flow.add(kind, "httpRequest468", last, outputs, **body, **more)
        last = kind
    flow.add("laf", "lafModule", last, system_httpReqUrl=service.url, q=added(QUERY))
    flow.add("say", "answerNode", "laf", text="{{$xml.o0$}} {{$xml.o1$}} {{$xml.o2$}}.")
    assert await (await start(flow.data)).say("a<&b") == ["[1,2] 2 ."]
    form, multipart, xml, raw, laf = service.bodies
    assert (form, xml, raw, laf["q"]) == ("q=a%3C%26b", "a&lt;&amp;b", "a<&b", "a<&b")
    assert 'name="q"\r\n\r\na<&b' in multipart and laf["systemParams"]["chatId"] == "user"


async def test_the_manuals_steps(start, service, llm):
    manual = (Path(__file__).parents[3] / "docs" / "workflow-steps.md").read_text()
    service.answers["/orders/7"] = {"status": "shipped"}
    llm.script.append({"order": 7})
    steps = manual.split("```")[1].removeprefix("yaml")
    bot = await start(steps, urls={"https://shop.example.com": service.url})
    assert await bot.say("Where is order 7?") == ["It is on its way."]
