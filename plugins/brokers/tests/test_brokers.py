"""What holds for any broker, and the two that need no driver."""

import json

import pytest
import sqlalchemy as sa
from click.testing import CliRunner

from bothost import hookimpl
from bothost.cli import main
from bothost.testing import open_bot, write_files
from bothost_brokers.broker import Broker


async def test_events_have_rasas_form_and_no_secrets(publishing, tmp_path, sent, received):
    path = tmp_path / "events.log"
    path.write_text('{"half a li')
    async with publishing(type="file", path=str(path)) as bot:
        for text in ("/pay", "4711", "was it 47 11?", "/pay"):
            await bot.say(text, "ann")
        log, model_id = await sent(bot, "ann"), bot.bot.model.id
    _, *lines = path.read_text().splitlines()
    assert received(lines) == log
    events = [json.loads(line) | {"timestamp": 0} for line in lines]
    origin = {"model_id": model_id, "assistant_id": "bank"}
    slot = {"event": "slot", "name": "pin", "value": "***", "timestamp": 0, "metadata": origin}
    assert {"sender_id": "ann", **slot} in events
    assert {"***", "Paid with ***.", "was it ***?"} <= {event.get("text") for event in events}
    assert '"4711"' not in str(lines)


@pytest.mark.xdist_group("servers")
@pytest.mark.parametrize("kind", ["sqlite", "postgresql", "mysql"])
async def test_sql_gets_a_row_for_each_event(publishing, request, tmp_path, sent, received, kind):
    settings, url = {"db": str(tmp_path / "e.db")}, sa.make_url(f"sqlite:///{tmp_path}/e.db")
    if kind != "sqlite":
        url = sa.make_url(request.getfixturevalue(kind).url)
        settings = {"url": url.host, "port": url.port, "db": url.database, "dialect": kind}
        settings |= {"username": url.username, "password": url.password}
        url = url.set(drivername=f"{kind}+{'pymysql' if kind == 'mysql' else 'psycopg'}")
    async with publishing(type="SQL", **settings) as bot:
        await bot.say("/hi 🙂", "ann 🙂")
        log = await sent(bot, "ann 🙂")
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        rows = connection.exec_driver_sql("SELECT sender_id, data FROM events ORDER BY id").all()
        connection.exec_driver_sql("DROP TABLE events")
    assert {row.sender_id for row in rows} == {"ann 🙂"}
    assert received(row.data for row in rows) == log


async def test_a_plugins_broker_may_fail_halfway_and_may_block(files, sent, received):
    bodies, failures = [], [3, 0, 5]

    class Flaky(Broker):
        def publish(self, messages):
            count = failures.pop() if failures else None
            bodies.extend(message.body for message in messages[:count])
            if count is not None:
                raise OSError("cut off")

    class Plugin:
        @hookimpl
        def register_brokers(self):
            return {"flaky": Flaky}

    async with open_bot(files(type="flaky"), extra={"flaky": Plugin()}) as bot:
        for sender in "abab":
            await bot.say("/hi", sender)
        assert await sent(bot, "a", "b") == received(bodies)
    assert not failures


def test_commands_that_serve_nobody_open_no_broker(files, tmp_path):
    tests = {"tests/test_hi.yml": "stories: [{story: hi, steps: [intent: hi, action: utter_hi]}]"}
    write_files(tmp_path, files(type="file") | tests)
    for command in ("validate", "train", "test"):
        assert CliRunner().invoke(main, [command, str(tmp_path)]).exit_code == 0
    assert not (tmp_path / "rasa_event.log").exists()
    write_files(tmp_path, files(url="${UNSET_BROKER}"))
    codes = [CliRunner().invoke(main, [c, str(tmp_path)]).exit_code for c in ("train", "test")]
    assert codes == [0, 0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"type": "kafak"}, "'kafka'"),
        ({"url": "amqp://bot:hunter2/x@127.0.0.1"}, "percent-encoded"),
        ({"url": "http://127.0.0.1"}, "amqp://"),
        ({"type": "kafka", "security_protocol": "TLS"}, "SASL_SSL"),
        ({"type": "kafka", "security_protocol": "SASL_SSL"}, "needs 'sasl_username'"),
        ({"type": "sql", "url": "postgresql://bot:hunter2@x@127.0.0.1/db"}, "%40"),
        ({"type": "sql", "url": "127.0.0.1"}, "SQLite takes only 'db'"),
        ({"type": "sql", "dialect": "postgress"}, "dialect"),
    ],
)
def test_a_mistake_is_named(files, tmp_path, settings, message):
    result = CliRunner().invoke(main, ["validate", str(write_files(tmp_path, files(**settings)))])
    assert (result.exit_code, "hunter2" in result.output) == (1, False)
    assert "endpoints.yml:1" in result.output
    assert message in result.output
