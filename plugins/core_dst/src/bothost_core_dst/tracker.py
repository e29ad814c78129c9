"""What a dialogue means: sessions, slot filling, forced actions, the end of a turn, failures."""

import hashlib
import logging
import os
import random
import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from msgspec.structs import replace
from pydantic import Field, NonNegativeFloat, PositiveInt

from bothost import BotError, Incoming, Proposal, Settings, Turn, events
from bothost.dialogue import ActionFailed
from bothost.errors import Refusal
from bothost.events import LISTEN, Event
from bothost.jsonio import JsonObject, dumps
from bothost.store import Job
from bothost.training_data import Rule, Story, StoryGraph
from bothost.turn import Tracker
from bothost_core_dst import names, reminders, snapshots, wire
from bothost_core_dst.fold import Fold
from bothost_core_dst.mappings import SlotMappings
from bothost_core_dst.responses import utter
from bothost_core_dst.state import Lasting, Moment
from bothost_core_dst.story_export import stories_json
from bothost_core_dst.story_graph import Player

SNAPSHOT_FORMAT = 2
DEFAULT_APOLOGY = "Sorry, something went wrong on my side. Please try again."
MESSAGES_IN_A_TURN = 10
"""An action can speak for the user, which renews the action limit. This many times at most."""

# With the followup, a later rewind stops here instead of resuming what was cut short.
_START_LISTENING = (events.followup(LISTEN), events.action(LISTEN))
# It changes nothing, but custom actions that count back through the events expect it.
_FEATURIZATION = {"event": "user_featurization", "use_text_for_featurization": False}

# Unlike `uuid4`, it does not hand the interpreter to another thread in the middle of a turn.
_ids = random.Random()

logger = logging.getLogger("bothost")


class TrackerSettings(Settings):
    session_expiration_time: NonNegativeFloat = 60
    """Minutes. With 0, a session never expires."""
    carry_over_slots_to_new_session: bool = True
    store_entities_as_slots: bool = True
    max_actions: PositiveInt = Field(
        default_factory=lambda: os.environ.get("MAX_NUMBER_OF_PREDICTIONS") or 10,
        validate_default=True,
    )
    """Rasa deployments set this limit in the environment."""


def moment(turn: Turn) -> Moment:
    """The turn's state, with all that this tracker knows."""
    return turn.state  # type: ignore[return-value]


def tracker_of(turn: Turn) -> "DialogueTracker":
    return turn.model.tracker  # type: ignore[return-value]


