import asyncio
import json
import socket
import sys
import zipfile

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bothost.testing.llm import Answer

CITY = 'São "Paulo" & $(x); {{y}}'


@pytest.fixture
def execute(agent):
    """Runs one executer, and returns the event of its result. The model must be shown that."""

    async def run(executer, *script, files=None):
        action = {"description": "Go.", "slots": {"city": "City"}, "executer": executer}
        go, done = {"action": "Go", "slots": {"city": CITY}}, {"action": "BotUtter", "text": "Ok."}
        bot_file = f"agent: {json.dumps({'actions': {'Go': action}})}"
        async with agent(bot_file, go, *script, done, files=files) as (bot, llm):
            assert await bot.say("Go") == ["Ok."]
            (result,) = [event for event in await bot.events() if event["event"] == "llm.result"]
            with zipfile.ZipFile(bot.project.model_path) as archive:
                archived = b"".join(map(archive.read, archive.namelist())).decode()
        assert result["text"] in llm.prompts[-1]
        return result | {"archive": archived, "requests": llm.requests}

    return run


@pytest.fixture
async def service():
    async def handle(request):
        server.calls.append(request.method)
        match request.match_info["what"]:
            case "drop":
                request.transport.close()
            case "hang":
                await asyncio.sleep(1)
            case "deny":
                return web.Response(status=403, text=f"Bad key {request.headers['X-Key']}")
        slots = dict(request.query) if request.method == "GET" else await request.json()
        return web.json_response({"text": slots["city"], "metadata": {"id": 1}})

    app = web.Application()
    app.router.add_route("*", "/{what}", handle)
    async with TestServer(app) as server:
        server.calls = []
        yield server


@pytest.mark.parametrize("method", ["get", "POST"])
async def test_http_sends_the_slots_as_they_are(execute, service, method):
    result = await execute({"url": str(service.make_url("/echo")), "method": method})
    assert (result["text"], result["metadata"]) == (CITY, {"id": 1})
    assert service.calls == [method.upper()]


@pytest.mark.parametrize(
    ("path", "cause"), [("/drop", "no whole answer"), ("/hang", "timeout of 0.2")]
)
async def test_a_post_that_fails_is_not_repeated(execute, service, path, cause):
    result = await execute({"url": str(service.make_url(path)), "method": "post", "timeout": 0.2})
    assert cause in result["error"]
    assert service.calls == ["POST"]


async def test_a_key_reaches_neither_the_model_nor_the_log(execute, service, monkeypatch, caplog):
    monkeypatch.setenv("SERVICE_KEY", "hush-hush")
    executer = {"url": str(service.make_url("/deny")), "headers": {"X-Key": "${SERVICE_KEY}"}}
    result = await execute(executer)
    assert "403: Bad key ***" in result["error"]
    assert "hush-hush" not in str(result) + caplog.text


async def test_python_code_runs_and_is_not_archived(execute):
    code = "import asyncio\nprint('noise')\nawait asyncio.sleep(0)\n"
    code += "result = {'text': config['greeting'] + data['city']}"
    result = await execute({"type": "python", "code": code, "greeting": "Hi "})
    assert result["text"] == f"Hi {CITY}"
    assert "action_execute_Go" in result["archive"] and "noise" not in result["archive"]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("while True: pass", "timeout"),
        ("1 / 0", "ZeroDivisionError"),
        ("while True: print('x' * 9999)", "larger than"),
    ],
)
async def test_python_code_that_fails_is_stopped_and_reported(execute, code, cause):
    timeout = 0.3 if cause == "timeout" else 30
    assert cause in (await execute({"type": "python", "code": code, "timeout": timeout}))["error"]


async def test_a_script_gets_its_arguments_and_the_slots(execute):
    script = "import json, sys\nprint(sys.argv[1], json.loads(sys.argv[2])['city'])"
    executer = {"type": "script", "script_path": "tools/go.py", "args": [7]}
    assert (await execute(executer, files={"tools/go.py": script}))["text"] == f"7 {CITY}"


async def test_a_plugin_written_for_cota_runs(execute):
    plugin = """
from cota.actions.plugins.base import BasePlugin
class Plugin(BasePlugin):
    async def execute(self, data):
        return self.config["unit"] + data["city"], {}
"""
    executer = {"type": "plugin", "plugin_name": "go", "plugin_path": "own", "unit": "C "}
    assert (await execute(executer, files={"own/go.py": plugin}))["text"] == f"C {CITY}"
    assert "could not be loaded" in (await execute(executer))["error"]


async def test_a_model_uses_the_tools_of_an_mcp_server(execute):
    server = """
from mcp.server import MCPServer
server = MCPServer("sums")
@server.tool()
def add(a: int, b: int) -> int:
    return a + b
server.run()
"""
    executer = {"type": "mcp", "server_command": [sys.executable, "sums.py"]}
    script = Answer(tools={"add": {"a": 2, "b": 3}, "missing": {}}), "It is 5."
    result = await execute(executer, *script, files={"sums.py": server})
    answers = [m["content"] for m in result["requests"][2]["messages"] if m["role"] == "tool"]
    assert (result["text"], answers[0], answers[1][:7]) == ("It is 5.", "5", "Failed.")


async def test_an_mcp_server_is_reached_by_its_url(execute):
    import uvicorn
    from mcp.server import MCPServer

    tools = MCPServer("sums")
    tools.add_tool(lambda: 42, name="count")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(tools.streamable_http_app(), log_config=None))
        serving = asyncio.create_task(server.serve([listener]))
        executer = {"type": "mcp", "url": f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"}
        result = await execute(executer, Answer(tools={"count": {}}), "Many.")
        server.should_exit = True
        await serving
    assert (result["text"], result["requests"][2]["messages"][-1]["content"]) == ("Many.", "42")


async def test_an_mcp_executers_own_model_is_not_archived(execute):
    llm = {"model": "m", "apibase": "http://127.0.0.1:1/never-called", "key": "hush-hush"}
    result = await execute({"type": "mcp", "server_command": ["./no-such-server"], "llm": llm})
    assert "error" in result and "hush-hush" not in str(result)
