"""What a dialogue means: sessions, slot filling, forced actions, the end of a turn, failures."""

import hashlib
import logging
import os
import random
import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any, cast

from msgspec.structs import replace
from pydantic import Field, NonNegativeFloat, PositiveInt

from bothost import BotError, Incoming, Proposal, Settings, Turn, events, handoff, sign_in, stack
from bothost.bot import BotContext
from bothost.commands import CommandProcessor
from bothost.dialogue import ActionFailed
from bothost.errors import Forbidden, Refusal
from bothost.events import LISTEN, Event
from bothost.jsonio import JsonObject, dumps
from bothost.store import Job
from bothost.training_data import Rule, Story, StoryGraph
from bothost.turn import Tracker
from bothost_core_dst import clarification, names, payloads, reminders, snapshots, wire
from bothost_core_dst.fold import Fold
from bothost_core_dst.mappings import SlotMappings
from bothost_core_dst.responses import utter
from bothost_core_dst.state import DialogueState, Persistent
from bothost_core_dst.story_export import stories_json
from bothost_core_dst.story_graph import Player

SNAPSHOT_FORMAT = 3
MESSAGES_IN_A_TURN = 10
"""An action can speak for the user, which renews the action limit. This many times at most."""

# With the followup, a later rewind stops here instead of resuming what was cut short.
_START_LISTENING = (events.followup(LISTEN), events.action(LISTEN))
_ASK_AGAIN = {"event": "loop_interrupted", "is_interrupted": True}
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


