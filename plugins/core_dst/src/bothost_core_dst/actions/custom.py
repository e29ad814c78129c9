"""Actions written for `rasa_sdk`, wherever they run."""

import json
import logging
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
from pydantic import Field, PositiveFloat

from bothost import Action, BotError, Settings, Turn, events
from bothost.bot import BotPart
from bothost.events import REPLY_PARTS, Event
from bothost.jsonio import JsonObject, dumps
from bothost_core_dst import wire
from bothost_core_dst.actions.sessions import EncodedSessions
from bothost_core_dst.responses import render
from bothost_core_dst.tracker import DialogueTracker

DEFAULT_TIMEOUT = 60.0

logger = logging.getLogger("bothost")


class Answer(msgspec.Struct):
    events: list[Any] | None = None
    responses: list[JsonObject] | None = None


class ServerSettings(Settings):
    timeout: PositiveFloat = DEFAULT_TIMEOUT
    max_events: int | None = Field(default=None, ge=20)
    """How many of the session's last events an action is shown."""


class Request(NamedTuple):
    """Rasa's request to an action server. Its domain and stored events are encoded already."""

    body: JsonObject

    def encode(self) -> bytes:
        return dumps(self.body)


class ActionServer(BotPart, ABC):
    settings: ServerSettings

    @abstractmethod
    async def call(self, action: str, request: Request) -> bytes:
        """Exchange a request for Rasa's JSON answer, or raise `ActionRejected`."""

    async def start(self) -> None:
        self._sessions = EncodedSessions()
        # Any other tracker, a subclass too, may describe the events in its own way.
        is_ours = type(self.context.model.tracker) is DialogueTracker
        self._keeps_sessions = is_ours and self.settings.max_events is None
        if self._keeps_sessions:
            self.context.bot.observers.append(self._sessions.follow)

    async def stop(self) -> None:
        if self._keeps_sessions:
            self.context.bot.observers.remove(self._sessions.follow)

    async def run(self, action: str, turn: Turn) -> list[Event]:
        content = await self.call(action, await self._request(action, turn))
        try:
            # The SDK writes NaN, as an empty cell of a table gives, which JSON does not have.
            answer = msgspec.convert(json.loads(content, parse_constant=lambda _: None), Answer)
        except ValueError as error:
            raise BotError(f"The action server's answer is malformed: {error}") from error
        return events_of(turn, answer)

    @cached_property
    def _domain(self) -> bytes:
        return dumps(self.context.model.tracker.describe_domain())

    async def _request(self, action: str, turn: Turn) -> Request:
        if self._keeps_sessions:
            tracker = await turn.model.tracker.describe(turn, "NONE")
            tracker["events"] = await self._sessions.events(turn)
        else:
            tracker = await turn.model.tracker.describe(turn, "SESSION", self.settings.max_events)
        # The message is the one place where every version of the SDK shows an action a new key.
        message = {**tracker["latest_message"], "idempotency_key": turn.idempotency_key}
        body = {
            "next_action": action,
            "sender_id": turn.conversation_id,
            "tracker": {**tracker, "latest_message": message},
            "domain": msgspec.Raw(self._domain),
            "version": wire.RASA_VERSION,
        }
        return Request(body)


class CustomAction(Action):
    @cached_property
    def _server(self) -> ActionServer | None:
        return next(iter(self.context.services("action_servers").values()), None)

    async def run(self, turn: Turn) -> list[Event]:
        if self._server is None:
            raise BotError(
                "It is a custom action, and the bot has no action server. "
                "Set action_endpoint in endpoints.yml, or pass --actions MODULE."
            )
        return await self._server.run(self.name, turn)


def events_of(turn: Turn, answer: Answer) -> list[Event]:
    """An action's messages and then its events, all checked."""
    said = [event for response in answer.responses or [] if (event := _message(turn, response))]
    pause = [{"event": "pause"}] * any(event["metadata"].get("handoff") for event in said)
    accepted = [wire.accept_event(event) for event in [*said, *(answer.events or []), *pause]]
    for event in accepted:
        if event["event"] == "slot" and event["name"] not in turn.model.context.domain.slots:
            logger.warning("An action set the slot %r, which the domain lacks.", event["name"])
    return accepted


def _message(turn: Turn, response: JsonObject) -> Event | None:
    standard = ("text", "response", "template", *REPLY_PARTS)
    given = {key: value for key, value in response.items() if value or key not in standard}
    draft: JsonObject = {}
    if name := given.pop("response", None):
        if (rendered := render(turn, name, given)) is None:
            logger.warning("An action sent the response %r, which has nothing to say.", name)
            return None
        draft = rendered
    if isinstance(buttons := given.get("buttons"), list):
        given["buttons"] = [*(draft.get("buttons") or []), *buttons]
    if isinstance(quick := given.get("quick_replies"), list):
        given["quick_replies"] = [
            {"title": q, "payload": q} if isinstance(q, str) else q for q in quick
        ]
    if "text" in given:
        given["text"] = str(given["text"])
    return events.bot(**{**draft, **given})
