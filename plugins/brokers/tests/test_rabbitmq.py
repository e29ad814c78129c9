import asyncio
import json
import signal
import uuid

import aiormq
import pytest

pytestmark = pytest.mark.xdist_group("rabbitmq")


@pytest.fixture
def name():
    return uuid.uuid4().hex


async def take_all(server, queue):
    async with aiormq.Connection(server.url) as connection:
        channel, messages = await connection.channel(), []
        while (message := await channel.basic_get(queue, no_ack=True)).body:
            messages.append(message)
        return messages


async def test_each_queue_gets_every_event_that_fits(
    publishing, rabbitmq, name, sent, received, monkeypatch, caplog
):
    monkeypatch.setenv("RASA_ENVIRONMENT", "staging")
    login = {"username": "bothost", "password": rabbitmq.password, "port": rabbitmq.port}
    queues = [f"{name}a", f"{name}b"]
    async with publishing(url="127.0.0.1", **login, queues=queues, exchange_name=name) as bot:
        await bot.say("/hi", "ann")
        async with bot.bot.conversation("ann") as turn:
            await turn.record(*({"event": "bot", "text": "x" * n} for n in (1, 200_000, 2)))
        log = await sent(bot, "ann")
    assert "refuses an event in 'ann'" in caplog.text
    del log[-2]
    for queue in queues:
        messages = await take_all(rabbitmq, queue)
        assert received(message.body for message in messages) == log
        properties = messages[0].header.properties
        assert (properties.app_id, properties.delivery_mode) == ("staging", 2)


async def test_a_kill_loses_and_swaps_nothing(publishing, rabbitmq, name, sent, received, caplog):
    senders = [f"user{number}" for number in range(5)]

    async def talk(turns):
        for _ in range(turns):
            assert await asyncio.gather(*(bot.say("/hi", s) for s in senders)) == [["Hi"]] * 5

    async with publishing(url=rabbitmq.url, queues=name, exchange_name=name) as bot:
        await talk(1)
        await sent(bot, *senders)
        # Taken now: RabbitMQ 3.10 at times comes back from a kill without a new queue's messages.
        messages = await take_all(rabbitmq, name)
        rabbitmq.process.send_signal(signal.SIGSTOP)  # so the kill meets unconfirmed events
        await talk(10)
        await asyncio.sleep(0.05)
        rabbitmq.crash()
        try:
            await talk(10)
        finally:
            await asyncio.to_thread(rabbitmq.start)
        await talk(2)
        log = await sent(bot, *senders)
    messages += await take_all(rabbitmq, name)
    assert received(message.body for message in messages) == log
    assert len({message.header.properties.message_id for message in messages}) == len(log)
    assert caplog.text.count("events wait in the store") == caplog.text.count("again in") == 1
    assert "Traceback" not in caplog.text


async def test_a_deleted_queue_is_made_again(publishing, rabbitmq, name, sent):
    async with publishing(url=rabbitmq.url, queues=name, exchange_name=name) as bot:
        await bot.say("/hi", "ann")
        await sent(bot, "ann")
        async with aiormq.Connection(rabbitmq.url) as connection:
            await (await connection.channel()).queue_delete(name)
        await bot.say("/hi", "ann")
        await sent(bot, "ann")
    assert json.loads((await take_all(rabbitmq, name))[0].body)["text"] == "/hi"


async def test_tls_checks_the_server_and_shows_a_certificate(
    publishing, rabbitmq, name, sent, received, monkeypatch, caplog
):
    certificate = rabbitmq.folder / "cert.pem"
    monkeypatch.setenv("RABBITMQ_SSL_CLIENT_CERTIFICATE", str(certificate))
    monkeypatch.setenv("RABBITMQ_SSL_CLIENT_KEY", str(rabbitmq.folder / "key.pem"))
    url = rabbitmq.url.replace(f":{rabbitmq.port}/", f":{rabbitmq.tls_port}/")
    async with publishing(url=url, queues=name) as bot:
        await bot.say("/hi", "ann")
    assert "certificate verify failed" in caplog.text
    assert rabbitmq.password not in caplog.text
    async with publishing(url=f"{url}?cacertfile={rabbitmq.folder}/ca.pem", queues=name) as bot:
        await bot.say("/hi", "ann")
        log = await sent(bot, "ann")
    assert received(message.body for message in await take_all(rabbitmq, name)) == log
