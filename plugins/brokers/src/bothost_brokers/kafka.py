"""Kafka, through librdkafka."""

import logging
import os
from collections import deque
from contextlib import AsyncExitStack
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from bothost import BotError, Settings
from bothost.errors import require_driver
from bothost.outbox import Rejected
from bothost.threads import Worker
from bothost_brokers.broker import TIMEOUT_SECONDS, Broker
from bothost_brokers.messages import Message

CONNECT_SECONDS = 5

_Protocol = Literal["PLAINTEXT", "SASL_PLAINTEXT", "SSL", "SASL_SSL"]
# The driver would write each failed attempt to stderr. The cause is reported once instead.
_driver_logger = logging.Logger("librdkafka", logging.CRITICAL)


class KafkaSettings(Settings):
    url: str | list[str] = "localhost"
    topic: str = "rasa_core_events"
    client_id: str | None = None
    partition_by_sender: bool = True
    security_protocol: Annotated[_Protocol, BeforeValidator(lambda v: str(v).upper())] | None = None
    sasl_username: str | None = None
    sasl_password: str | None = None
    sasl_mechanism: str = "PLAIN"
    ssl_cafile: str | None = None
    ssl_certfile: str | None = None
    ssl_keyfile: str | None = None
    ssl_check_hostname: bool = True


class KafkaBroker(Broker):
    settings: KafkaSettings

    def prepare(self) -> None:
        require_driver("Kafka", "confluent_kafka", "confluent-kafka")
        self._options = self._producer_options()

    async def connect(self, stack: AsyncExitStack) -> None:
        self._thread = Worker()
        stack.callback(self._thread.retire)
        self._producer = await self._thread.run(self._open)
        stack.push_async_callback(self._thread.run, self._close)

    async def publish(self, messages: list[Message]) -> None:
        await self._thread.run(partial(self._produce, messages))

    def _open(self) -> Any:
        from confluent_kafka import KafkaError, KafkaException, Producer

        errors: deque[KafkaError] = deque(maxlen=2)  # a cause, then "all brokers are down"
        producer = Producer(self._options | {"error_cb": errors.append, "logger": _driver_logger})
        try:
            producer.list_topics(self.settings.topic, CONNECT_SECONDS)
        except KafkaException as error:
            producer.poll(0)
            raise BotError((errors or error.args)[0].str()) from None
        return producer

    def _close(self) -> None:
        self._producer.purge()
        del self._producer

    def _produce(self, messages: list[Message]) -> None:
        from confluent_kafka import KafkaError, KafkaException

        environment = os.environ.get("RASA_ENVIRONMENT", "RASA_ENVIRONMENT_NOT_SET")
        outcomes: list[KafkaError | None] = []
        try:
            for message in messages:
                self._producer.produce(
                    self.settings.topic,
                    message.body,
                    message.sender_id if self.settings.partition_by_sender else None,
                    headers={"RASA_ENVIRONMENT": environment, "message_id": message.id},
                    on_delivery=lambda error, _: outcomes.append(error),
                )
        except KafkaException as refusal:
            outcomes.append(refusal.args[0])
        if self._producer.flush(TIMEOUT_SECONDS):
            raise TimeoutError
        for error in filter(None, outcomes):
            is_too_large = error.code() == KafkaError.MSG_SIZE_TOO_LARGE
            raise (Rejected if is_too_large else BotError)(error.str())

    def _producer_options(self) -> dict[str, Any]:
        settings, url = self.settings, self.settings.url
        protocol = settings.security_protocol or (
            "SASL_PLAINTEXT" if settings.sasl_username else "PLAINTEXT"
        )
        options: dict[str, Any] = {
            "bootstrap.servers": url if isinstance(url, str) else ",".join(url),
            "client.id": settings.client_id or "bothost",
            "security.protocol": protocol,
            # The driver's own retries then neither double nor swap messages.
            "enable.idempotence": True,
            "message.timeout.ms": (TIMEOUT_SECONDS - CONNECT_SECONDS) * 1000,
        }
        if "SASL" in protocol:
            is_by_password = settings.sasl_mechanism.startswith(("PLAIN", "SCRAM"))
            if is_by_password and not (settings.sasl_username and settings.sasl_password):
                raise BotError(f"{protocol} needs 'sasl_username' and 'sasl_password'.")
            options["sasl.mechanism"] = settings.sasl_mechanism
            options["sasl.username"] = settings.sasl_username or ""
            options["sasl.password"] = settings.sasl_password or ""
        if "SSL" in protocol:
            files = {
                "ssl.ca.location": settings.ssl_cafile,
                "ssl.certificate.location": settings.ssl_certfile,
                "ssl.key.location": settings.ssl_keyfile,
            }
            options |= {key: str(self.context.root / name) for key, name in files.items() if name}
            check = "https" if settings.ssl_check_hostname else "none"
            options["ssl.endpoint.identification.algorithm"] = check
        return options
