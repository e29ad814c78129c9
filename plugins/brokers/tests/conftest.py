import asyncio
import json
import os
import subprocess

import pytest

from bothost._runtime import outbox
from bothost.testing import open_bot
from bothost_brokers import broker
from bothost_stores.testing import ThrowawayServer, free_port, throwaway

BOT = """
assistant_id: bank
intents: [hi, pay]
slots:
  pin:
    type: text
    secret: true
    mappings: [{type: from_text, not_intent: pay, conditions: [active_loop: pay]}]
forms: {pay: {required_slots: [pin]}}
responses: {utter_hi: Hi, utter_ask_pin: Your PIN?, utter_paid: "Paid with {pin}."}
pipeline: [name: RegexMessageHandler]
policies: [name: RulePolicy]
rules:
- {rule: hi, steps: [intent: hi, action: utter_hi]}
- {rule: pay, steps: [intent: pay, action: pay, active_loop: pay]}
- rule: paid
  condition: [active_loop: pay]
  steps: [action: pay, active_loop: null, action: utter_paid]
"""


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(broker, "RECONNECT_SECONDS", 0.05)
    for name in ("POLL_SECONDS", "FIRST_RETRY_SECONDS", "LONGEST_RETRY_SECONDS"):
        monkeypatch.setattr(outbox, name, 0.1)


@pytest.fixture
def files():
    return lambda **settings: {
        "bot.yml": BOT,
        "endpoints.yml": json.dumps({"event_broker": settings}),
    }


@pytest.fixture
def publishing(files):
    """`async with publishing(type=..., ...) as bot`."""
    return lambda store=None, **settings: open_bot(files(**settings), store=store)


@pytest.fixture
def sent():
    """Waits until the outbox is empty, and gives what identifies each event of the logs."""

    async def wait(bot, *senders):
        async with asyncio.timeout(60):
            for sender in senders:
                while await bot.bot.store.peek(sender, "event broker", 1):  # noqa: ASYNC110
                    await asyncio.sleep(0.02)
        return [
            (sender, event["event"], event["timestamp"])
            for sender in senders
            for event in await bot.events(sender)
            if "." not in event["event"]
        ]

    return wait


@pytest.fixture
def received():
    """The same of messages, by sender and without repeats."""

    def read(bodies):
        found = [(m["sender_id"], m["event"], m["timestamp"]) for m in map(json.loads, bodies)]
        return sorted(dict.fromkeys(found), key=lambda entry: entry[0])

    return read


class ThrowawayRabbitMq(ThrowawayServer):
    """With a second port for TLS, where it wants the certificate that it shows itself."""

    program = "/usr/lib/rabbitmq/bin/rabbitmq-server"
    url_pattern = "amqp://bothost:{password}@127.0.0.1:{port}/"
    ready_line = "Server startup complete"

    def _initialize(self):
        folder, self.tls_port, mapper_port = self.folder, free_port(), str(free_port())
        for files in (
            "-keyout ca.key -out ca.pem -subj /CN=ca -addext keyUsage=keyCertSign",
            "-keyout key.pem -out cert.pem -subj /CN=test -CA ca.pem -CAkey ca.key "
            "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
        ):
            new = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
            self._run("openssl", *new.split(), *files.split())
        (folder / "rabbitmq.conf").write_text(f"""
listeners.tcp.1 = 127.0.0.1:{self.port}
listeners.ssl.1 = 127.0.0.1:{self.tls_port}
ssl_options.cacertfile = {folder}/ca.pem
ssl_options.certfile = {folder}/cert.pem
ssl_options.keyfile = {folder}/key.pem
ssl_options.verify = verify_peer
ssl_options.fail_if_no_peer_cert = true
distribution.listener.interface = 127.0.0.1
default_user = bothost
default_pass = {self.password}
max_message_size = 100000
log.console = true
""")
        self._as_owner["env"] = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": mapper_port,
            "RUNNING_UNDER_SYSTEMD": "true",  # the script then becomes the server
            "RABBITMQ_CONF_ENV_FILE": str(folder / "none"),
            "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"),
            "RABBITMQ_DIST_PORT": str(free_port()),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "plugins"),
            "RABBITMQ_LOG_BASE": str(folder),
            "RABBITMQ_MNESIA_BASE": str(folder / "data"),
            "RABBITMQ_NODENAME": "test@localhost",
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "+sbwt none +sbwtdcpu none +sbwtdio none",
        }
        # Erlang would otherwise start a port mapper that outlives the tests.
        self._mapper = subprocess.Popen(["epmd"], **self._as_owner)

    def _arguments(self):
        return []

    def __exit__(self, *exception):
        self._mapper.kill()
        self._mapper.wait()
        super().__exit__(*exception)


@pytest.fixture(scope="session")
def rabbitmq():
    with throwaway(ThrowawayRabbitMq) as server:
        yield server
