"""The inspector's routes. They write files, so no plugin hook offers them to `bothost serve`."""

import asyncio
import secrets
from collections import OrderedDict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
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
from bothost_workbench.inspector.review import Review
from bothost_workbench.masking import mask_for
from bothost_workbench.teaching.session import Session
from bothost_workbench.teaching.workspace import Workspace
from bothost_workbench.tracing.cards import stored_cards

OPEN_CHATS = 20
_STATIC = Path(__file__).parent / "static"
_PAGE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'; "
        "form-action 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class _Call(msgspec.Struct, forbid_unknown_fields=True):
    id: str = ""
    text: str = ""
    stepping: bool = False
    intent: str = ""
    action: str = ""
    flag: str = ""
    save: int = 0
    skip: int = 0
    revision: int | None = None


@asynccontextmanager
async def inspector(
    project: Project, model: Model, source: Conversations, host: str, port: int
) -> AsyncIterator[str]:
    """Serve the page, and yield its address. All but its own files need the token."""
    token = secrets.token_urlsafe(24)
    async with Workspace.open(project, model) as workspace:
        api = _Inspector(workspace, source)
        async with serve_apis(workspace.bot, [api], host, port, token) as address:
            yield f"{address}/?token={token}"


class _Inspector(Api):
    open_paths = frozenset({"/", "/static", "/shared"})

    def __init__(self, workspace: Workspace, source: Conversations) -> None:
        super().__init__("inspector", Settings(), workspace.model.context, None)
        self._workspace = workspace
        self._archive = Archive(workspace, source)
        self._review = Review(workspace, self._archive)
        self._sessions: OrderedDict[str, Session] = OrderedDict()
        self._one_at_a_time = asyncio.Lock()

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        return [
            web.get("/", self._page),
            web.static("/static", _STATIC),
            web.static("/shared", STATIC),
            web.post("/progress", self._progress),
            web.post("/{area:bot|chat}/{verb}", self._call),
        ]

    async def _page(self, request: web.Request) -> web.FileResponse:
        return web.FileResponse(_STATIC / "index.html", headers=_PAGE_HEADERS)

    async def _progress(self, request: web.Request) -> web.Response:
        """Unlike a call, it does not wait for the one under way."""
        return json_response({"progress": self._workspace.progress})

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
                return await archive.search(call.text, call.flag, call.skip)
            case "conversation":
                log = (await archive.find(call.id)).events
                return mask_for(workspace.model, log)(stored_cards(log, workspace.model))
            case "test":
                return _written(await workspace.save_test(await archive.find(call.id)))
            case "unsure":
                return await self._review.messages()
            case "dismiss":
                await self._review.dismiss(call.text)
                return {"notes": ["Dismissed. It will not be listed again."]}
            case "label":
                return await workspace.teach([workspace.labels.check(call.intent, call.text)])
            case "take-back":
                await workspace.take_back(call.save)
                return {"notes": ["Taken back."]}
            case "saves":
                return [{"save": n, **save.view()} for n, save in reversed(workspace.saves.items())]
        raise NotFound("There is no such call.")

    async def _chat(self, verb: str, call: _Call) -> JsonObject:
        has_ended = bool(call.id) and call.id not in self._sessions
        if has_ended and verb != "open":
            raise NotFound("This chat has ended. Start a new one.")
        session, outcome = self._session(call.id), None
        if call.revision not in (None, session.revision):
            raise Refusal("This chat has gone on in another window. Reload the page.")
        match verb:
            case "open":
                outcome = {"notes": ["The last chat has ended."]} if has_ended else None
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
                outcome = _written(await session.save_test())
            case _:
                raise NotFound("There is no such call.")
        return {**session.view(), "outcome": outcome}

    def _session(self, session_id: str) -> Session:
        session = self._sessions.pop(session_id, None) or Session(self._workspace)
        self._sessions[session.id] = session
        if len(self._sessions) > OPEN_CHATS:
            self._sessions.popitem(last=False)
        return session


def _written(path: str) -> JsonObject:
    return {"notes": [f"Wrote {path}"]}
