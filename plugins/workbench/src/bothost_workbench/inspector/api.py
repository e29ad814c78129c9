"""The inspector's routes. They write files, so no plugin hook offers them to `bothost serve`."""

import asyncio
import secrets
from collections import OrderedDict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from importlib.resources import files
from typing import Any

import msgspec
from aiohttp import web

from bothost import Bot, BotError, Settings
from bothost.app import serve_apis
from bothost.channel import Api, json_response, read_object
from bothost.errors import NotFound, Refusal
from bothost.jsonio import JsonObject
from bothost.messages import check_text
from bothost.project import Project
from bothost.turn import Model
from bothost_console import STATIC
from bothost_workbench.history.sources import Conversations
from bothost_workbench.inspector.archive import Archive
from bothost_workbench.inspector.graphs import graphs
from bothost_workbench.masking import mask_for
from bothost_workbench.teaching.session import Session
from bothost_workbench.teaching.workspace import Workspace
from bothost_workbench.tracing.cards import stored_cards

OPEN_CHATS = 20
_SCRIPTS = ("dom", "graph", "turn", "chat", "tabs")
_SHARED = "/shared"


class _Call(msgspec.Struct, forbid_unknown_fields=True):
    id: str = ""
    text: str = ""
    stepping: bool = False
    intent: str = ""
    action: str = ""
    flag: str = ""


@asynccontextmanager
async def inspector(
    project: Project, model: Model, source: Conversations, host: str, port: int
) -> AsyncIterator[str]:
    """Serve the page, and yield its address. All but the shared files need its token."""
    token = secrets.token_urlsafe(24)
    async with Workspace.open(project, model) as workspace:
        api = _Inspector(workspace, source)
        async with serve_apis(workspace.bot, [api], host, port, token) as address:
            yield f"{address}/?token={token}"


class _Inspector(Api):
    open_paths = frozenset({_SHARED})

    def __init__(self, workspace: Workspace, source: Conversations) -> None:
        super().__init__("inspector", Settings(), workspace.model.context, None)
        self._workspace = workspace
        self._archive = Archive(workspace, source)
        self._sessions: OrderedDict[str, Session] = OrderedDict()
        self._one_at_a_time = asyncio.Lock()
        static = files("bothost_workbench.inspector") / "static"

        def read(*names: str) -> str:
            return "\n".join((static / name).read_text(encoding="utf-8") for name in names)

        # One document, since a request for a script or a style carries no token.
        self._html = (
            read("index.html")
            .replace("/* style */", read("inspector.css"))
            .replace("/* script */", read(*(f"{name}.js" for name in _SCRIPTS)))
        )

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        return [
            web.get("/", self._page),
            web.static(_SHARED, STATIC),
            web.post("/{area:bot|chat}/{verb}", self._call),
        ]

    async def _page(self, request: web.Request) -> web.Response:
        nonce = secrets.token_urlsafe(16)
        policy = (
            f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; "
            "connect-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'"
        )
        headers = {
            "Content-Security-Policy": policy,
            "Referrer-Policy": "no-referrer",
            "Cache-Control": "no-store",
        }
        text = self._html.replace('nonce=""', f'nonce="{nonce}"')
        return web.Response(text=text, content_type="text/html", headers=headers)

    async def _call(self, request: web.Request) -> web.Response:
        handle = self._chat if request.match_info["area"] == "chat" else self._bot
        try:
            call = msgspec.convert(await read_object(request), _Call)
            check_text(call.text)
            async with self._one_at_a_time:
                return json_response(await handle(request.match_info["verb"], call))
        except Refusal:
            raise
        except (BotError, msgspec.ValidationError) as error:
            raise Refusal(str(error)) from error

    async def _bot(self, verb: str, call: _Call) -> Any:
        workspace, archive = self._workspace, self._archive
        match verb:
            case "names":
                return {
                    "bot": workspace.model.context.blueprint.name,
                    "intents": workspace.labels.intents,
                    "entities": workspace.labels.entities,
                    "actions": sorted(workspace.model.actions),
                }
            case "graphs":
                await workspace.refresh()
                return list(graphs(workspace.project, workspace.model))
            case "conversations":
                return await archive.search(call.text, call.flag)
            case "conversation":
                log = (await archive.find(call.id)).events
                return mask_for(workspace.model, log)(stored_cards(log, workspace.model))
            case "test":
                return {"file": await workspace.save_test(await archive.find(call.id))}
            case "unsure":
                return await archive.unsure()
            case "label":
                return await workspace.teach([workspace.labels.check(call.intent, call.text)])
            case "take-back":
                await workspace.take_back()
                return {}
        raise NotFound("There is no such call.")

    async def _chat(self, verb: str, call: _Call) -> JsonObject:
        session, outcome = self._session(call.id), None
        match verb:
            case "open":
                pass
            case "say":
                await session.say(call.text, call.stepping)
            case "intent":
                await session.confirm_intent(call.intent, call.text)
            case "action":
                await session.confirm_action(call.action)
            case "undo":
                session.undo()
            case "save":
                outcome = await session.save()
            case "test":
                outcome = {"file": await session.save_test()}
            case _:
                raise NotFound("There is no such call.")
        return {**session.view(), "outcome": outcome}

    def _session(self, session_id: str) -> Session:
        if session_id and session_id not in self._sessions:
            raise NotFound("This chat has ended. Start a new one.")
        session = self._sessions.pop(session_id, None) or Session(self._workspace)
        self._sessions[session.id] = session
        if len(self._sessions) > OPEN_CHATS:
            self._sessions.popitem(last=False)
        return session
