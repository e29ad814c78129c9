"""Reminders. The state says which are still wanted; the store's timers say when to look."""

import uuid
from collections.abc import Sequence
from datetime import UTC, datetime

from bothost import events
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.store import Job
from bothost.turn import TIMER


def complete(reminder: Event) -> Event:
    """Check a new reminder's time, and name it if it has no name."""
    datetime.fromisoformat(reminder["date_time"])
    return {**reminder, "name": str(reminder.get("name") or uuid.uuid4())}


def after(pending: dict[str, Event], event: Event) -> dict[str, Event]:
    """The reminders that are still wanted after an event, by name."""
    if event["event"] == "reminder":
        return {**pending, event["name"]: event}
    if not pending:
        return pending
    return {name: reminder for name, reminder in pending.items() if not _ends(event, reminder)}


def timers(conversation_id: str, new_events: Sequence[Event]) -> dict[str, Job]:
    jobs = {}
    for reminder in (event for event in new_events if event["event"] == "reminder"):
        due = _seconds(datetime.fromisoformat(reminder["date_time"]))
        payload = {"name": reminder["name"], "date_time": reminder["date_time"]}
        name = f"reminder {uuid.uuid5(uuid.NAMESPACE_OID, reminder['name'])}"
        jobs[name] = Job(conversation_id, name, TIMER, due, payload)
    return jobs


def hold(reminder: Event) -> Event:
    """Keep one that fell due in a pause. No message cancels it now, since its time has come."""
    return {**reminder, "timestamp": None, "kill_on_user_msg": False, "held": True}


def is_external(message: Event) -> bool:
    """A user's message has an id, and its metadata may say whatever the user likes."""
    return bool((message.get("metadata") or {}).get("is_external")) and not message.get(
        "message_id"
    )


def external_message(intent: str, entities: JsonObject | list[JsonObject] | None) -> Event:
    """An intent that something other than the user set off."""
    if isinstance(entities, dict):
        entities = [{"entity": name, "value": value} for name, value in entities.items()]
    text = f"EXTERNAL: {intent}"
    parsed = {"text": text, "intent": {"name": intent}, "entities": entities or []}
    return events.user(text, parsed, metadata={"is_external": True})


def _seconds(time: datetime) -> float:
    try:
        return time.timestamp()
    except (ValueError, OverflowError, OSError):  # the first and last days have no local time
        return time.replace(tzinfo=UTC).timestamp()


def _ends(event: Event, reminder: Event) -> bool:
    if event["event"] == "user":
        return bool(reminder.get("kill_on_user_msg", True)) and not is_external(event)
    criteria = [key for key in ("name", "intent", "entities") if event.get(key)]
    return all(event[key] == reminder.get(key) for key in criteria)
