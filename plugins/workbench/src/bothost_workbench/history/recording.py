"""A recorded conversation, cut into the turns that its user took."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from bothost import BotError, commands
from bothost.events import LISTEN, Event
from bothost.jsonio import JsonObject
from bothost.messages import check_id
from bothost_core_dst.names import SESSION_START
from bothost_core_dst.reminders import is_external
from bothost_core_dst.wire import accept_event

REJECTED = "action_execution_rejected"
FAILURE = "core_dst.failure"
EXECUTER_RESULT = "llm.result"
_UNSEEN = (LISTEN, SESSION_START, "action_unlikely_intent")


@dataclass(frozen=True)
class ConversationFilter:
    """Which of a source's conversations to read. By default, all."""

    ids: Collection[str] = ()
    latest: int | None = None
    """A database then gives only so many, the last updated first."""

    def includes(self, conversation_id: str) -> bool:
        return not self.ids or conversation_id in self.ids


@dataclass
class Recording:
    conversation_id: str
    events: list[Event]
    channel: str | None = None
    """The owner, if the source knows one. Rasa does not."""
    problem: str | None = None
    """Why it cannot be used."""

    @classmethod
    def checked(cls, conversation_id: str, events: list[Any]) -> "Recording":
        """Of events that bothost did not write."""
        accepted: list[Event] = []
        try:
            check_id(conversation_id)
            for event in events:
                checked = accept_event(event)
                if not isinstance(time := event.get("timestamp"), int | float | None):
                    raise BotError("Its timestamp should be a number.")
                accepted.append({**checked, "timestamp": time})
        except BotError as error:
            return cls(conversation_id, [], problem=f"event {len(accepted) + 1}: {error}")
        return cls(conversation_id, accepted)


@dataclass
class Step:
    """An action that was chosen, and what followed until the next."""

    head: Event
    results: list[Event] = field(default_factory=list)
    policy_events: int = 0
    """How many of the last results came from the policy that chose the next action."""

    @property
    def returned(self) -> list[Event]:
        return self.results[: len(self.results) - self.policy_events]

    @property
    def name(self) -> str:
        return action_name(self.head)

    @property
    def policy(self) -> str | None:
        return self.head.get("policy")

    @property
    def ran(self) -> bool:
        return bool(self.head["event"] == "action")


@dataclass
class Exchange:
    """One message and the bot's answer to it."""

    start: int
    """The message's position in the log."""
    events: list[Event]

    @property
    def end(self) -> int:
        return self.start + len(self.events)

    @property
    def message(self) -> Event:
        return self.events[0]

    @property
    def parsed(self) -> JsonObject:
        return {"intent": {}, "entities": [], **(self.message.get("parse_data") or {})}

    @property
    def commands(self) -> list[JsonObject] | None:
        """What the message meant for the flows, if the bot has any."""
        return next((e["commands"] for e in self.events if e["event"] == commands.EVENT), None)

    def steps(self) -> list[Step]:
        """The first is the message itself, with the slots that it filled."""
        # An action event that an action returned has no confidence.
        has_confidences = any(map(_was_chosen, self.events))
        steps = [Step(self.message)]
        for event in self.events[1:]:
            kind = event["event"]
            is_chosen = kind == "action" and (_was_chosen(event) or not has_confidences)
            if is_chosen or kind in (REJECTED, FAILURE):
                steps[-1].policy_events = (event.get("metadata") or {}).get("policy_events", 0)
                steps.append(Step(event))
            elif kind != "user_featurization":
                steps[-1].results.append(event)
        return steps


def exchanges(log: list[Event]) -> list[Exchange]:
    starts = list(_messages(log))
    ends = [*starts[1:], len(log)]
    return [Exchange(a, _answer(log[a:b])) for a, b in zip(starts, ends, strict=False)]


def action_name(event: Event) -> str:
    return event.get("name") or event.get("action_text") or ""


def written_text(reply: Event) -> str | None:
    """As it was before any rephrasing."""
    return (reply.get("metadata") or {}).get("written") or reply.get("text")


def notable_actions(events: list[Event]) -> list[str]:
    names = (action_name(event) for event in events if event["event"] == "action")
    return [name for name in names if name not in _UNSEEN]


def ends_taken_back(events: list[Event]) -> bool:
    """Whether the last action took the message back. Policies then see the previous turn's end."""
    last = next((e for e in reversed(events) if e["event"] in ("user", "action", "rewind")), None)
    return last is not None and last["event"] == "rewind"


def _messages(log: list[Event]) -> Iterator[int]:
    """An action can speak for the user, in an event with no message id or with a used one."""
    seen: set[str] = set()
    is_listening = True
    for position, event in enumerate(log):
        if event["event"] == "action":
            is_listening = event.get("name") == LISTEN and _was_chosen(event)
        elif event["event"] == "user":
            given = str(event.get("message_id") or "")
            if is_listening or not seen or is_external(event) or (given and given not in seen):
                yield position
            if given:
                seen.add(given)


def _answer(events: list[Event]) -> list[Event]:
    """Without what came once the bot was listening, such as the start of the next session."""
    has_listened = False
    for position, event in enumerate(events):
        if event["event"] == "user":
            has_listened = False
        elif event["event"] == "action":
            if has_listened and event.get("name") == SESSION_START:
                return events[:position]
            has_listened = event.get("name") == LISTEN
            if has_listened and _was_chosen(event):
                return events[: position + 1]
    return events


def _was_chosen(event: Event) -> bool:
    return event["event"] == "action" and event.get("confidence") is not None
