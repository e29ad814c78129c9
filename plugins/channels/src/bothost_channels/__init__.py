"""Channels for a bot's users, and HTTP APIs for its owner."""

from bothost import Offer, Offers, hookimpl


@hookimpl
def register_channels() -> Offers:
    return {
        "rest": Offer("bothost_channels.rest:RestChannel", default=True),
        "openai": Offer("bothost_channels.openai:OpenAiChannel", default=True),
        "web": Offer("bothost_channels.web.channel:WebChannel", default=True),
        "socketio": "bothost_channels.live.socketio:SocketIoChannel",
        "websocket": "bothost_channels.live.websocket:WebSocketChannel",
        "sse": "bothost_channels.live.sse:SseChannel",
        "callback": "bothost_channels.platforms.callback:CallbackChannel",
        "telegram": "bothost_channels.platforms.telegram:TelegramChannel",
        "redis": "bothost_channels.redis:RedisChannel",
        "slack": "bothost_channels.platforms.slack:SlackChannel",
        "whatsapp": "bothost_channels.platforms.whatsapp:WhatsAppChannel",
        "facebook": "bothost_channels.platforms.facebook:FacebookChannel",
        "twilio": "bothost_channels.platforms.twilio:TwilioChannel",
    }


@hookimpl
def register_apis() -> Offers:
    return {
        "conversations": "bothost_channels.manage.operators:OperatorApi",
        "metrics": "bothost_channels.manage.metrics:MetricsApi",
    }
