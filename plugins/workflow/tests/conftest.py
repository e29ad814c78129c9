import json
from contextlib import AsyncExitStack

import pytest
import yaml
from aiohttp import ClientSession, web

from bothost import hookimpl
from bothost.parts import Spec
from bothost.project import Layout
from bothost.services import Knowledge, Passage
from bothost.testing import open_bot
from bothost.testing.llm import ScriptedLlm


class Service:
    """Answers by path from `answers`, and records what it was sent."""

    def __init__(self):
        self.answers = {}
        self.requests = []

    async def handle(self, request):
        text = await request.text()
        is_json = request.content_type == "application/json"
        self.requests.append(
            {
                "path": request.path,
                "raw": request.raw_path,
                "query": dict(request.query),
                "headers": dict(request.headers),
                "body": json.loads(text) if is_json and text else text,
            }
        )
        answer = self.answers.get(request.path, {"ok": True})
        if callable(answer):
            return answer()
        if isinstance(answer, str):
            kind = "text/html" if answer.startswith("<") else "text/plain"
            return web.Response(text=answer, content_type=kind)
        return web.json_response(answer)

    @property
    def bodies(self):
        return [request["body"] for request in self.requests]


@pytest.fixture
async def serve():
    async with AsyncExitStack() as stack:

        async def start():
            service, app = Service(), web.Application()
            app.router.add_route("*", "/{path:(?s:.*)}", service.handle)
            runner = web.AppRunner(app, access_log=None)
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            service.port = runner.addresses[0][1]
            service.url = f"http://127.0.0.1:{service.port}"
            return service

        yield start


@pytest.fixture
async def service(serve):
    return await serve()


@pytest.fixture
async def llm():
    async with ScriptedLlm() as server:
        yield server


class Facts(Knowledge):
    async def sync(self, progress=None):
        pass

    async def search(self, query, limit=5, **options):
        found = Passage("The lab opens at nine.", "lab.md", 1.0, id="p1")
        return [] if "unheard" in query else [found]


class FactsLayout(Layout):
    def read_connections(self):
        self.project.connections.services["knowledge"] = {"facts": Spec("facts")}


class FactsPlugin:
    @hookimpl
    def register_knowledge(self):
        return {"facts": Facts}

    @hookimpl
    def register_layouts(self):
        return {"facts": FactsLayout}


@pytest.fixture
async def start(llm, tmp_path_factory):
    """Start an export (JSON data) or steps (YAML text) as a bot, with the entry's settings."""
    async with AsyncExitStack() as stack:

        async def open_flow(flow, files=None, bot_file="", extra=None, store=None, **entry):
            name = "flow.yml" if isinstance(flow, str) else "flow.json"
            section = yaml.safe_dump({"workflows": {"flow": {"file": name, **entry}}})
            texts = {name: flow, "bot.yml": llm.config + section + bot_file, **(files or {})}
            texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in texts.items()}
            plugins = {"facts": FactsPlugin(), **(extra or {})}
            return await stack.enter_async_context(open_bot(texts, extra=plugins, store=store))

        yield open_flow


class Client:
    def __init__(self, session, url):
        self.session = session
        self.url = url

    def post(self, text, **body):
        messages = [{"role": "user", "content": text}]
        body = {"chatId": "chat", "messages": messages, **body}
        return self.session.post(f"{self.url}/api/v1/chat/completions", json=body)

    async def ask(self, text, **body):
        async with self.post(text, **body) as response:
            assert response.status == 200, await response.text()
            return await response.json()

    async def say(self, text, **body):
        answer = await self.ask(text, **body)
        assert answer.get("error") is None
        return answer["choices"][0]["message"]["content"]


@pytest.fixture
async def connect():
    async with AsyncExitStack() as stack:

        async def client_of(bot, **options):
            url = await stack.enter_async_context(bot.serve(**options))
            return Client(await stack.enter_async_context(ClientSession()), url)

        yield client_of


class Export:
    """Builds a v2 export. It begins with the node `start`."""

    def __init__(self, first="workflowStart", **inputs):
        self.data = {"nodes": [], "edges": [], "chatConfig": {"variables": []}}
        self.add("start", first, **inputs)

    def add(self, node_id, kind, after=None, fields=None, **inputs):
        listed = [
            {"key": key, **(value if isinstance(value, dict) else {"value": value})}
            for key, value in inputs.items()
        ]
        node = {"nodeId": node_id, "flowNodeType": kind, "inputs": listed, **(fields or {})}
        self.data["nodes"].append(node)
        return self.link(after, node_id) if after else self

    def link(self, outlet, target):
        source, _, branch = outlet.partition(":")
        handles = {"tool": "selectedTools", "error": f"{source}-source_catch-right"}
        handle = handles.get(branch, f"{source}-source-{branch or 'right'}")
        self.data["edges"].append({"source": source, "target": target, "sourceHandle": handle})
        return self

    def declare(self, key, **more):
        self.data["chatConfig"]["variables"].append({"key": key, **more})
        return self


@pytest.fixture(scope="session")
def export():
    return Export
