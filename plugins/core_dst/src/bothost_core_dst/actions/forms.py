"""A form: a loop that asks for its required slots until each holds a valid value."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from bothost import Action, Settings, Turn, events, stack
from bothost.dialogue import ActionRejected
from bothost.documents import locate
from bothost.events import Event
from bothost.hints import did_you_mean
from bothost.questions import Check, InvalidAnswer
from bothost_core_dst import slot_checks
from bothost_core_dst.mappings import overrule
from bothost_core_dst.names import EXTRACT_SLOTS, REQUESTED_SLOT, questions
from bothost_core_dst.tracker import state_of


class FormSettings(Settings):
    checks: dict[str, Check] = Field(default={}, alias="validate")


class FormAction(Action):
    settings: FormSettings

    def prepare(self) -> None:
        domain = self.context.domain
        self.required_slots = domain.forms[self.name].required_slots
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
            done = await self._take_answer(turn)
        else:
            done = await self._validate(turn, {})
        return await self._go_on(turn, done)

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
        extracted = overrule(extracted, given)
        turn = await turn.fork(*extracted)
        slots = {**turn.state.slots, **turn.state.message_slots}
        filled = {name: slots[name] for name in self.required_slots if slots.get(name) is not None}
        return [activation, *overrule(extracted, await self._validate(turn, filled))]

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
