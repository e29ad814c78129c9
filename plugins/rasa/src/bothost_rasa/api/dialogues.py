"""The routes of Rasa's HTTP API that read or change a conversation."""

from collections.abc import Collection, Iterable

from aiohttp import web

from bothost import Bot, Incoming, Proposal, Turn, events
from bothost.channel import json_response, read_json, read_object
from bothost.dialogue import ActionFailed
from bothost.errors import Conflict, NotFound, Refusal
from bothost.events import Event
from bothost.hints import did_you_mean
from bothost_channels.manage.conversations import (
    CONVERSATION,
    any_conversation,
    known_conversation,
    or_nothing,
)
from bothost_channels.requests import (
    choice_parameter,
    flag_parameter,
    number_parameter,
    object_field,
    text_field,
)
from bothost_channels.rest import RestChannel, items
from bothost_rasa.api.yaml_out import yaml_response


class Dialogues:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot

    def routes(self) -> Iterable[web.RouteDef]:
        return [
            web.get(f"{CONVERSATION}/tracker", self._tracker),
            web.post(f"{CONVERSATION}/tracker/events", self._append_events),
            web.put(f"{CONVERSATION}/tracker/events", self._replace_events),
            web.get(f"{CONVERSATION}/story", self._story),
            web.post(f"{CONVERSATION}/messages", self._add_message),
            web.post(f"{CONVERSATION}/execute", self._execute),
            web.post(f"{CONVERSATION}/trigger_intent", self._trigger_intent),
            web.post(f"{CONVERSATION}/predict", self._predict),
            web.post("/model/predict", self._predict_from_events),
        ]

    async def _tracker(self, request: web.Request) -> web.Response:
        include, until = _include(request), number_parameter(request, "until")
        async with self._bot.conversation(request.match_info["id"]) as turn:
            # Only an unknown conversation is opened: looking must not end an expired session.
            if not turn.version:
                try:
                    await turn.model.tracker.open(turn)
                except ActionFailed as failure:
                    await turn.model.tracker.recover(turn, failure)
            tracker = await turn.model.tracker.describe(await self._as_of(turn, until), include)
        return json_response(tracker)

    async def _story(self, request: web.Request) -> web.Response:
        until, whole = number_parameter(request, "until"), flag_parameter(request, "all_sessions")
        async with known_conversation(self._bot, request) as turn:
            past = await self._as_of(turn, until)
            stories = await turn.model.tracker.describe_stories(past, whole)
        return await yaml_response(stories, "text/plain")

    async def _append_events(self, request: web.Request) -> web.Response:
        include, with_effects = _include(request), flag_parameter(request, "execute_side_effects")
        if not (posted := await self._events_in(request)):
            raise Refusal("The request holds no event.")
        async with any_conversation(self._bot, request) as turn, or_nothing(turn):
            delivers = with_effects and await self._choose_output(request, turn)
            if not (turn.version or any(e["event"] == "session_started" for e in posted[:2])):
                await turn.model.tracker.open(turn)
            await turn.model.tracker.append(turn, posted, with_effects)
            tracker = await turn.model.tracker.describe(turn, include)
            if delivers:
                self._bot.push(turn)
        return json_response(tracker)

    async def _replace_events(self, request: web.Request) -> web.Response:
        include, posted = _include(request), await self._events_in(request)
        async with self._bot.conversation(request.match_info["id"]) as turn:
            # A log only grows, so that the change is one commit.
            restart = [{"event": "restart"}] if turn.version else []
            await turn.model.tracker.append(turn, restart + posted, False)
            tracker = await turn.model.tracker.describe(turn, include)
        return json_response(tracker)

    async def _add_message(self, request: web.Request) -> web.Response:
        include, body = _include(request), await read_object(request)
        if body.get("sender") != "user":
            raise Refusal("'sender' should be \"user\". Post the bot's messages as events.")
        text, parsed = text_field(body, "text"), object_field(body, "parse_data") or None
        async with self._bot.conversation(request.match_info["id"]) as turn, or_nothing(turn):
            if parsed:
                parsed = turn.model.tracker.accept(events.user(text, parsed))["parse_data"]
            message = Incoming(turn.conversation_id, text, turn.channel or "", parse_data=parsed)
            await turn.model.tracker.receive(turn, message)
            tracker = await turn.model.tracker.describe(turn, include)
        return json_response(tracker)

    async def _execute(self, request: web.Request) -> web.Response:
        include, body = _include(request), await read_object(request)
        name, confidence = text_field(body, "name"), body.get("confidence")
        policy = None if body.get("policy") is None else text_field(body, "policy")
        if confidence is not None and type(confidence) not in (int, float):
            raise Refusal("'confidence' should be a number.")
        async with known_conversation(self._bot, request) as turn, or_nothing(turn):
            _check_name("action", name, turn.model.actions)
            delivers = await self._choose_output(request, turn)
            await turn.model.tracker.open(turn)
            await turn.execute(Proposal(name, 1.0 if confidence is None else confidence), policy)
            return await self._answer(turn, include, delivers)

    async def _trigger_intent(self, request: web.Request) -> web.Response:
        include, body = _include(request), await read_object(request)
        name = text_field(body, "name")
        async with any_conversation(self._bot, request) as turn:
            _check_name("intent", name, turn.model.context.domain.intents)
            delivers = await self._choose_output(request, turn)
            await turn.respond(turn.model.tracker.trigger(turn, name, body.get("entities")))
            return await self._answer(turn, include, delivers)

    async def _predict(self, request: web.Request) -> web.Response:
        include = _include(request)
        async with known_conversation(self._bot, request) as turn:
            # On a copy, since a policy may leave remarks.
            return await _prediction(turn.following(), include)

    async def _predict_from_events(self, request: web.Request) -> web.Response:
        posted = await self._events_in(request)
        return await _prediction(await self._replay("default", posted), _include(request))

    async def _events_in(self, request: web.Request) -> list[Event]:
        body = await read_json(request)
        accept, accepted = self._bot.model.tracker.accept, []
        for number, event in enumerate(body if isinstance(body, list) else [body], 1):
            try:
                accepted.append(accept(event))
            except Refusal as refusal:
                raise Refusal(f"Event {number}: {refusal}") from None
        return accepted

    async def _as_of(self, turn: Turn, until: float | None) -> Turn:
        if until is None:
            return turn
        log = await turn.events()
        end = next((n for n, event in enumerate(log) if event["timestamp"] > until), len(log))
        return await self._replay(turn.conversation_id, log[:end])

    async def _replay(self, conversation_id: str, log: list[Event]) -> Turn:
        """A turn that is never committed."""
        turn = self._bot.model.scratch_turn(conversation_id)
        await turn.record(*log)
        return turn

    async def _choose_output(self, request: web.Request, turn: Turn) -> bool:
        """Set the channel that the bot speaks to, and say whether it is the user's own."""
        name = request.query.get("output_channel")
        if name == "latest":
            name = turn.channel
        elif name is not None:
            _check_name("channel", name, self._bot.channels)
            if turn.channel not in (None, name):
                own_id = await self._bot.resolve(turn.conversation_id, name)
                raise Conflict(
                    f"This conversation belongs to the channel '{turn.channel}'. "
                    f"To begin another on '{name}', use the id '{own_id}'."
                )
            turn.channel = name
        channel = self._bot.channels.get(name or "")
        turn.output_name = (channel.output_name or name) if channel else RestChannel.output_name
        return channel is not None

    async def _answer(self, turn: Turn, include: str, delivers: bool) -> web.Response:
        tracker = await turn.model.tracker.describe(turn, include)
        if delivers:
            self._bot.push(turn)
        messages = [item for reply in turn.replies for item in items(reply, turn.conversation_id)]
        return json_response({"tracker": tracker, "messages": messages})


async def _prediction(turn: Turn, include: str) -> web.Response:
    async with or_nothing(turn):
        proposal, policy = await turn.choose()
    others = sorted(turn.model.actions.keys() - {proposal.action})
    scores = {proposal.action: proposal.confidence} | dict.fromkeys(others, 0.0)
    body = {
        "scores": [{"action": action, "score": score} for action, score in scores.items()],
        "policy": policy,
        "confidence": proposal.confidence,
        "tracker": await turn.model.tracker.describe(turn, include),
    }
    return json_response(body)


def _include(request: web.Request) -> str:
    return choice_parameter(request, "include_events", "AFTER_RESTART", "ALL", "APPLIED", "NONE")


def _check_name(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise NotFound(f"The bot has no {kind} '{name}'. {did_you_mean(name, known)}".strip())
