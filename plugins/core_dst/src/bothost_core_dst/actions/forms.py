"""A form: a loop that asks for its required slots until each holds a valid value."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

import pydantic

from bothost import Action, Settings, Turn, View, events, repairs, stack
from bothost.answers import Field, read_answer
from bothost.commands import Command, GoBack, SetSlot, SkipQuestion
from bothost.dialogue import ActionRejected, State
from bothost.documents import locate
from bothost.events import Event
from bothost.hints import did_you_mean
from bothost.questions import Check, InvalidAnswer
from bothost_core_dst import slot_checks
from bothost_core_dst.mappings import entity_values, overrule
from bothost_core_dst.names import EXTRACT_SLOTS, NLU_FALLBACK, REQUESTED_SLOT, questions
from bothost_core_dst.tracker import state_of

SURE_INTENT = 0.9
"""Below this, a message that a rule would answer may as well be meant for the form."""
_ANY_TEXT = Check.model_construct()


class FormSettings(Settings):
    checks: dict[str, Check] = pydantic.Field(default={}, alias="validate")
    repairs: bool = False
    """Whether it understands cancel, go back, corrections and values in words. Rasa's do not."""


class FormAction(Action):
    settings: FormSettings

    def prepare(self) -> None:
        domain = self.context.domain
        self.required_slots = domain.forms[self.name].required_slots
        # A validator of the bot's own expects the text as it was typed.
        is_validated = f"validate_{self.name}" in self.context.blueprint.actions
        typed = () if is_validated else domain.slots.keys() & self.required_slots
        self._checks = {name: Check.for_slot(domain.slots[name]) for name in typed}
        self._checks |= self.settings.checks
        written = self.context.blueprint.actions[self.name].settings
        for name, check in self.settings.checks.items():
            where = locate(written, "validate", name) or self.where
            if name not in domain.slots:
                hint = did_you_mean(name, self.required_slots)
                self.context.problems.error(where, f"There is no slot '{name}' to validate. {hint}")
            if (said := check.message or "").startswith("utter_") and said not in domain.responses:
                hint = did_you_mean(said, domain.responses, "Add it under 'responses'.")
                self.context.problems.error(where, f"There is no response '{said}'. {hint}")

    async def run(self, turn: Turn) -> list[Event]:
        if turn.state.active_loop != self.name:
            done = await self._activate(turn)
        elif stack.has_answer(turn.state, self.name):
            if command := await self.understand(turn.state):
                return await self.obey(turn, command)
            done = await self._take_answer(turn)
        else:
            done = await self._validate(turn, {})
        return await self._go_on(turn, done)

    async def takes_message(self, view: View) -> bool:
        state = view.state
        requested = state.slots.get(REQUESTED_SLOT)
        if not (self.settings.repairs and requested) or await self.understand(state):
            return True
        if self._takes_text(state, requested):
            is_payload = str(state.latest_message.get("text")).startswith("/")
            return self._field(requested).check.is_free_text and not is_payload
        return requested in state.message_slots

    async def understand(self, state: State, exact: bool = False) -> Command | None:
        """What the last message means for the form, where that is more than its mappings found."""
        requested = state.slots.get(REQUESTED_SLOT)
        if not self.settings.repairs or state.is_external or not requested:
            return None
        message, mapped = state.latest_message, state.message_slots
        text, intent = message.get("text") or "", message["intent"]
        is_sure = (intent.get("confidence") or 0) >= SURE_INTENT
        is_taken = not mapped.keys().isdisjoint([*self.required_slots, requested])
        if not is_taken and intent.get("name") not in (None, NLU_FALLBACK):
            ignored = self.context.domain.forms[self.name].ignored_intents
            if is_sure or intent["name"] in ignored:
                return None  # it is for the bot's rules
        earlier = self.answered({**state.slots, **state.previous_slots}, requested)
        command = await read_answer(text, self.context, self._field(requested), earlier, exact)
        if isinstance(command, SetSlot) and command.name == requested:
            return command if self._takes_text(state, requested) else None
        return command

    def answered(self, slots: Mapping[str, Any], but: str | None = None) -> list[Field]:
        """The slots that a message may correct."""
        names = (n for n in self.required_slots if n != but and n not in self.context.secret_slots)
        return [self._field(name, slots[name]) for name in names if slots.get(name) is not None]

    async def obey(self, turn: Turn, command: Command) -> list[Event]:
        state, language = turn.state, self.context.language
        requested, text = state.slots[REQUESTED_SLOT], state.latest_message.get("text")
        # The message was not the value that a `from_text` mapping took it for.
        taken = [name for name, value in state.message_slots.items() if value == text]
        undone = [events.slot(name, state.previous_slots[name]) for name in taken]
        turn = await turn.fork(*undone)
        if ended := await repairs.ending(turn, self.name, command):
            return [*undone, *ended]
        before = list(takewhile(lambda name: name != requested, self.required_slots))
        values: dict[str, Any] = {}
        remark = None
        match command:
            case SetSlot(name, value):
                values = {name: value}
            case GoBack() if before:
                values = {before[-1]: None}
            case SkipQuestion() if self._field(requested).check.optional:
                values = {requested: ""}
            case _:
                remark = repairs.refusal(command, language)
        # Entities of the same message are still to be validated.
        entities = (state.message_slots.keys() & self.required_slots).difference(taken)
        done = await self.take(turn, {n: state.message_slots[n] for n in entities} | values)
        if isinstance(command, SetSlot) and command.name != requested:
            kept = _last_value(done, "slot", command.name)
            remark = None if kept is None else language.message("corrected", value=kept)
        return [*undone, *([events.bot(remark)] if remark else ()), *done]

    def _takes_text(self, state: State, slot: str) -> bool:
        return bool(state.message_slots.get(slot) == state.latest_message.get("text"))

    def _field(self, name: str, value: Any = None) -> Field:
        return Field(name, self._checks.get(name, _ANY_TEXT), value)

    async def take(self, turn: Turn, values: Mapping[str, Any]) -> list[Event]:
        """Run with values from another source than the slots' mappings. `None` empties a slot."""
        given = [events.slot(name, value) for name, value in values.items()]
        if turn.state.active_loop != self.name:
            return await self._go_on(turn, await self._activate(turn, given))
        if turn.state.is_external:
            given, values = [], {}
        candidates = {name: value for name, value in values.items() if value is not None}
        verdicts = await self._validate(await turn.fork(*given), candidates)
        return await self._go_on(turn, [*given, *verdicts])

    async def _go_on(self, turn: Turn, done: list[Event]) -> list[Event]:
        if _has_rejection(done):
            return done
        if not _is_finished(done):
            done += await self._ask_next(turn, done)
        return [*done, events.active_loop(None)] if _is_finished(done) else done

    async def _activate(self, turn: Turn, given: Sequence[Event] = ()) -> list[Event]:
        activation = events.active_loop(self.name)
        turn = await turn.fork(activation)
        extracted = [e for e in await turn.perform(EXTRACT_SLOTS) if e["event"] == "slot"]
        extracted = overrule(extracted, overrule(self._unshared(turn.state), given))
        turn = await turn.fork(*extracted)
        slots = {**turn.state.slots, **turn.state.message_slots}
        filled = {name: slots[name] for name in self.required_slots if slots.get(name) is not None}
        return [activation, *overrule(extracted, await self._validate(turn, filled))]

    def _unshared(self, state: State) -> list[Event]:
        """Take back an entity that has filled several of its slots: it cannot be meant for all."""
        slots, found = self.context.domain.slots, state.message_slots
        takers = defaultdict(list)
        for name in (name for name in self.required_slots if name in found):
            for mapping in slots[name].mappings:
                wanted = mapping.get("entity"), mapping.get("role"), mapping.get("group")
                if found[name] in entity_values(state.latest_message["entities"], wanted):
                    takers[wanted].append(name)
        shared = (name for names in takers.values() if len({*names}) > 1 for name in names)
        return [events.slot(name, state.previous_slots[name]) for name in shared]

    async def _take_answer(self, turn: Turn) -> list[Event]:
        state = state_of(turn)
        requested = state.slot(REQUESTED_SLOT)
        ours = {*self.required_slots, requested}
        answers = {name: value for name, value in state.message_slots.items() if name in ours}
        verdicts = await self._validate(turn, answers)
        found_any = any(e["event"] == "slot" and e["name"] != REQUESTED_SLOT for e in verdicts)
        if self._may_request(turn, requested) and not (
            answers or found_any or _has_rejection(verdicts)
        ):
            raise ActionRejected
        return verdicts

    def _may_request(self, turn: Turn, slot: str | None) -> bool:
        """The question may have been asked by an earlier model, whose form had other slots."""
        has_validator = f"validate_{self.name}" in turn.model.actions
        return slot in (self.context.domain.slots if has_validator else self.required_slots)

    async def _validate(self, turn: Turn, candidates: dict[str, Any]) -> list[Event]:
        """Apply the form's own checks, then show what passed them to `validate_<form>`."""
        verdicts: list[Event] = []
        passed = dict(candidates)
        for name, check in self.settings.checks.items():
            if (value := candidates.get(name)) is None:
                continue
            try:
                passed[name] = slot_checks.read(turn, check, name, value)
                verdicts.append(events.slot(name, passed[name]))
            except InvalidAnswer:
                del passed[name]
                verdicts += [
                    *slot_checks.refusal(turn, check, name, value),
                    events.slot(name, None),
                ]
        if f"validate_{self.name}" in turn.model.actions:
            # rasa_sdk takes the slot events at the very end of the log as the ones to validate.
            trailing = [events.slot(name, value) for name, value in passed.items()]
            stage = await self._stage(await turn.fork(*verdicts), trailing)
            verdicts += await stage.perform(f"validate_{self.name}")
        return verdicts

    async def _ask_next(self, turn: Turn, done: list[Event]) -> list[Event]:
        stage = await self._stage(turn, done)
        request: list[Event] = []
        if not (slot := _last_value(done, "slot", REQUESTED_SLOT)):
            state = state_of(stage)
            slot = next((name for name in self.required_slots if state.slot(name) is None), None)
            request = [events.slot(REQUESTED_SLOT, slot)]
        for question in questions(self.name, slot) if slot else ():
            if question in turn.model.actions:
                return [*request, *await stage.perform(question)]
        return request

    async def _stage(self, turn: Turn, following: Sequence[Event]) -> Turn:
        """The conversation as a validator or a question sees it: with the form already running."""
        state = state_of(turn)
        requested = state.slot(REQUESTED_SLOT) if state.active_loop == self.name else None
        running = events.slot(REQUESTED_SLOT, requested), events.action(self.name)
        return await turn.fork(*running, *following)


_ABSENT = ""


def _last_value(done: list[Event], kind: str, name: str | None = None) -> Any:
    """What the last event of a kind set a slot or the loop to, or `_ABSENT`."""
    for event in reversed(done):
        if event["event"] == kind and name in (None, event.get("name")):
            return event.get("value" if name else "name")
    return _ABSENT


def _has_rejection(done: list[Event]) -> bool:
    return any(event["event"] == "action_execution_rejected" for event in done)


def _is_finished(done: list[Event]) -> bool:
    return None in (_last_value(done, "slot", REQUESTED_SLOT), _last_value(done, "active_loop"))
