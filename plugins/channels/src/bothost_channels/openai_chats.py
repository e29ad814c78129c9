"""Find the conversation of a chat by the messages that its client resends, and know a resend.

Each turn's commit has the digests of its request, and of the transcript that it leads to, as keys.
"""

import asyncio
import hashlib
import time
import uuid
from collections.abc import Awaitable, Callable, Iterable

from aiohttp import web

from bothost import Turn
from bothost.events import Event
from bothost.jsonio import JsonObject, dumps
from bothost.store import Match
from bothost_channels.api_keys import KeyHolder, digest
from bothost_channels.openai_copies import adopt, shared_log
from bothost_channels.openai_wire import SPEAKERS, ChatMessage, Question

ANSWER = "channels.answer"
"""The last event of each turn, which a resend is answered from."""
RESEND_SECONDS = 600
"""For a request that may also be another chat's."""

TakeTurn = Callable[[Turn], Awaitable[JsonObject]]
"""Returns the answer's `content` and `usage`."""
Running = dict[str, asyncio.Event]


class Chat:
    """One request, and the chat that it is the last message of."""

    def __init__(
        self, holder: KeyHolder, request: web.Request, body: JsonObject, question: Question
    ) -> None:
        self._holder, self._bot, self._question = holder, holder.bot, question
        # Clients put the time in system messages, and the bot ignores them.
        self._history = [message for message in question.earlier if message.role in SPEAKERS]
        self._is_opening = not any(message.role == "user" for message in self._history)
        self._is_retry = request.headers.get("X-Stainless-Retry-Count", "0") != "0"
        self._scope = [holder.key, body.get("safety_identifier")]
        headers = map(request.headers.get, ("Authorization", "User-Agent", "X-Forwarded-For"))
        readable = (header and header.encode(errors="replace").decode() for header in headers)
        self._caller = [request.remote, *readable, body.get("safety_identifier")]
        self._transcript = hashlib.sha256(_encode(self._history))

    async def answer_as(self, user: str, take_turn: TakeTurn) -> Event:
        async with self._holder.admit(user) as turn:
            self._scope = [turn.conversation_id]
            asked = self._key(self._question.last)
            if turn.version and (answer := await self._answer_to_resend(turn, asked)):
                return answer
            return await self._take(turn, take_turn, asked)

    async def answer(self, take_turn: TakeTurn, running: Running) -> Event:
        """`running` has the requests under way in this process, whose resends wait for them."""
        asked = digest(self._key(self._question.last), self._caller)
        if (twin := running.get(asked)) and (self._is_retry or not self._is_opening):
            await twin.wait()
        running[asked] = done = asyncio.Event()
        try:
            places = await self._places()
            if len(places) == 1:
                return await self._go_on(places[0], take_turn, asked)
            if answer := await self._answer_to_duplicate(asked):
                return answer
            return await self._take_in_copy(places, take_turn, asked)
        finally:
            done.set()
            if running.get(asked) is done:
                del running[asked]

    async def _places(self) -> list[Match]:
        """Where stored chats had exactly the earlier messages. Two show that it is ambiguous."""
        if self._is_opening:
            return []
        # The key that version 0.1 stored.
        old = hashlib.sha256(self._transcript.digest() + dumps(self._caller)).hexdigest()[:48]
        found = [await self._bot.store.find(key, 2) for key in (self._key(), f"openai:{old}")]
        return [*found[0], *found[1]][:2]

    async def _go_on(self, place: Match, take_turn: TakeTurn, asked: str) -> Event:
        """Continue the only chat that fits. After an earlier message's edit, do so in a copy."""
        step = digest(self._key(self._question.last), place.conversation_id)
        async with self._bot.admit(place.conversation_id) as turn:
            if turn.version and not await self._has_moved_on(turn, place):
                return await self._take(turn, take_turn, asked, step)
        for _, answer in await self._answers(step, 1):
            return answer
        return await self._take_in_copy([place], take_turn, asked, step)

    async def _answer_to_duplicate(self, asked: str) -> Event | None:
        """The answer to the same request, if there is good reason to take this for its resend."""
        if self._is_opening and not self._is_retry:
            return None
        twins = [twin for twin in await self._answers(asked, 2) if _is_recent(twin[1])]
        if self._is_retry and len(twins) == 1:
            return twins[0][1]
        if self._is_opening or not (twins and twins[0][1]["has_users_values"]):
            return None
        place, answer = twins[0]
        # It may yet be another user's, who must not go on with what actions set for the first.
        if hidden := answer["actions_slots"]:
            async with self._holder.begin(uuid.uuid4().hex) as copy:
                copy.channel = self._holder.channel
                for event in await shared_log(self._bot, [place]):
                    is_hidden = event["event"] == "slot" and event["name"] in hidden
                    await copy.record({**event, "value": None} if is_hidden else event)
                copy.keys.append(answer["leads_to"])
        return answer

    async def _answer_to_resend(self, turn: Turn, asked: str) -> Event | None:
        """A named conversation's user may well say the same again, or begin the same chat anew."""
        if turn.state.notes.get(ANSWER, {}).get("leads_to") == self._key():
            return None  # the usual case, which needs no search
        for twin, answer in await self._answers(asked, 1):
            for place in await self._bot.store.find(self._key(), 1):
                return answer if twin.version > place.version else None
            if await self._has_moved_on(turn, twin):
                return None
            if self._is_opening:
                is_resend = self._is_retry or answer["starts_loop"]
                return answer if is_resend and _is_recent(answer) else None
            return answer if self._history[-1].text.strip() != answer["content"].strip() else None
        return None

    async def _take_in_copy(self, places: list[Match], take_turn: TakeTurn, *keys: str) -> Event:
        log = await shared_log(self._bot, places) if places else []
        async with self._holder.begin(uuid.uuid4().hex) as turn:
            await turn.record(*log)
            return await self._take(turn, take_turn, *keys)

    async def _take(self, turn: Turn, take_turn: TakeTurn, *keys: str) -> Event:
        turn.channel = self._holder.channel
        if not (turn.version or turn.new_events):
            await adopt(turn, self._history)
        loop = turn.state.active_loop
        answer: JsonObject = {"event": ANSWER, **await take_turn(turn), **_about_slots(turn)}
        answer["starts_loop"] = turn.state.active_loop not in (None, loop)
        answer["leads_to"] = self._key(
            self._question.last, ChatMessage("assistant", answer["content"], [])
        )
        turn.remarks.append(answer)
        turn.keys += [*keys, answer["leads_to"]]
        return answer

    async def _answers(self, key: str, limit: int) -> list[tuple[Match, Event]]:
        store = self._bot.store
        return [
            (place, event)
            for place in await store.find(key, limit)
            for event in (await store.events(place.conversation_id, place.version - 1))[:1]
            if event["event"] == ANSWER
        ]

    async def _has_moved_on(self, turn: Turn, place: Match) -> bool:
        later = await turn.events(place.version)
        return any(e["event"] == "user" and e.get("input_channel") == turn.channel for e in later)

    def _key(self, *later: ChatMessage) -> str:
        transcript = self._transcript.copy()
        transcript.update(_encode(later))
        return digest(transcript.hexdigest(), self._scope)


def _about_slots(turn: Turn) -> JsonObject:
    """Whether the user has given more than choices, and which slots only actions fill."""
    has_users_values, actions_slots = False, []
    for name, slot in turn.model.context.domain.slots.items():
        if name == "requested_slot" or turn.state.slots.get(name) in (None, slot.initial_value):
            continue
        mappings = {mapping["type"] for mapping in slot.mappings} - {"custom"}
        if not mappings:
            actions_slots.append(name)
        elif mappings & {"from_text", "from_entity"} and slot.type not in ("bool", "categorical"):
            has_users_values = True
    return {"has_users_values": has_users_values, "actions_slots": actions_slots}


def _is_recent(answer: Event) -> bool:
    return bool(time.time() - answer["timestamp"] < RESEND_SECONDS)


def _encode(messages: Iterable[ChatMessage]) -> bytes:
    return b"".join(dumps((m.role, m.text.strip(), m.images)) for m in messages)
