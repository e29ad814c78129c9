"""COTA's messages, which the WebSocket and SSE channels both speak."""

import time
from dataclasses import dataclass
from typing import Any

from bothost import Incoming, Reply
from bothost.errors import Refusal
from bothost.jsonio import JsonObject
from bothost.messages import check_id
from bothost.sign_in import Visitor, name_of
from bothost_channels.live.channel import RoomChannel
from bothost_channels.requests import id_field, object_field, text_field
from bothost_channels.streams import Relay

BOT = "bot"
FOR_A_PERSON = "channels.message"
"""The event of a message that is not meant for the bot."""
_RICH_PARTS = ("buttons", "quick_replies", "elements", "attachment", "custom")


def control(kind: str, **fields: Any) -> JsonObject:
    return {"type": kind, "timestamp": time.time(), **fields}


def failure(kind: object, refused: JsonObject, **fields: Any) -> JsonObject:
    """The answer to a frame of that kind which was refused."""
    name = f"{kind}_error" if kind in ("join", "leave") else "message_error"
    return control("error" if refused["status"] >= 500 else name, **refused, **fields)


def required_id(body: JsonObject, key: str, visitor: Visitor) -> str:
    """A signed-in user's ids, of sessions and senders alike, are theirs alone."""
    if (value := id_field(body, key)) is None:
        raise Refusal(f"'{key}' is missing.")
    check_id(value, key)
    return visitor.conversation_id(value)


@dataclass(frozen=True)
class Utterance:
    """A frame of the type `text` or `image`."""

    message: Incoming
    user: str
    echo: JsonObject
    stream: bool

    @property
    def room(self) -> str:
        return self.message.conversation_id

    @property
    def ids(self) -> JsonObject:
        return {"session_id": name_of(self.room), "message_id": self.message.message_id}


class CotaChannel(RoomChannel):
    def frames(self, room: str, reply: Reply, user: str | None = None) -> list[Any]:
        rich = {name: value for name in _RICH_PARTS if (value := getattr(reply, name))}
        if citations := reply.metadata.get("citations"):
            rich["citations"] = citations
        parts: list[JsonObject] = []
        if reply.text or rich:
            parts.append({"type": "text", "text": reply.text or "", "metadata": rich})
        if reply.image:
            parts.append({"type": "image", "payload": {"src": reply.image}, "metadata": {}})
        sender = {"sender": BOT, "sender_id": self.context.blueprint.name}
        receiver = {"receiver": "user", "receiver_id": user, "session_id": name_of(room)}
        return [{**part, **sender, **receiver} for part in parts]

    def presence(self, kind: str, room: str, user: str) -> JsonObject:
        """Tell the others that a user has `joined` or `left`, and describe the room."""
        users = {member.user for member in self.rooms.members(room)}
        users = users | {user} if kind == "joined" else users - {user}
        name = name_of(room)
        info = {"user_count": len(users), "users": sorted(map(name_of, users)), "room_id": name}
        about = {"session_id": name, "room_id": name, "room_info": info}
        self.say(room, control(f"user_{kind}", user_id=name_of(user), **about), but_to=user)
        return about

    def read(self, body: JsonObject, user: str, visitor: Visitor) -> Utterance:
        room, metadata = required_id(body, "session_id", visitor), object_field(body, "metadata")
        echo = {
            "sender": "user",
            "sender_id": name_of(user),
            "receiver": id_field(body, "receiver") or BOT,
            "receiver_id": id_field(body, "receiver_id"),
            "session_id": name_of(room),
            "metadata": metadata,
        }
        match body.get("type", "text"):
            case "text":
                text = text_field(body, "text").strip()
                echo |= {"type": "text", "text": text}
            case "image":
                text, image = text_field({"text": ""} | body, "text"), text_field(body, "image")
                echo |= {"type": "image", "payload": {"src": image}}
                metadata = {**metadata, "images": [image]}
            case _:
                raise Refusal("'type' should be text, image, join, leave or ping.")
        message_id = id_field(body, "message_id")
        message = Incoming(room, text, self.name, metadata, message_id, claims=visitor.claims)
        return Utterance(message, name_of(user), echo, body.get("stream") is True)

    async def converse(self, said: Utterance) -> JsonObject:
        """Tell the room of a turn. Return its `message_confirm`, or else its failure."""
        room, frames = said.room, []

        def reply(reply: Reply) -> None:
            parts = self.frames(room, reply, said.user)
            frames.extend(parts)
            self.say(room, *parts)

        relay = Relay(reply, lambda text: self.say(room, control("delta", text=text, **said.ids)))
        self.say(room, said.echo)
        try:
            if said.echo["receiver"] == BOT:
                await relay.take_turn(self.context.bot, said.message, said.stream)
            else:
                await self._keep(said)
        except Refusal as refusal:
            self.say(room, failed := failure("text", self.refused(refusal), **said.ids))
            return failed
        self.say(room, control("done", **said.ids))
        return control("message_confirm", **said.ids, messages=frames)

    async def _keep(self, said: Utterance) -> None:
        async with self.context.bot.admit(said.room) as turn:
            turn.channel = self.name
            await turn.record({"event": FOR_A_PERSON, "message": said.echo})
