"""Against the mock cluster that is part of librdkafka, which speaks neither TLS nor SASL."""

import asyncio

import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

from bothost.testing import MemoryStore
from bothost_brokers import kafka


@pytest.fixture(scope="module")
def servers():
    owner = Producer({"test.mock.num.brokers": 2, "log_level": 0})
    yield [f"{b.host}:{b.port}" for b in owner.list_topics(timeout=30).brokers.values()]
    owner.close()


def take(servers, topic, count):
    options = {"bootstrap.servers": servers[0], "group.id": topic, "fetch.wait.max.ms": 10}
    with Consumer(options) as consumer:
        numbers = consumer.list_topics(topic, 30).topics[topic].partitions
        consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in numbers])
        return consumer.consume(count, 30)


async def test_a_conversation_stays_in_order_in_one_partition(
    publishing, servers, sent, received, monkeypatch
):
    monkeypatch.setenv("RASA_ENVIRONMENT", "staging")
    senders = [f"user{number}" for number in range(8)]
    async with publishing(type="kafka", url=servers, security_protocol="plaintext") as bot:
        for _ in range(3):
            await asyncio.gather(*(bot.say("/hi", sender) for sender in senders))
        log = await sent(bot, *senders)
    messages = take(servers, "rasa_core_events", len(log))
    assert received(message.value() for message in messages) == log
    assert len({(message.key(), message.partition()) for message in messages}) == len(senders)
    assert len({message.partition() for message in messages}) > 1
    assert dict(messages[0].headers())["RASA_ENVIRONMENT"] == b"staging"


async def test_events_wait_for_a_later_start_and_one_too_large_is_left_out(
    publishing, servers, sent, received, monkeypatch, caplog
):
    store, settings = MemoryStore(), {"type": "kafka", "topic": "later"}
    login = {"security_protocol": "SASL_SSL", "sasl_username": "bot", "sasl_password": "hunter2"}
    with monkeypatch.context() as patch:
        patch.setattr(kafka, "CONNECT_SECONDS", 0.3)
        async with publishing(store, **settings, **login, url=servers[0]) as bot:
            assert await bot.say("/hi", "ann") == ["Hi"]
            async with bot.bot.conversation("ann") as turn:
                await turn.record({"event": "bot", "text": "x" * 2_000_000}, {"event": "pause"})
    assert "events wait in the store" in caplog.text
    assert "hunter2" not in caplog.text
    async with publishing(store, **settings, url=servers[0]) as bot:
        log = await sent(bot, "ann")
    del log[-2]
    assert received(message.value() for message in take(servers, "later", len(log))) == log
    assert "refuses an event in 'ann'" in caplog.text