class DialogueTracker(Tracker):
    settings: TrackerSettings
    wire_version = wire.RASA_VERSION

    def prepare(self) -> None:
        self._fold = Fold(self.context.domain)
        self._mappings = SlotMappings(self.context.domain)

    def initial(self) -> Moment:
        return replace(self._fold.initial, lasting=Lasting(lineage=_ids.getrandbits(48)))

    def advance(self, state: Moment, event: Event, position: int) -> Moment:
        return self._fold.advance(state, event, position)

    def snapshot(self, state: Moment) -> JsonObject:
        return {"for": self._snapshot_tag, **snapshots.write(state, self.horizon)}

    def restore(self, snapshot: JsonObject) -> Moment | None:
        fits = snapshot.get("for") == self._snapshot_tag
        return snapshots.read(snapshot, self._fold.initial) if fits else None

    @cached_property
    def _snapshot_tag(self) -> str:
        shape = replace(self.context.domain, responses={})
        return hashlib.sha256(dumps([SNAPSHOT_FORMAT, self.horizon, shape])).hexdigest()[:16]

    def story_graph(self, stories: list[Story], rules: list[Rule]) -> StoryGraph:
        player = Player(self._fold, self.settings.store_entities_as_slots)
        return StoryGraph(player.stories(stories), player.rules(rules))

    async def describe(
        self, turn: Turn, include_events: str = "AFTER_RESTART", limit: int | None = None
    ) -> JsonObject:
        return await wire.tracker_json(turn, moment(turn), include_events, limit)

    def describe_domain(self) -> JsonObject:
        fields = {"session_expiration_time", "carry_over_slots_to_new_session"}
        return wire.domain_json(self.context.blueprint, self.settings.model_dump(include=fields))

    async def describe_stories(self, turn: Turn, all_sessions: bool) -> JsonObject:
        log = await turn.events(0 if all_sessions else moment(turn).lasting.session_position)
        return stories_json(turn.conversation_id, log)

    def accept(self, event: Any) -> Event:
        try:
            return wire.accept_dated_event(event)
        except BotError as error:
            raise Refusal(str(error)) from None

    async def append(self, turn: Turn, events: Sequence[Event], set_timers: bool) -> None:
        await turn.record(*events)
        if set_timers:
            turn.jobs.update(reminders.timers(turn.conversation_id, events))

    async def trigger(self, turn: Turn, intent: str, entities: Any) -> None:
        event = self.accept(reminders.external_message(intent, entities))
        await self.open(turn)
        await self.hear(turn, event)

    async def set_paused(self, turn: Turn, paused: bool) -> None:
        if paused:
            await self.open(turn)  # or the next message would start a session, which ends a pause
        state = moment(turn)
        if state.paused != paused:
            await turn.record({"event": "pause" if paused else "resume"})
        if not paused and state.before and state.before.paused:
            await turn.record(*_START_LISTENING)  # or a fallback would rewind into the pause

    async def extract_slots(self, turn: Turn) -> list[Event]:
        return await self._mappings.extract(turn, moment(turn))

    async def open(self, turn: Turn, metadata: JsonObject | None = None) -> None:
        state, minutes = moment(turn), self.settings.session_expiration_time
        heard_at = state.lasting.heard_at
        has_expired = minutes and heard_at and time.time() - heard_at > minutes * 60
        if state.latest_action is None or has_expired:
            # Pictures belong to their message, and are too big to be carried in a slot.
            if kept := {key: value for key, value in (metadata or {}).items() if key != "images"}:
                await turn.record(events.slot(names.SESSION_METADATA_SLOT, kept))
            await turn.execute(Proposal(names.SESSION_START))
            turn.actions_run.clear()

    async def receive(self, turn: Turn, message: Incoming) -> None:
        await self.open(turn, message.metadata)
        parsed = message.parse_data or await turn.understand(message.text)
        message_id = message.message_id or _ids.randbytes(16).hex()
        about = {"message_id": message_id, "metadata": message.metadata}
        event = events.user(
            message.text, {**parsed, **about}, input_channel=message.channel, **about
        )
        await self.hear(turn, event)

    async def wake(self, turn: Turn, timer: Job) -> bool:
        reminder = moment(turn).lasting.reminders.get(timer.payload["name"])
        if reminder is None or reminder["date_time"] != timer.payload["date_time"]:
            return False
        # Committed with the turn, so a timer that is claimed twice still fires once.
        await turn.record({"event": "cancel_reminder", "name": reminder["name"]})
        await self.open(turn)
        await self.hear(
            turn, reminders.external_message(reminder["intent"], reminder.get("entities"))
        )
        return True

    async def hear(self, turn: Turn, user_event: Event) -> None:
        """Record a user event in an open session, and fill slots from it."""
        state = moment(turn)
        is_restart = user_event["parse_data"].get("intent", {}).get("name") == "restart"
        if state.latest_action != LISTEN and (is_restart or not state.paused):
            await turn.record(*_START_LISTENING)
        await turn.record(user_event)
        filled = await self.extract_slots(turn)
        await turn.record(*filled, *([] if state.paused else [_FEATURIZATION]))

    def is_over(self, turn: Turn) -> bool:
        state, ran = moment(turn), turn.actions_run
        if ran and ran[-1] in (LISTEN, names.SESSION_START):
            return True
        if state.paused and state.message.intent != "restart":
            return True
        limit = self.settings.max_actions
        if len(ran) < limit:
            return False
        last = [event["name"] for event in turn.new_events if event["event"] == "action"][-limit:]
        if LISTEN in last and len(ran) < limit * MESSAGES_IN_A_TURN:
            return False
        logger.warning("%r was cut off after %d actions.", turn.conversation_id, len(ran))
        return True

    def forced(self, turn: Turn) -> Proposal | None:
        state = moment(turn)
        if state.followup:
            if state.followup in turn.model.actions:
                return Proposal(state.followup, reason="A followup.")
            logger.error("The followup %r is not one of the bot's actions.", state.followup)
        if state.latest_action == LISTEN and state.message.intent in names.COMMAND_INTENTS:
            return Proposal(
                names.COMMAND_INTENTS[state.message.intent], reason="A built-in intent."
            )
        loop = state.loop
        # A conversation can outlive the form that it was in.
        if loop and not loop.rejected and loop.name in turn.model.actions:
            action = LISTEN if state.latest_action == loop.name else loop.name
            return Proposal(action, reason="The active loop.", hidden=state.hiding)
        return None

    async def after_action(self, turn: Turn, events: Sequence[Event]) -> None:
        if not events:
            return
        kinds = {event["event"] for event in events}
        if "reminder" in kinds:
            turn.jobs.update(reminders.timers(turn.conversation_id, events))
        if "user" in kinds:
            await turn.record(*await self.extract_slots(turn))

    async def recover(self, turn: Turn, failure: ActionFailed) -> None:
        state = moment(turn)
        text = turn.message.text if turn.message else None
        await turn.record({"event": "core_dst.failure", "name": failure.name, "text": text})
        if state.paused:
            return
        await turn.record(*(utter(turn, names.APOLOGY) or [events.bot(DEFAULT_APOLOGY)]))
        if state.spoke and state.latest_action == LISTEN:
            # Nothing has acted on the message: take it back, with the values that it gave.
            await turn.record(events.rewind())
            earlier, now = {**state.slots, **state.lasting.displaced}, turn.state.slots
            lost = [
                events.slot(name, value) for name, value in earlier.items() if now[name] != value
            ]
            await turn.record(*lost, *_START_LISTENING)
        elif state.latest_action not in (None, LISTEN):
            await turn.record(*_START_LISTENING)
