"""Work that version 0.1 left waiting. `queued-0.1.sql` is a dump of its store during an outage."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from bothost import Channel, hookimpl
from bothost._runtime import timers
from bothost.parts import Spec
from bothost.testing import open_bot


async def test_waiting_messages_replies_and_pushes_are_delivered(platform, tmp_path, monkeypatch):
    monkeypatch.setattr(timers, "POLL_SECONDS", 0.02)
    with closing(sqlite3.connect(tmp_path / "old.db")) as database:
        database.executescript(Path(__file__).with_name("queued-0.1.sql").read_text())
        database.executescript("UPDATE bothost_jobs SET due = due - 1e9 WHERE due > 0")
    texted = []

    class Sms(Channel):
        async def deliver(self, conversation_id, replies):
            texted.append((conversation_id, [reply.text for reply in replies]))

    channels = {name: platform.settings(name) for name in ("callback", "telegram")} | {"sms": {}}
    files = platform.files("callback") | {"credentials.yml": json.dumps(channels)}
    extra = {"sms": SimpleNamespace(register_channels=hookimpl(lambda: {"sms": Sms}))}
    store = Spec("sql", {"url": f"sqlite:///{tmp_path}/old.db"})
    async with open_bot(files, extra=extra, store=store) as bot, bot.serve():
        await platform.until(lambda: texted and len(platform.sent) >= 6)
    sent = {}
    for body in await platform.bodies(6):
        sent.setdefault(body.get("recipient_id") or body["chat_id"], []).append(body["text"])
    assert sent == {"ann": [f"One {n}." for n in range(4)], "bo": ["Remember."], 222: ["Hello."]}
    assert texted == [("sms:555", ["Remember."])]
