"""The routes that search and teach a knowledge base."""

import asyncio
from typing import Annotated, TypeVar, cast

from aiohttp import web
from pydantic import Field, PositiveInt, StringConstraints

from bothost import Bot, BotError, Settings
from bothost.channel import json_response, read_object
from bothost.errors import NotFound, Refusal, TooLarge
from bothost.events import Event
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject, loads_untrusted
from bothost.messages import MAX_TEXT_LENGTH, check_id
from bothost.parts import Context
from bothost.problems import Problems
from bothost.services.retrieval import Block, Knowledge, SearchMode, read_blocks
from bothost_knowledge import teaching
from bothost_knowledge.base import Documents
from bothost_knowledge.index.records import Origin
from bothost_knowledge.settings import Filters, Metadata

MAX_DOCUMENT_BYTES = 20 * 2**20

Body = TypeVar("Body", bound=Settings)
Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT_LENGTH)
]


class Unavailable(Refusal):
    status = 503


class SearchBody(Settings):
    query: str = Field(max_length=MAX_TEXT_LENGTH)
    limit: int = Field(default=5, ge=1, le=100)
    mode: SearchMode | None = None
    filters: Filters | None = None
    max_tokens: PositiveInt | None = None
    min_relevance: float = Field(default=0, ge=0, le=1)


class AnswerBody(Settings):
    question: Text
    answer: Text
    source: Text | None = None
    metadata: Metadata = {}


class DocumentFields(Settings):
    metadata: Metadata = {}


class Routes:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot

    @property
    def _context(self) -> Context:
        return self._bot.model.context

    def table(self) -> list[web.RouteDef]:
        return [
            web.post("/knowledge/{base}/search", self._search),
            web.post("/knowledge/{base}/sync", self._sync),
            web.get("/knowledge/{base}/documents", self._contents),
            web.put("/knowledge/{base}/documents/{name:.+}", self._teach_document),
            web.get("/knowledge/{base}/answers", self._answers),
            web.post("/knowledge/{base}/answers", self._teach_answer),
            web.put("/knowledge/{base}/answers/{name}", self._teach_answer),
            web.delete("/knowledge/{base}/{origin:answer|document}s/{name:.+}", self._forget),
        ]

    async def _search(self, request: web.Request) -> web.Response:
        base, body = self._base(request), _parse(SearchBody, await read_object(request))
        return json_response(await base.search(**body.model_dump()))

    async def _sync(self, request: web.Request) -> web.Response:
        base = self._teachable(request)
        try:
            await base.sync()
        except BotError as error:
            raise Unavailable(str(error)) from error
        base.check_sync()
        return await self._contents(request)

    async def _contents(self, request: web.Request) -> web.Response:
        return json_response(await self._teachable(request).contents())

    async def _answers(self, request: web.Request) -> web.Response:
        taught = await self._teachable(request).taught()
        return json_response(
            [_answer(e) for (origin, _), e in taught.items() if origin == "answer"]
        )

    async def _teach_answer(self, request: web.Request) -> web.Response:
        base, body = self._teachable(request), _parse(AnswerBody, await read_object(request))
        name = request.match_info.get("name") or await base.id_for(body.question)
        check_id(name, "answer's id")
        pair = Block(body.answer, question=body.question)
        source = body.source or self._context.language.message("taught_answers")
        event = teaching.taught(("answer", name), source, [pair], body.metadata)
        return await _teach(base, event, _answer(event))

    async def _teach_document(self, request: web.Request) -> web.Response:
        base, name = self._teachable(request), request.match_info["name"]
        check_id(name, "document's name")
        given = {"metadata": loads_untrusted(request.query.get("metadata", "{}"))}
        metadata = _parse(DocumentFields, given).metadata
        data = await _upload(request)
        try:
            blocks = await asyncio.to_thread(read_blocks, self._context.registry, name, data)
        except BotError as error:
            raise Refusal(f"{name} cannot be read. {error}") from error
        if not blocks:
            raise Refusal(f"{name} has no text.")
        event = teaching.taught(("document", name), name, blocks, metadata)
        return await _teach(base, event, {"name": name})

    async def _forget(self, request: web.Request) -> web.Response:
        base, name = self._teachable(request), request.match_info["name"]
        origin = cast(Origin, request.match_info["origin"])
        if (origin, name) not in await base.taught():
            advice = "To remove what comes from a file, change the file and sync."
            raise NotFound(f"No {origin} '{name}' has been taught. {advice}")
        return await _teach(base, teaching.forgotten((origin, name)), {"removed": name})

    def _base(self, request: web.Request) -> Knowledge:
        bases: dict[str, Knowledge] = self._context.services("knowledge")
        if (name := request.match_info["base"]) not in bases:
            raise NotFound(f"There is no knowledge base '{name}'. {did_you_mean(name, bases)}")
        return bases[name]

    def _teachable(self, request: web.Request) -> Documents:
        if not isinstance(base := self._base(request), Documents):
            raise NotFound(f"'{base.name}' is of a type that can only be searched.")
        return base


def _parse(schema: type[Body], given: JsonObject) -> Body:
    problems = Problems()
    if (body := problems.parse(schema, given, None)) is None:
        raise Refusal(" ".join(map(str, problems.of("error")[:5])))
    return body


def _answer(event: Event) -> JsonObject:
    [pair] = event["blocks"]
    about = {"source": event["source"], "metadata": event["metadata"]}
    return {"id": event["name"], "question": pair["question"], "answer": pair["text"], **about}


async def _teach(base: Documents, event: Event, receipt: JsonObject) -> web.Response:
    if failure := await base.teach(event):
        warning = f"It is stored, and takes effect once it can be indexed. {failure}"
        return json_response({**receipt, "warning": warning}, 202)
    return json_response(receipt)


async def _upload(request: web.Request) -> bytes:
    try:
        return await request.clone(client_max_size=MAX_DOCUMENT_BYTES).read()
    except web.HTTPRequestEntityTooLarge:
        raise TooLarge(f"The document is over {MAX_DOCUMENT_BYTES >> 20} MB.") from None
