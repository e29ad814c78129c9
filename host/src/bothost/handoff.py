"""A pause of the bot, as people see it: who waits, who has taken over, and what the user is told.

However a pause begins or ends, `settle` records that with the turn. An open handoff is also a job
that never runs, so that any store can list them.
"""

import time
from typing import Any, Literal, cast

from msgspec import Struct, convert
from msgspec.structs import asdict
from pydantic import PositiveFloat

from bothost import events, sign_in
from bothost.bot import Bot
from bothost.dialogue import State
from bothost.errors import Conflict
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.messages import Reply, replies_in
from bothost.parts import Context, Settings
from bothost.store import Job, Store
from bothost.targets import Target
from bothost.turn import TIMER, Turn

EVENT = "handoff.status"
TIMEOUT = "handoff timeout"
"""The name of the timer."""
UNNAMED = "operator"
PREVIEW_CHARACTERS = 200
_LISTING = "open handoff"
_UNSENT = "handoff.unsent"
_DEADLINE = "handoff.deadline"
_SILENT_LISTING_SECONDS = 3600
_END_OF_TIME = 1e11

Status = Literal["waiting", "taken", "ended"]


class HandoffSettings(Settings):
    wait_minutes: PositiveFloat = 10
    idle_minutes: PositiveFloat = 60
    webhook: Target | None = None


class Handoff(Struct, frozen=True):
    status: Status
    since: float
    """When the handoff began, in Unix time."""
    announced: bool
    """If not, the user is told nothing and the pause has no time limit, as in Rasa."""
    operator: str | None = None
    reason: str | None = None
    """Why it ended: `handed_back`, `nobody_came`, `idle` or `resumed`."""


def settings_of(context: Context) -> HandoffSettings | None:
    return cast(HandoffSettings | None, context.connections.handoff)


def current(state: State) -> Handoff | None:
    note = state.notes.get(EVENT)
    return convert(note, Handoff) if note and note["status"] != "ended" else None


async def list_open(store: Store, limit: int) -> list[JsonObject]:
    """Those that wait, and then those that are taken, each with the oldest first."""
    jobs = await store.claim(_LISTING, _END_OF_TIME, 0, limit)
    return [{"conversation_id": job.conversation_id, **job.payload} for job in jobs]


async def take(bot: Bot, turn: Turn, operator: str, taken_from: str | None = None) -> None:
    """Pause the bot. To take it from another operator, name that one."""
    now = current(turn.state)
    check_holder(now, operator, taken_from)
    if now and now.operator == operator:
        return
    await turn.model.tracker.set_paused(turn, True)
    is_named = operator != UNNAMED
    announced = is_named or bool(settings_of(turn.model.context) or (now and now.announced))
    await _record(turn, Handoff("taken", now.since if now else time.time(), announced, operator))
    if is_named:
        await _send(bot, turn, _notice(turn, "operator_joined", name=operator))
    elif announced and not now:
        await _send(bot, turn, _notice(turn, "handing_over"))


async def reply(bot: Bot, turn: Turn, operator: str, **parts: Any) -> bool:
    """Say whether the channel sends it at once. The first to reply takes a waiting handoff."""
    said = turn.model.tracker.accept(events.bot(**parts, operator=operator))
    if not ((now := current(turn.state)) and now.announced):
        await turn.record(said)
        pushed = bot.push(turn)
    else:
        await take(bot, turn, operator, UNNAMED)
        pushed = await _send(bot, turn, said)
        await _start_clock(turn)
    return pushed


async def hand_back(bot: Bot, turn: Turn, reason: str = "handed_back") -> None:
    now = current(turn.state)
    await turn.model.tracker.set_paused(turn, False)
    if now:
        await _end(turn, now, reason)
    if now and now.announced:
        key = "nobody_came" if reason == "nobody_came" else "bot_is_back"
        await _send(bot, turn, _notice(turn, key))


def check_holder(now: Handoff | None, *operators: str | None) -> None:
    """Raise `Conflict` if someone else has the conversation."""
    if now and now.operator not in (None, *operators):
        raise Conflict(f"'{now.operator}' has taken this conversation.")


# The host calls the rest.


