"""Run conversation tests through real turns."""

import logging
import random
import sys
import time
import uuid
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile

from bothost import Bot, Incoming, Turn, events
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.messages import replies_in
from bothost_workbench.results import Case, Mismatch, PlayedStep, Suite, place
from bothost_workbench.testing.expectations import Difference, describe, differences
from bothost_workbench.testing.script import Script
from bothost_workbench.testing.stubs import StubbedError, Stubber


async def run_conversations(bot: Bot, scripts: list[Script], real_actions: bool) -> Suite:
    stubber = Stubber(bot.model)
    stubber.runs_all = real_actions
    logger = logging.getLogger("bothost")
    logger.addFilter(_is_unexpected)
    try:
        return Suite.of([await _run(bot, script, stubber) for script in scripts])
    finally:
        logger.removeFilter(_is_unexpected)


def _is_unexpected(record: logging.LogRecord) -> bool:
    """A failure that a stub was asked for is no news. It is logged while it is being handled."""
    return not isinstance(sys.exception(), StubbedError)


async def _run(bot: Bot, script: Script, stubber: Stubber) -> Case:
    test, started = script.test, time.perf_counter()
    conversation_id = f"test-{uuid.uuid4().hex}"  # new to a real action server too
    random.seed(0)  # for the choice among a response's variations
    lines: list[PlayedStep] = []
    version, stubber.is_offline = 0, test.offline
    for number, step in enumerate(test.steps):
        stubber.stubs, stubber.failures = test.stubs | step.stubs, {}
        stubber.choices = list(step.choices)
        if number == 0 and test.slots:
            async with bot.conversation(conversation_id) as turn:
                await turn.respond(open_with_slots(turn, test.slots))
        said = Incoming(conversation_id, step.user, test.channel, step.metadata, claims=test.claims)
        if step.parse_data:
            given = step.parse_data.model_dump(
                include=step.parse_data.model_fields_set, exclude_none=True
            )
            said = replace(said, parse_data=await bot.model.parse(step.user, step.metadata) | given)
        await bot.handle(said)
        async with bot.conversation(conversation_id) as turn:
            logged, version = await turn.events(version), turn.version
        happened = list(dropwhile(lambda event: event["event"] != "user", logged))

        found = list(failures(logged, stubber)) or list(differences(step, happened, turn.state))
        lines.append(PlayedStep("user", step.user))
        lines += [PlayedStep("bot", describe(reply)) for reply in replies_in(logged)]
        lines[-1].mismatches = [
            Mismatch(what, expected, got, place(script.where_is("steps", number, *path)))
            for path, what, expected, got in found
        ]
        if found:
            break
    return Case.of(test.conversation, script.where, lines, time.perf_counter() - started)


async def open_with_slots(
    turn: Turn, slots: JsonObject, metadata: JsonObject | None = None
) -> bool:
    await turn.model.tracker.open(turn, metadata)
    await turn.record(*(events.slot(name, value) for name, value in slots.items()))
    return False


def failures(logged: list[Event], stubber: Stubber) -> Iterator[Difference]:
    for name in (event["name"] for event in logged if event["event"] == "core_dst.failure"):
        error = stubber.failures.get(name)
        if not isinstance(error, StubbedError):
            cause = (str(error) or type(error).__name__) if error else "The log says why."
            yield Difference((), "error", "none", f"{name} failed: {cause}")
