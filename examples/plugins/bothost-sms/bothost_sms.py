from hmac import compare_digest

from aiohttp import ClientTimeout, web

from bothost import Bot, Channel, Incoming, Reply, Settings, hookimpl
from bothost.channel import json_response, read_object
from bothost.errors import Refusal, Unauthorized


class SmsSettings(Settings):
    token: str
    send_url: str | None = None


class SmsChannel(Channel):
    settings: SmsSettings

    def routes(self, bot: Bot) -> list[web.RouteDef]:
        async def receive(request: web.Request) -> web.Response:
            token = request.headers.get("X-Token", "").encode(errors="replace")
            if not (token and compare_digest(token, self.settings.token.encode())):
                raise Unauthorized("The token is missing or wrong.")
            body = await read_object(request)
            number, text = body.get("from"), body.get("text")
            if not (isinstance(number, str) and isinstance(text, str)):
                raise Refusal("Send 'from' and 'text' as strings.")
            replies = await bot.handle(Incoming(f"sms:{number}", text, self.name))
            return json_response({"texts": texts(replies)})

        return [web.post("/webhooks/sms", receive)]

    async def deliver(self, conversation_id: str, replies: list[Reply]) -> None:
        if url := self.settings.send_url:
            body = {"to": conversation_id.removeprefix("sms:"), "texts": texts(replies)}
            async with self.context.http.post(url, json=body, timeout=ClientTimeout(10)) as answer:
                answer.raise_for_status()


def texts(replies: list[Reply]) -> list[str]:
    """An SMS has only text, so an image becomes its link, and each button a line."""
    parts = ([r.text, r.image, *(f"- {b['title']}" for b in r.buttons or [])] for r in replies)
    return ["\n".join(filter(None, lines)) for lines in parts if any(lines)]


@hookimpl
def register_channels() -> dict[str, type]:
    return {"sms": SmsChannel}