def state_of(turn: Turn) -> DialogueState:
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

    def initial(self) -> DialogueState:
        return replace(self._fold.initial, persistent=Persistent(log_id=_ids.getrandbits(48)))

    def advance(self, state: DialogueState, event: Event, position: int) -> DialogueState:
        return self._fold.advance(state, event, position)

    def snapshot(self, state: DialogueState) -> JsonObject:
        return {"for": self._snapshot_tag, **snapshots.write(state, self.horizon)}

    def restore(self, snapshot: JsonObject) -> DialogueState | None:
        fits = snapshot.get("for") == self._snapshot_tag
        return snapshots.read(snapshot, self._fold.initial) if fits else None

    @cached_property
    def _snapshot_tag(self) -> str:
        shape = replace(self.context.domain, responses={})
        return hashlib.sha256(dumps([SNAPSHOT_FORMAT, self.horizon, shape])).hexdigest()[:16]

    @cached_property
    def _processors(self) -> list[CommandProcessor]:
        return cast(BotContext, self.context).model.parts_of(CommandProcessor)

    def story_graph(self, stories: list[Story], rules: list[Rule]) -> StoryGraph:
        player = Player(self._fold, self.settings.store_entities_as_slots)
        return StoryGraph(player.stories(stories), player.rules(rules))

    async def describe(
        self, turn: Turn, include_events: str = "AFTER_RESTART", limit: int | None = None
    ) -> JsonObject:
        return await wire.tracker_json(turn, state_of(turn), include_events, limit)

    def describe_domain(self) -> JsonObject:
        fields = {"session_expiration_time", "carry_over_slots_to_new_session"}
        return wire.domain_json(self.context.blueprint, self.settings.model_dump(include=fields))

    async def describe_stories(self, turn: Turn, all_sessions: bool) -> JsonObject:
        log = await turn.events(0 if all_sessions else state_of(turn).persistent.session_position)
        return stories_json(turn.conversation_id, log)

    def accept(self, event: Any) -> Event:
        try:
            return wire.accept_dated_event(event)
        except BotError as error:
            raise Refusal(str(error)) from None

    async def append(self, turn: Turn, events: Sequence[Event], set_timers: bool) -> None:
        subject = sign_in.subject_of(turn.conversation_id)
        for event in events:
            if event["event"] == sign_in.EVENT and event["claims"].get("sub") != subject:
                raise Forbidden("These claims are not those of the conversation's user.")
        await turn.record(*events)
        _set_timers(turn, events if set_timers else ())

    async def trigger(self, turn: Turn, intent: str, entities: Any) -> None:
        event = self.accept(reminders.external_message(intent, entities))
        await self.open(turn)
        await self.hear(turn, event)

    async def set_paused(self, turn: Turn, paused: bool) -> None:
        if paused:
            await self.open(turn)  # or the next message would start a session, which ends a pause
        state = state_of(turn)
        if state.paused != paused:
            await turn.record({"event": "pause" if paused else "resume"})
        if not paused and state.before and state.before.paused:
            await turn.record(*_START_LISTENING)  # or a fallback would rewind into the pause
        _set_timers(turn, ())

    async def extract_slots(self, turn: Turn) -> list[Event]:
        return await self._mappings.extract(turn, state_of(turn))

    async def open(self, turn: Turn, metadata: JsonObject | None = None) -> None:
        await self._fill_claim_slots(turn)
        state, minutes = state_of(turn), self.settings.session_expiration_time
        last_message_at = state.persistent.last_message_at
        has_expired = minutes and last_message_at and time.time() - last_message_at > minutes * 60
        if has_expired and (under_way := handoff.current(state)) and under_way.announced:
            return  # it has time limits of its own
        if state.latest_action is None or has_expired:
            await turn.record(*_session_metadata(metadata))
            await turn.execute(Proposal(names.SESSION_START))
            turn.actions_run.clear()

    async def _fill_claim_slots(self, turn: Turn) -> None:
        """When the claims have changed, or a reset, a rewind or a new session has emptied them."""
        for name, slot in self.context.claim_slots.items():
            event = sign_in.slot_event(name, slot, turn.state)
            if event["value"] != state_of(turn).slot(name):
                await turn.record(event)

    async def receive(self, turn: Turn, message: Incoming) -> None:
        await self.open(turn, message.metadata)
        parsed = message.parse_data or await turn.understand(message.text)
        if not (turn.trusts_payloads or message.parse_data):
            parsed = await payloads.restrict(turn, state_of(turn), message.text, parsed)
        if turn.state.active_loop == names.TWO_STAGE_FALLBACK:
            parsed = clarification.read_answer(turn, message.text, parsed)
        message_id = message.message_id or _ids.randbytes(16).hex()
        about = {"message_id": message_id, "metadata": message.metadata}
        event = events.user(
            message.text, {**parsed, **about}, input_channel=message.channel, **about
        )
        await self.hear(turn, event)

    async def wake(self, turn: Turn, timer: Job) -> bool:
        reminder = state_of(turn).persistent.reminders.get(timer.payload["name"])
        if reminder is None or reminder["date_time"] != timer.payload["date_time"]:
            return False
        if state_of(turn).paused:
            await turn.record(reminders.hold(reminder))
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
        state = state_of(turn)
        is_restart = user_event["parse_data"].get("intent", {}).get("name") == "restart"
        has_lost_question = state.stack and await _end_unknown_frames(turn)
        if turn.state.latest_action != LISTEN and (is_restart or not state.paused):
            await turn.record(*_START_LISTENING)
        await turn.record(user_event)
        if has_lost_question and turn.state.active_loop and not turn.state.is_external:
            await turn.record(_ASK_AGAIN)  # the message answers something else
            return
        filled = await self.extract_slots(turn)
        await turn.record(*filled, *([] if state.paused else [_FEATURIZATION]))
        state = state_of(turn)
        is_aside = state.is_external and stack.waiting(state) and not state.paused
        if is_aside and self._mappings.form_slots(state).isdisjoint(state.previous_slots):
            left = [events.rejection(state.active_loop)] if state.active_loop else []
            await turn.record(*left, stack.side_question())
        for processor in self._processors:
            await processor.process(turn)

    def is_over(self, turn: Turn) -> bool:
        state, ran = state_of(turn), turn.actions_run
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

    def is_paused(self, state: DialogueState) -> bool:
        return state.paused

    def forced(self, turn: Turn) -> Proposal | None:
        state = state_of(turn)
        if state.followup:
            if state.followup in turn.model.actions:
                return _forced(turn, state.followup, "A followup.")
            logger.error("The followup %r is not one of the bot's actions.", state.followup)
        if state.latest_action == LISTEN and state.message.intent in names.COMMAND_INTENTS:
            return _forced(turn, names.COMMAND_INTENTS[state.message.intent], "A built-in intent.")
        frame = stack.waiting(state)
        if frame and frame.is_loop and not frame.rejected and frame.name in turn.model.actions:
            action = LISTEN if state.latest_action == frame.name else frame.name
            return Proposal(action, reason="The active loop.", hidden=state.hiding)
        return None

    def resumption(self, turn: Turn) -> Proposal | None:
        frames = turn.state.stack
        if len(frames) < 2 or frames[-1].kind != stack.SIDE_QUESTION:
            return None
        left, side_question = frames[-2:]
        if left.name not in turn.model.actions or left.name in turn.rejected:
            return None
        back = [stack.pop(side_question.name), *(stack.resume(left) if left.suspended else ())]
        back += [_ASK_AGAIN] if left.is_loop else []
        return Proposal(left.name, reason="It was left for a side question.", events=back)

    async def after_action(self, turn: Turn, events: Sequence[Event]) -> None:
        if events:
            _set_timers(turn, events)
            await self._fill_claim_slots(turn)
            if any(event["event"] == "user" for event in events):
                await turn.record(*await self.extract_slots(turn))
                for processor in self._processors:
                    await processor.process(turn)
            if state_of(turn).paused:  # the bot has handed over, so a person finishes its flows
                flows = [frame for frame in turn.state.stack if frame.kind == stack.FLOW]
                await turn.record(*(stack.pop(frame.name) for frame in flows))
        if turn.state.stack:
            await _end_answered_side_question(turn)
            await self._fill_claim_slots(turn)

    async def recover(self, turn: Turn, failure: ActionFailed) -> None:
        state = state_of(turn)
        text = turn.message.text if turn.message else None
        await turn.record({"event": "core_dst.failure", "name": failure.name, "text": text})
        if state.paused:
            return
        for processor in self._processors:
            if await processor.recover(turn):
                return
        apology = events.bot(self.context.language.message("internal_error"))
        await turn.record(*(utter(turn, names.APOLOGY) or [apology]))
        if state.has_new_message and state.latest_action == LISTEN:
            # Nothing has acted on the message: take it back, with the values that it gave.
            await turn.record(events.rewind())
            earlier, now = {**state.slots, **state.previous_slots}, turn.state.slots
            lost = [
                events.slot(name, value) for name, value in earlier.items() if now[name] != value
            ]
            await turn.record(*lost, *_START_LISTENING)
        elif state.latest_action not in (None, LISTEN):
            await turn.record(*_START_LISTENING)


