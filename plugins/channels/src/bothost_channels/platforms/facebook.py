"""Facebook Messenger, with the settings and the messages of Rasa's channel."""

import mimetypes
from collections.abc import Iterable, Iterator
from dataclasses import replace

from msgspec import Struct
from pydantic import Field

from bothost import Incoming, Reply
from bothost.client import web_address
from bothost.jsonio import JsonObject
from bothost.outbox import Rejected
from bothost.webhooks import IMAGE_TYPES, MAX_IMAGE_BYTES, ApiCall, Image
from bothost_channels.platforms import texts
from bothost_channels.platforms.buttons import button_data
from bothost_channels.platforms.meta import MetaChannel, MetaSettings, Received
from bothost_channels.requests import convert
from bothost_channels.rest import parts

MAX_TEXT = 2000
MAX_TEXT_WITH_BUTTONS = 640
MAX_BUTTONS, MAX_QUICK_REPLIES, MAX_CARDS = 3, 13, 10
MAX_TITLE, MAX_CARD_LINE = 20, 80
MAX_PAYLOAD_BYTES = 1000
_MEDIA = ("image", "audio", "video", "file")
_FILE_HOSTS = (".fbcdn.net", ".fbsbx.com")


class FacebookSettings(MetaSettings):
    access_token: str = Field(alias="page-access-token", pattern=r"^[!-~]+$", repr=False)


class _Id(Struct):
    id: str = ""


class _Attachment(Struct):
    type: str
    payload: JsonObject | None = None


class _Press(Struct):
    payload: str = ""
    mid: str = ""


class _Message(Struct):
    mid: str = ""
    text: str = ""
    is_echo: bool = False
    quick_reply: _Press | None = None
    attachments: list[_Attachment] = []


class _Event(Struct):
    sender: _Id | None = None
    timestamp: int = 0
    message: _Message | None = None
    postback: _Press | None = None


class _Entry(Struct):
    messaging: list[_Event] = []


class _Notification(Struct):
    entry: list[_Entry]


class FacebookChannel(MetaChannel):
    settings: FacebookSettings

    def read(self, body: JsonObject) -> Iterator[Received]:
        for entry in convert(body, _Notification, "Messenger").entry:
            for event in entry.messaging:
                message = event.message or _Message()
                press = event.postback or message.quick_reply or _Press()
                files = [
                    (file.type, str(file.payload["url"]))
                    for file in message.attachments
                    if file.type in _MEDIA and file.payload and "url" in file.payload
                ]
                text = press.payload or message.text or (files[0][1] if files else "")
                if text and event.sender and event.sender.id and not message.is_echo:
                    number = message.mid or press.mid or f"{event.timestamp}"
                    incoming = Incoming(event.sender.id, text, self.name, {}, number)
                    images = [_image(url) for kind, url in files if kind == "image"]
                    yield Received(incoming, images, bool(press.payload))

    def render(self, recipient: str, reply: Reply, metadata: JsonObject) -> Iterable[ApiCall]:
        def call(message: JsonObject, to: object = recipient) -> ApiCall:
            body = {"recipient": {"id": to}, "messaging_type": "RESPONSE", "message": message}
            return ApiCall(body)

        for part in parts(replace(reply, elements=None)):
            if buttons := part.get("buttons"):
                text = texts.as_text(part.get("text", ""))
                yield from map(call, _with_buttons(text, buttons, bool(reply.quick_replies)))
            elif custom := part.get("custom"):
                for payload in texts.objects(custom):
                    to = payload.get("sender", {}).get("id", recipient)  # Rasa's way to readdress
                    yield call({key: payload[key] for key in payload if key != "sender"}, to)
            elif isinstance(attachment := part.get("attachment"), dict) and "type" in attachment:
                yield call({"attachment": attachment})
            else:
                content = texts.as_text(part.get("image") or attachment or part["text"])
                plain = [call({"text": piece}) for piece in texts.split(content, MAX_TEXT)]
                if kind := texts.media_kind(part):
                    media = call({"attachment": {"type": kind, "payload": {"url": content}}})
                    plain = [ApiCall(media.body, fallback=plain[0])]
                yield from plain
        for cards in texts.batches([*map(_card, reply.elements or ())], MAX_CARDS):
            yield call(_template("generic", elements=cards))

    async def send(self, call: ApiCall, key: str) -> None:
        await self.request("POST", self.url("me/messages"), json=call.body)

    async def download(self, reference: str) -> bytes:
        url = web_address(reference)
        is_metas = str(url.host).endswith(_FILE_HOSTS)
        if not (is_metas or url.origin() == web_address(self.settings.api_url).origin()):
            raise Rejected("It is not kept by Meta.")
        response = await self.context.client.request("GET", url, max_bytes=MAX_IMAGE_BYTES)
        return response.check().content


def _image(url: str) -> Image:
    guessed = mimetypes.guess_type(url.partition("?")[0])[0]
    return Image(guessed if guessed in IMAGE_TYPES else "image/jpeg", url)


def _with_buttons(text: str, buttons: list[JsonObject], is_quick: bool) -> Iterator[JsonObject]:
    """Quick replies can be more than buttons, but each can only send a payload."""
    keys = [*map(_button, buttons)]
    is_quick = is_quick or len(keys) > MAX_BUTTONS
    is_quick &= len(keys) <= MAX_QUICK_REPLIES and all(key["type"] == "postback" for key in keys)
    limit = MAX_TEXT if is_quick else MAX_TEXT_WITH_BUTTONS
    *before, last = [*texts.split(text, limit)] or [texts.NO_TEXT]
    yield from ({"text": piece} for piece in texts.split("".join(before), MAX_TEXT))
    if is_quick:
        yield {"text": last, "quick_replies": [*map(_quick_reply, buttons)]}
        return
    for some in texts.batches(keys, MAX_BUTTONS):
        yield _template("button", text=last, buttons=some)
        last = texts.NO_TEXT


def _button(button: JsonObject) -> JsonObject:
    title = texts.cut(texts.title_of(button), MAX_TITLE)
    kind = button.get("type") or ("web_url" if texts.is_link(button.get("url")) else "postback")
    if kind == "postback":
        return {"type": kind, "title": title, "payload": button_data(button, MAX_PAYLOAD_BYTES)}
    return {**button, "type": kind} | ({"title": title} if "title" in button else {})


def _quick_reply(button: JsonObject) -> JsonObject:
    if (kind := button.get("content_type") or "text") != "text":  # such as `user_email`
        return {"content_type": kind}
    key, picture = _button(button), {k: v for k, v in button.items() if k == "image_url"}
    return {"content_type": kind, "title": key["title"], "payload": key["payload"], **picture}


def _card(element: JsonObject) -> JsonObject:
    card = {key: value for key, value in element.items() if value}
    for key in card.keys() & {"title", "subtitle"}:
        card[key] = texts.cut(texts.as_text(card[key]), MAX_CARD_LINE)
    if "buttons" in card:
        card["buttons"] = [*map(_button, card["buttons"][:MAX_BUTTONS])]
    return card


def _template(kind: str, **fields: object) -> JsonObject:
    return {"attachment": {"type": "template", "payload": {"template_type": kind, **fields}}}
