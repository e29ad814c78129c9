"""One request in FastGPT's dialect of chat completions, and its answer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from aiohttp import web

from bothost import Bot, Incoming, Reply, Turn
from bothost.errors import Refusal
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.messages import Listener, replies_in
from bothost_channels.openai_wire import BETWEEN_REPLIES, Question, reply_text, usage_in
from bothost_channels.requests import id_field, object_field
from bothost_workflow.history import item
from bothost_workflow.names import RESULT
from bothost_workflow.run import Caller
from bothost_workflow.values import objects, storable

_SUMMARY = "workflow.summary"
_SPEAKERS = {"system": "System", "developer": "System", "user": "Human", "assistant": "AI"}


def read_request(request: web.Request, body: JsonObject) -> tuple[Question, Caller]:
    """A plugin needs no messages, and a message may hold files."""
    messages = body.get("messages") or ([{"role": "user"}] if "variables" in body else None)
    files: list[JsonObject] = []
    for message in objects(messages):
        files = [part for part in objects(message.get("content")) if part.get("type") == "file_url"]
        if files:
            message["content"] = [p for p in message["content"] if p not in files]
    if not all(isinstance(file.get("url"), str) for file in files):
        raise Refusal("A 'file_url' part should have a 'url'.")
    question = Question.read({**body, "messages": messages})
    return question, Caller(
        variables=object_field(body, "variables"),
        history=[item(_SPEAKERS[m.role], m.text) for m in question.earlier if m.role in _SPEAKERS],
        files=[*(file["url"] for file in files), *question.last.images],
        file_names={file["url"]: str(file["name"]) for file in files if file.get("name")},
        user_id=id_field(body, "customUid"),
        chat_id=id_field(body, "chatId") or None,
        answer_id=id_field(body, "responseChatItemId") or None,
        origin=f"{request.scheme}://{request.host}",
        keeps_citations=bool(body.get("retainDatasetCite")),
        is_disconnected=lambda: request.transport is None or request.transport.is_closing(),
    )


def unsaved_turn(bot: Bot, message: Incoming) -> Turn:
    """A turn in an empty conversation, which nothing will commit."""
    turn = bot.model.scratch_turn(message.conversation_id)
    turn.message, turn.channel = message, message.channel
    return turn


async def handle_unsaved(bot: Bot, message: Incoming, listener: Listener | None) -> list[Event]:
    turn = unsaved_turn(bot, message)
    turn.listener, turn.trusts_payloads = listener, False
    await turn.respond(bot.model.tracker.receive(turn, message))
    return [*turn.new_events, *turn.remarks]


@dataclass(frozen=True)
class Outcome:
    caller: Caller
    events: list[Event]
    """Of the turn, so that a request that is sent again gets the same."""

    @cached_property
    def replies(self) -> list[Reply]:
        return replies_in(self.events)

    @property
    def interactive(self) -> JsonObject | None:
        questions = (about_workflow(reply).get("interactive") for reply in reversed(self.replies))
        return next(filter(None, questions), None)

    @property
    def response_data(self) -> list[JsonObject]:
        return reports_in(self.events)

    @cached_property
    def summary(self) -> Event:
        """What the runs left outside the log. It is stored for a request that may be sent again."""
        runs = self.caller.runs
        return next((event for event in self.events if event["event"] == _SUMMARY), None) or {
            "event": _SUMMARY,
            "variables": storable({k: v for run in runs for k, v in run.variables.items()}),
            "error": next((error for run in runs for error in run.errors), None),
            "tool_uses": storable([use for run in runs for use in run.tool_calls]),
        }

    @property
    def variables(self) -> JsonObject:
        return cast(JsonObject, self.summary["variables"])

    @property
    def error(self) -> str | None:
        return cast(str | None, self.summary["error"])

    @property
    def usage(self) -> JsonObject:
        return usage_in(self.events)

    def content(self, detail: bool) -> Any:
        text = BETWEEN_REPLIES.join(filter(None, (shown(reply, detail) for reply in self.replies)))
        uses = self.summary["tool_uses"]
        if not detail or not (uses or self.interactive):
            return text
        parts: list[JsonObject] = [{"type": "tool", "tools": [use]} for use in uses]
        parts += [{"type": "text", "text": {"content": text}}] if text else []
        pause = {"type": "interactive", "interactive": self.interactive}
        return [*parts, pause] if self.interactive else parts


def reports_in(events: list[Event]) -> list[JsonObject]:
    return [report for e in events if e["event"] == RESULT for report in e["responseData"]]


def about_workflow(reply: Reply) -> JsonObject:
    return reply.metadata.get("workflow") or {}


def shown(reply: Reply, detail: bool) -> str:
    """With `detail`, a client draws the pause itself and is told of errors apart from the text."""
    if detail and (about := about_workflow(reply)):
        return "\n".join(about.get("complaints", ()))
    return reply_text(reply)