async def settle(turn: Turn) -> None:
    """Record a pause that the turn began or ended by any other means."""
    now, is_paused = current(turn.state), turn.model.tracker.is_paused(turn.state)
    if now and not is_paused:
        await _end(turn, now, "resumed")
    elif is_paused and not now:
        said = turn.replies
        is_asked_for = any(
            event["event"] in ("bot", "pause") and (event.get("metadata") or {}).get("handoff")
            for event in turn.new_events
        )
        announced = is_asked_for or bool(settings_of(turn.model.context))
        await _record(turn, Handoff("waiting", time.time(), announced))
        if announced and turn.message and not said:
            await turn.record(_notice(turn, "handing_over"))


def update_jobs(turn: Turn) -> None:
    if not (now := current(turn.state)):
        return
    message = turn.state.latest_message
    label = (message.get("metadata") or {}).get("label")  # a button's title
    text = turn.secrets.hide(str(label or message.get("text") or ""))
    entry = {
        **asdict(now),
        "channel": turn.channel,
        "name": turn.secrets.hide(sign_in.claims_of(turn.state).get("name")),
        "version": turn.version + len(turn.new_events),
        "last_message": text[:PREVIEW_CHARACTERS],
        "needs_reply": now.status == "waiting" or bool(turn.message),
    }
    del entry["announced"], entry["reason"]
    place = now.since + (now.status == "taken") * _END_OF_TIME / 2
    turn.jobs[_LISTING] = Job(turn.conversation_id, _LISTING, _LISTING, place, entry)
    due = _deadline(turn) if now.announced else time.time() + _SILENT_LISTING_SECONDS
    turn.jobs[TIMEOUT] = Job(turn.conversation_id, TIMEOUT, TIMER, due)


async def time_out(bot: Bot, turn: Turn, timer: Job) -> None:
    if not (now := current(turn.state)):
        return
    if not now.announced:  # the pause goes on, but a job would keep its conversation from expiring
        await bot.store.cancel(turn.conversation_id, _LISTING)
        return
    if _deadline(turn) <= timer.due:  # or else an operator acted just as it fell due
        await hand_back(bot, turn, "nobody_came" if now.status == "waiting" else "idle")


async def take_unsent(turn: Turn) -> list[Reply]:
    """What was said since the user's last message, on a channel that cannot send unasked."""
    if (since := turn.state.notes.get(_UNSENT, {}).get("since")) is None:
        return []
    sent = {"event": _UNSENT, "since": None, "sent": [since, turn.version], "lasting": True}
    await turn.record(sent)
    unsent = await sent_with(turn, [sent])
    if turn.listener:
        for each in unsent:
            turn.listener.reply(each)
    return unsent


async def sent_with(turn: Turn, answer: list[Event]) -> list[Reply]:
    """What `take_unsent` gave in the turn that has these events."""
    for event in answer:
        if event["event"] == _UNSENT and event.get("sent"):
            start, end = event["sent"]
            return replies_in((await turn.events(start))[: end - start])
    return []


def _notice(turn: Turn, key: str, **values: str) -> Event:
    return events.bot(turn.model.context.language.message(key, **values), notice=key)


async def _send(bot: Bot, turn: Turn, said: Event) -> bool:
    pushed = bot.push(turn)
    if not pushed and turn.state.notes.get(_UNSENT, {}).get("since") is None:
        position = turn.version + len(turn.new_events)
        await turn.record({"event": _UNSENT, "since": position, "lasting": True})
    await turn.record(said)
    return pushed


async def _record(turn: Turn, handoff: Handoff) -> None:
    await turn.record({"event": EVENT, **asdict(handoff), "lasting": True})
    await _start_clock(turn)


async def _end(turn: Turn, now: Handoff, reason: str) -> None:
    await _record(turn, Handoff("ended", now.since, now.announced, now.operator, reason))
    turn.jobs |= {_LISTING: None, TIMEOUT: None}


async def _start_clock(turn: Turn) -> None:
    """The deadline is in the log, so that a copy of the conversation has it too."""
    if (now := current(turn.state)) and now.announced:
        settings = settings_of(turn.model.context) or HandoffSettings()
        minutes = settings.wait_minutes if now.status == "waiting" else settings.idle_minutes
        await turn.record({"event": _DEADLINE, "due": time.time() + 60 * minutes, "lasting": True})


def _deadline(turn: Turn) -> float:
    return float(turn.state.notes.get(_DEADLINE, {}).get("due", 0))