def _forced(turn: Turn, action: str, reason: str) -> Proposal:
    """A message that begins a new session, as `/restart` does, gives it its metadata."""
    metadata = turn.message.metadata if turn.message and action == names.SESSION_START else None
    return Proposal(action, reason=reason, events=_session_metadata(metadata))


def _session_metadata(metadata: JsonObject | None) -> list[Event]:
    # Pictures belong to their message, and are too big to be carried in a slot.
    kept = {key: value for key, value in (metadata or {}).items() if key != "images"}
    return [events.slot(names.SESSION_METADATA_SLOT, kept)] if kept else []


def _set_timers(turn: Turn, new_events: Sequence[Event]) -> None:
    """For new reminders, and for those that were held during a pause that is over."""
    state = state_of(turn)
    if pending := state.persistent.reminders:
        held = [] if state.paused else [r for r in pending.values() if r.get("held")]
        turn.jobs.update(reminders.timers(turn.conversation_id, [*held, *new_events]))


async def _end_unknown_frames(turn: Turn) -> bool:
    """A conversation can outlive its form or workflow. Return whether the active one is gone."""
    unknown = [f.name for f in turn.state.stack if f.name and f.name not in turn.model.actions]
    if not unknown:
        return False
    was_active = turn.state.active_loop in unknown
    for name in unknown:
        await turn.record(*stack.finish(turn.state, name))
    if was_active:
        await turn.record(events.slot(names.REQUESTED_SLOT, None))
    await turn.record(*_START_LISTENING)
    return was_active


async def _end_answered_side_question(turn: Turn) -> None:
    state = turn.state
    frame = state.stack[-1]
    if frame.kind != stack.SIDE_QUESTION or frame.name != state.latest_action:
        return
    if not state.stack[:-1]:
        await turn.record(stack.pop(frame.name), events.followup(LISTEN))
        return
    # Taking the message back also takes back the side question, and any slot that it filled.
    await turn.record(events.rewind())
    waiting = stack.waiting(turn.state)
    await turn.record(events.followup(waiting.name if waiting and waiting.name else LISTEN))
