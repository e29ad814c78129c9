"""WhatsApp's Cloud API."""

import logging
from collections.abc import Iterable, Iterator
from urllib.parse import quote

import msgspec
from msgspec import Struct
from pydantic import Field
from yarl import URL

from bothost import Incoming, Reply
from bothost.jsonio import JsonObject
from bothost.webhooks import IMAGE_TYPES, MAX_IMAGE_BYTES, ApiCall, Image
from bothost_channels.platforms import texts
from bothost_channels.platforms.buttons import button_data, digest
from bothost_channels.platforms.meta import MetaChannel, MetaSettings, Received
from bothost_channels.platforms.throttle import Throttle
from bothost_channels.requests import convert
from bothost_channels.rest import parts

MAX_TEXT = 4096
MAX_TEXT_WITH_BUTTONS = 1024
MAX_BUTTONS, MAX_BUTTON_TITLE = 3, 20
MAX_ROWS, MAX_ROW_TITLE, MAX_ROW_DESCRIPTION = 10, 24, 72
MAX_ID_BYTES = 200

logger = logging.getLogger("bothost")


class WhatsAppSettings(MetaSettings):
    phone_number_id: str = Field(pattern=r"^[0-9]+$")


class _Media(Struct):
    id: str
    mime_type: str = ""
    caption: str = ""


class _Link(Struct):
    url: str


class _Choice(Struct):
    id: str


class _Interactive(Struct):
    button_reply: _Choice | None = None
    list_reply: _Choice | None = None


class _Message(Struct):
    id: str
    phone: str = msgspec.field(name="from", default="")
    from_user_id: str = ""
    """All that names a user who hides their number."""
    group_id: str = ""
    text: JsonObject = {}
    button: JsonObject = {}
    interactive: _Interactive = msgspec.field(default_factory=_Interactive)
    location: JsonObject = {}
    image: _Media | None = None
    document: _Media | None = None
    video: _Media | None = None


class _Value(Struct):
    metadata: JsonObject = {}
    contacts: list[JsonObject] = []
    messages: list[_Message] = []
    statuses: list[JsonObject] = []


class _Change(Struct):
    field: str
    value: JsonObject


class _Entry(Struct):
    changes: list[_Change] = []


class _Notification(Struct):
    entry: list[_Entry]


class WhatsAppChannel(MetaChannel):
    settings: WhatsAppSettings

    def prepare(self) -> None:
        self._throttle = Throttle(6.0, burst=45)

    def read(self, body: JsonObject) -> Iterator[Received]:
        entries = convert(body, _Notification, "WhatsApp").entry
        for change in (c for entry in entries for c in entry.changes if c.field == "messages"):
            value = convert(change.value, _Value, "WhatsApp")
            # An app's webhook hears all of the account's numbers.
            if value.metadata.get("phone_number_id") != self.settings.phone_number_id:
                continue
            for status in (s for s in value.statuses if s.get("status") == "failed"):
                to = status.get("recipient_id") or status.get("recipient_user_id")
                logger.error("%s could not deliver to %r: %s", self.name, to, status.get("errors"))
            for message in value.messages:
                if not message.group_id and (received := self._received(message, value.contacts)):
                    yield received

    def _received(self, message: _Message, contacts: list[JsonObject]) -> Received | None:
        choice = message.interactive.button_reply or message.interactive.list_reply
        pressed = choice.id if choice else message.button.get("payload")
        media = message.image or message.document or message.video
        images = [Image(m.mime_type, m.id) for m in [media] if m and m.mime_type in IMAGE_TYPES]
        text = pressed or message.text.get("body") or (media.caption if media else "")
        if place := message.location:
            text = texts.location(place.get("longitude"), place.get("latitude"))
        if not (text or images):
            return None
        user = message.phone or message.from_user_id
        contact = next((c for c in contacts if user in (c.get("wa_id"), c.get("user_id"))), {})
        incoming = Incoming(user, str(text), self.name, {"from": contact}, message.id)
        return Received(incoming, images, bool(pressed))

    def render(self, recipient: str, reply: Reply, metadata: JsonObject) -> Iterable[ApiCall]:
        key = "to" if recipient.removeprefix("+").isdecimal() else "recipient"
        address = {"messaging_product": "whatsapp", "recipient_type": "individual", key: recipient}

        def call(kind: str, content: JsonObject, fallback: ApiCall | None = None) -> ApiCall:
            return ApiCall({**address, "type": kind, kind: content}, fallback=fallback)

        def plain(text: str) -> list[ApiCall]:
            return [call("text", {"body": piece}) for piece in texts.split(text, MAX_TEXT)]

        for part in parts(reply):
            if buttons := part.get("buttons"):
                text, choices = texts.with_links(part.get("text", ""), buttons)
                *before, last = [*texts.split(text, MAX_TEXT_WITH_BUTTONS)] or [texts.NO_TEXT]
                yield from plain("".join(before) if choices else text)
                for menu in self._menus(choices):
                    yield call("interactive", {**menu, "body": {"text": last}})
                    last = texts.NO_TEXT
            elif custom := part.get("custom"):
                yield from (ApiCall(address | payload) for payload in texts.objects(custom))
            else:
                content = texts.as_text(part.get("image") or part.get("attachment") or part["text"])
                if (kind := texts.media_kind(part)) == "file":
                    file = {"link": content, "filename": URL(content).name}
                    yield call("document", file, plain(content)[0])
                elif kind:
                    yield call(kind, {"link": content}, plain(content)[0])
                else:
                    yield from plain(content)

    def _menus(self, choices: list[JsonObject]) -> Iterator[JsonObject]:
        """Reply buttons if the choices fit them, and otherwise lists."""
        titles, ids = [texts.title_of(choice) for choice in choices], list[str]()
        for choice in choices:  # the ids must differ, even for one payload
            data = button_data(choice, MAX_ID_BYTES)
            ids.append(f"{digest(texts.payload_of(choice))}:{len(ids)}" if data in ids else data)
        rows = [{"id": id, "title": title} for id, title in zip(ids, titles, strict=True)]
        are_short = all(texts.width(title) <= MAX_BUTTON_TITLE for title in titles)
        if are_short and 0 < len(titles) == len(set(titles)) <= MAX_BUTTONS:
            buttons = [{"type": "reply", "reply": row} for row in rows]
            yield {"type": "button", "action": {"buttons": buttons}}
            return
        for row in (row for row in rows if texts.width(row["title"]) > MAX_ROW_TITLE):
            row["description"] = texts.cut(row["title"], MAX_ROW_DESCRIPTION)
            row["title"] = texts.cut(row["title"], MAX_ROW_TITLE)
        label = texts.cut(self.context.language.message("choose").rstrip(":： "), MAX_BUTTON_TITLE)
        for some in texts.batches(rows, MAX_ROWS):
            yield {"type": "list", "action": {"button": label, "sections": [{"rows": some}]}}

    async def send(self, call: ApiCall, key: str) -> None:
        await self._throttle.wait(str(call.body.get("to") or call.body.get("recipient")))
        url = self.url(f"{self.settings.phone_number_id}/messages")
        await self.request("POST", url, json=call.body)

    async def download(self, reference: str) -> bytes:
        found = await self.request("GET", self.url(quote(reference, safe="")))
        return (await self.request("GET", found.json(_Link).url, max_bytes=MAX_IMAGE_BYTES)).content
