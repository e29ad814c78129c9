"""RabbitMQ, which Rasa calls `pika`: a fanout exchange, with durable queues bound to it."""

import asyncio
import logging
import os
from contextlib import AsyncExitStack

from yarl import URL

from bothost import BotError, Settings
from bothost.errors import require_driver
from bothost.outbox import Rejected
from bothost_brokers.broker import Broker
from bothost_brokers.messages import Message

PERSISTENT = 2
_TLS_VARIABLES = {
    "certfile": "RABBITMQ_SSL_CLIENT_CERTIFICATE",
    "keyfile": "RABBITMQ_SSL_CLIENT_KEY",
}


class RabbitMqSettings(Settings):
    url: str = "localhost"
    """A whole URL, or else the server's host name."""
    port: int | None = None
    username: str = "guest"
    password: str = "guest"
    queues: list[str] | str = []
    exchange_name: str = "rasa-exchange"


class RabbitMqBroker(Broker):
    settings: RabbitMqSettings

    def prepare(self) -> None:
        require_driver("RabbitMQ", "aiormq", "aiormq")
        queues = self.settings.queues or "rasa_core_events"
        self._queues = [queues] if isinstance(queues, str) else queues
        try:
            self._url = self._whole_url()
        except ValueError:
            raise BotError(
                "RabbitMQ's 'url' should be a host name or amqp://user:password@host:port/vhost, "
                "with any symbol in the password percent-encoded."
            ) from None

    async def connect(self, stack: AsyncExitStack) -> None:
        from aiormq import Connection

        # It would log each failed attempt, with a traceback. The cause is reported once instead.
        logging.getLogger("aiormq").setLevel(logging.CRITICAL)
        self._connection = Connection(self._url)
        stack.push_async_callback(self._connection.close)
        await self._connection.connect()
        await self._open_channel()

    async def publish(self, messages: list[Message]) -> None:
        if self._channel.is_closed:  # as the server does when it refuses a message
            await self._open_channel()
        # The driver sends them in the order of the calls, and each waits for its confirmation.
        tasks = [asyncio.create_task(self._publish(message)) for message in messages]
        sending, closing = asyncio.gather(*tasks, return_exceptions=True), self._connection.closing
        try:  # the driver leaves some of them waiting if the connection drops
            await asyncio.wait([sending, closing], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in (*tasks, closing):
                task.cancel()
        if not sending.done():
            raise BotError("The connection was lost.")
        errors = [result for result in sending.result() if isinstance(result, BaseException)]
        for error in errors:
            if "message size" in str(error) and "is larger than" in str(error):
                raise Rejected(str(error))
        if errors:
            raise errors[0]

    async def _publish(self, message: Message) -> None:
        from aiormq import DeliveryError, spec

        properties = spec.Basic.Properties(
            message_id=message.id,
            app_id=os.environ.get("RASA_ENVIRONMENT"),
            delivery_mode=PERSISTENT,
        )
        exchange = self.settings.exchange_name
        try:
            await self._channel.basic_publish(
                message.body, exchange=exchange, properties=properties, mandatory=True
            )
        except DeliveryError:  # its text would quote the event
            raise BotError("No queue took an event: one is full, or all were deleted.") from None

    async def _open_channel(self) -> None:
        channel = self._channel = await self._connection.channel()
        await channel.exchange_declare(self.settings.exchange_name, exchange_type="fanout")
        for queue in self._queues:
            await channel.queue_declare(queue, durable=True)
            await channel.queue_bind(queue, self.settings.exchange_name)

    def _whole_url(self) -> URL:
        """What it leaves out is taken from the other settings. The driver reads TLS from it."""
        settings, given = self.settings, self.settings.url
        url = URL(given if "://" in given else f"amqp://{given}")
        if url.scheme not in ("amqp", "amqps") or "@" in url.raw_path_qs + url.raw_fragment:
            raise ValueError
        tls = {key: os.environ.get(name, "") for key, name in _TLS_VARIABLES.items()}
        if all(tls.values()):
            url = url.with_scheme("amqps").update_query(tls)
        if authorities := url.query.get("cacertfile"):  # RabbitMQ's own name for it
            url = url.update_query(cafile=authorities)
        url = url.with_user(url.user or settings.username)
        url = url.with_password(url.password or settings.password)
        return url.with_port(url.explicit_port or settings.port)
