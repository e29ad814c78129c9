"""Twilio's Messaging API, for SMS and WhatsApp, with the settings of Rasa's channel."""

import base64
import hmac
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import parse_qsl

from aiohttp import web
from pydantic import Field

from bothost import Incoming, Reply, Settings
from bothost.client import Response, web_address
from bothost.errors import Unauthorized
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.outbox import Rejected
from bothost.targets import Address
from bothost.webhooks import IMAGE_TYPES, MAX_IMAGE_BYTES, ApiCall, Image, WebhookChannel
from bothost_channels.platforms import texts
from bothost_channels.platforms.buttons import buttons_in
from bothost_channels.rest import parts

MAX_TEXT = 1600
MAX_MEDIA = 10
_AT_SIGN = re.compile(r"(?<=\w)¡(?=\w)")
"""What some carriers make of the @ in an address."""


class TwilioSettings(Settings):
    account_sid: str = Field(pattern=r"^[A-Za-z0-9]+$")
    auth_token: str = Field(pattern=r"^[!-~]+$", repr=False)
    twilio_number: str = Field(min_length=1)
    webhook_url: Address | None = None
    """The address that Twilio calls, if a proxy hides it."""
    api_url: Address = "https://api.twilio.com"


class TwilioChannel(WebhookChannel):
    settings: TwilioSettings
    authenticates = True

    async def webhook(self, request: web.Request) -> web.Response:
        content = (await request.read()).decode(errors="replace")
        fields = parse_qsl(content, keep_blank_values=True)
        self._check_signature(request, fields)
        form = dict(fields)
        is_message = form.get("SmsStatus", "received") == "received"  # and no delivery report
        media = ((f"MediaContentType{n}", f"MediaUrl{n}") for n in range(MAX_MEDIA))
        images = [
            Image(form[kind], form[url]) for kind, url in media if form.get(kind) in IMAGE_TYPES
        ]
        if is_message and ((text := await self._text_of(form)) or images):
            metadata = {"to": form.get("To"), "name": form.get("ProfileName")}
            message = Incoming(
                form.get("From", ""), text, self.name, metadata, form.get("MessageSid")
            )
            await self.receive(message, images)
        return web.Response(text="<Response/>", content_type="text/xml")

    def render(self, recipient: str, reply: Reply, metadata: JsonObject) -> Iterable[ApiCall]:
        address = {"To": recipient, "From": metadata.get("to") or self.settings.twilio_number}
        choices = _choices([b for part in parts(reply) for b in part.get("buttons") or ()])
        marks = iter(_marks(choices))

        def plain(text: str) -> list[ApiCall]:
            return [ApiCall({**address, "Body": piece}) for piece in texts.split(text, MAX_TEXT)]

        for part in parts(reply):
            if buttons := part.get("buttons"):
                text, listed = texts.with_links(part.get("text", ""), buttons)
                lines = [f"{next(marks)} {texts.title_of(button)}" for button in listed]
                yield from plain("\n".join([text, *lines]).strip())
            elif custom := part.get("custom"):
                for payload in texts.objects(custom):
                    # The keys are the arguments of `messages.create` in Twilio's Python library.
                    given = {key.title().replace("_", ""): value for key, value in payload.items()}
                    is_pooled = "MessagingServiceSid" in given
                    yield ApiCall(({"To": recipient} if is_pooled else address) | given)
            else:
                content = texts.as_text(part.get("image") or part.get("attachment") or part["text"])
                if texts.media_kind(part) == "image":
                    yield ApiCall({**address, "MediaUrl": content}, fallback=plain(content)[0])
                else:
                    yield from plain(content)

    async def send(self, call: ApiCall, key: str) -> None:
        form = [
            (name, texts.as_text(value))
            for name, given in call.body.items()
            for value in (given if isinstance(given, list) else [given])
            if value is not None
        ]
        path = f"2010-04-01/Accounts/{self.settings.account_sid}/Messages.json"
        await self._request("POST", f"{self.settings.api_url.rstrip('/')}/{path}", data=form)

    async def download(self, reference: str) -> bytes:
        if web_address(reference).origin() != web_address(self.settings.api_url).origin():
            raise Rejected("It is not kept by Twilio.")
        limits = {"max_bytes": MAX_IMAGE_BYTES, "allow_redirects": True}
        return (await self._request("GET", reference, **limits)).content

    async def _request(self, method: str, url: str, **options: Any) -> Response:
        login = f"{self.settings.account_sid}:{self.settings.auth_token}".encode()
        headers = {"Authorization": f"Basic {base64.b64encode(login).decode()}"}
        return (await self.context.client.request(method, url, headers=headers, **options)).check()

    def _check_signature(self, request: web.Request, fields: list[tuple[str, str]]) -> None:
        given = request.headers.get("X-Twilio-Signature", "").encode(errors="replace")
        content = "".join(name + value for name, value in sorted(set(fields)))
        for url in self._addresses(request):
            signed = (url + content).encode(errors="replace")
            digest = hmac.digest(self.settings.auth_token.encode(), signed, "sha1")
            if hmac.compare_digest(given, base64.b64encode(digest)):
                return
        raise Unauthorized(
            "The X-Twilio-Signature header is missing or wrong. "
            "If a proxy changes the host or the path, set 'webhook_url'."
        )

    def _addresses(self, request: web.Request) -> Iterator[str]:
        """Twilio signs its URL, with or without the port. A proxy hides the scheme."""
        host = request.headers.get("X-Forwarded-Host", request.host).partition(",")[0]
        path = request.raw_path
        if url := self.settings.webhook_url:
            host, slash, rest = url.partition("://")[2].partition("/")
            path = slash + rest
        name = re.sub(r":\d+$", "", host)
        for scheme, port in (("https", 443), ("http", 80)):
            yield from (f"{scheme}://{place}{path}" for place in {host, name, f"{name}:{port}"})

    async def _text_of(self, form: dict[str, str]) -> str:
        if form.get("Latitude") and form.get("Longitude"):  # in Rasa's words
            return "/locationData{{'Latitude': {Latitude},'Longitude': {Longitude}}}".format_map(
                form
            )
        if payload := form.get("ButtonPayload") or form.get("ListId"):
            return payload
        if not (text := _AT_SIGN.sub("@", form.get("Body", "")).strip()):
            return text
        conversation_id = await self.context.bot.resolve(form.get("From", ""))
        choices = _choices(buttons_in(await self.find_last(conversation_id, _offer) or _NO_OFFER))
        for mark, button in zip(_marks(choices), choices, strict=True):
            is_named = text.casefold() == texts.title_of(button).casefold()
            if is_named or f"{text.rstrip('.')}." == mark:
                return texts.payload_of(button)
        return text


_NO_OFFER: Event = {"event": "user"}


def _offer(event: Event) -> Event | None:
    """Choices can be picked until the user's next message."""
    return event if event["event"] == "user" or buttons_in(event) else None


def _choices(buttons: list[JsonObject]) -> list[JsonObject]:
    return texts.with_links("", buttons)[1]


def _marks(choices: list[JsonObject]) -> list[str]:
    """Choices that are numbers get none, or "2" could mean two things."""
    has_numbers = any(texts.title_of(choice).isdecimal() for choice in choices)
    return ["-" if has_numbers else f"{n}." for n in range(1, len(choices) + 1)]
