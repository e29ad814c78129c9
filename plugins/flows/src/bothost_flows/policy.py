"""The policy that gets a message's commands, and then runs the flows."""

import asyncio
import logging
from functools import cached_property
from typing import Any

from msgspec import convert, to_builtins

from bothost import Action, BotError, Policy, Proposal, Tier, Turn, View, commands, events, stack
from bothost.commands import (
    CannotHandle,
    Command,
    CommandGenerator,
    CommandProcessor,
    CommandRequest,
    Error,
    FlowInfo,
    SetSlot,
    Source,
    StartFlow,
)
from bothost.events import LISTEN
from bothost.parts import LenientSettings
from bothost_core_dst.names import COMMAND_INTENTS, SESSION_START
from bothost_core_dst.payloads import was_offered
from bothost_core_dst.state import DialogueState
from bothost_core_dst.tracker import state_of
from bothost_flows import names, payloads
from bothost_flows.catalog import Catalog
from bothost_flows.definitions import Flow, Validation
from bothost_flows.edits import ask_added_question, catch_up
from bothost_flows.execution import Execution, Sourced
from bothost_flows.nlu import IntentBasedRouter
from bothost_flows.progress import Progress, answered
from bothost_flows.questions import current_info, pending_question
from bothost_flows.steps import next_action

logger = logging.getLogger("bothost")


class FlowSettings(LenientSettings):
    """The layout fills these in."""

    flows: Any = {}
    validations: Any = {}


class FlowPolicy(Policy, CommandProcessor):
    settings: FlowSettings
    tier = Tier.RULE

    def prepare(self) -> None:
        flows = convert(self.settings.flows, dict[str, Flow])
        validations = convert(self.settings.validations, dict[str, Validation])
        self.catalog = Catalog(self.context, flows, validations)
        self.fallback = CannotHandlePolicy("FlowFallback", self.settings, self.context, self.where)
        self.fallback.catalog = self.catalog

    @cached_property
    def flows(self) -> dict[str, FlowInfo]:  # type: ignore[override]
        startable = (f for f in self.catalog.flows.values() if f.guard and not f.is_pattern)
        return {flow.id: self.catalog.info(flow.id) for flow in startable}

    @cached_property
    def _generators(self) -> list[CommandGenerator]:
        return self.context.model.parts_of(CommandGenerator)

    @cached_property
    def _router(self) -> IntentBasedRouter | None:
        return next(iter(self.context.model.parts_of(IntentBasedRouter)), None)

    async def propose(self, view: View) -> Proposal | None:
        state = view.state
        if state.stack and state.stack[-1].kind == stack.FLOW:
            return _proposal(Progress(self.catalog, state), view)
        issued = state.notes.get(commands.EVENT)
        is_handled = issued and issued["is_handled"] and state.latest_action == LISTEN
        if is_handled and issued in view.new_events:
            return Proposal(LISTEN, reason="The commands need no answer.", hidden=True)
        return None

    async def process(self, turn: Turn) -> None:
        state = state_of(turn)
        if state.paused:
            return
        # A reminder has left the waiting flow for a side question. It may yet start another.
        is_aside = [f.kind for f in state.stack[-2:]] == [stack.FLOW, stack.SIDE_QUESTION]
        if is_aside:
            await turn.record(stack.pop(state.stack[-1].name))
        progress = Progress(self.catalog, turn.state)
        has_changed = catch_up(progress)
        if pattern := self._triggered_pattern(state):
            await turn.record(*progress.events())
            await self._start_pattern(turn, pattern)
            return
        waiting = stack.waiting(turn.state)
        if has_changed or state.message.intent in COMMAND_INTENTS:
            await turn.record(*progress.events())
            return
        if waiting and waiting.kind not in (stack.FLOW, stack.SIDE_QUESTION):
            await turn.record(*progress.events())
            await self._interrupt(turn, waiting)
            return
        is_ours = not self._router or self._router.route(progress)
        is_handled = is_ours and _execute(progress, *await self._commands(turn, progress))
        is_waiting = bool(progress.frames) and (is_aside or progress.frames[-1].phase == "asked")
        aside = [stack.side_question()] if is_waiting and not is_handled else []
        await turn.record(*progress.events(), *aside)

    async def _interrupt(self, turn: Turn, waiting: stack.Frame) -> None:
        """Set a form, a workflow or a confirmation aside, if the message starts a flow instead."""
        state, action = turn.state, turn.model.actions.get(waiting.name)
        is_ours = not self._router or state.slots[names.ROUTE_SLOT]
        if not (is_ours and isinstance(action, Action)) or await action.takes_message(turn):
            return
        progress = Progress(self.catalog, state)
        found, is_offered = await self._commands(turn, progress)
        if not any(isinstance(c, StartFlow) and progress.can_start(c.flow) for c, _ in found):
            return
        text = state.latest_message.get("text")
        taken = [name for name, value in state.message_slots.items() if value == text]
        await turn.record(*(events.slot(name, state.previous_slots[name]) for name in taken))
        left = stack.suspend(turn.state, self.context.domain) if waiting.is_loop else []
        await turn.record(*left, stack.side_question())
        _execute(progress := Progress(self.catalog, turn.state), found, is_offered)
        await turn.record(*progress.events())

    def _triggered_pattern(self, state: DialogueState) -> str | None:
        intent = state.message.intent or ""
        if not (name := self.catalog.pattern_triggers.get(intent)):
            return None
        confidence = state.latest_message["intent"].get("confidence", 1)
        return name if confidence >= self.catalog.flows[name].triggers.get(intent, 0) else None

    async def _start_pattern(self, turn: Turn, name: str) -> None:
        # As an ordinary step, a new session would end the pattern with all else.
        begins_session = self.catalog.flows[name].first.target == SESSION_START
        if begins_session:
            await turn.execute(Proposal(SESSION_START), self.name)
            turn.actions_run.clear()
        progress = Progress(self.catalog, turn.state)
        frame = progress.push(name)
        if begins_session:
            progress.announce(names.STARTED, frame)
            frame.phase = "done"
        # The followup takes the place of the intent's built-in action.
        await turn.record(*progress.events(), events.followup(names.RESUME))

    async def _commands(self, turn: Turn, progress: Progress) -> tuple[list[Sourced], bool]:
        """Those of the last message, and whether a button offered it."""
        message, question = turn.state.latest_message, pending_question(progress)
        text, buttons = message.get("text") or "", question.buttons if question else {}
        payload, is_offered = payloads.as_pressed(text, buttons), False
        found: list[Sourced] = []
        if pressed := payloads.commands_in(payload):
            is_offered = payload in buttons.values() or await was_offered(turn, payload)
            if is_offered or turn.trusts_payloads or not isinstance(pressed[0], SetSlot):
                found = [(command, "payload") for command in pressed]
        if (given := message.get("commands")) is not None:
            found = found or [(convert(one, Command), one.get("source", "text")) for one in given]
        else:
            tasks = progress.tasks()
            request = CommandRequest(
                view=turn,
                text=text,
                can_start=progress.can_start,
                in_progress=[current_info(progress, task[0].flow) for task in tasks],
                question=question,
                answered=answered(tasks[-1]) if tasks else [],
                commands=[command for command, _ in found],
            )
            found += await self._generate(turn, request)
        return found, is_offered

    async def _generate(self, turn: Turn, request: CommandRequest) -> list[Sourced]:
        found: list[Sourced] = []
        is_typed = not (turn.state.is_external or request.text.startswith("/"))
        is_understood, has_failed = bool(request.commands), False
        for generator in self._generators:
            source: Source = generator.source
            if (is_understood and not generator.is_always_asked) or not (
                is_typed or source == "nlu"
            ):
                continue
            turn.working = generator.name
            try:
                more = await generator.generate(request)
            except BotError as error:
                logger.warning("%s is passed over: %s", generator.name, error)
                has_failed = True
                continue
            except Exception as error:
                raise turn.failure(generator.name, error) from error
            if any(isinstance(command, StartFlow) for command in request.commands):
                more = [command for command in more if not isinstance(command, StartFlow)]
            request.commands += more
            found += ((command, source) for command in more)
            asked = request.question and request.question.slot
            is_understood |= any(not isinstance(c, SetSlot) or c.name == asked for c in more)
        return [(Error(), "text")] if has_failed and not request.commands else found

    async def recover(self, turn: Turn) -> bool:
        state = state_of(turn)
        progress = Progress(self.catalog, state)
        if not progress.frames:
            return False
        has_failed_again = any(f.flow == "pattern_internal_error" for f in progress.frames)
        if state.latest_action == LISTEN and not has_failed_again:
            # Nothing has acted on the message, so the user can simply send it again.
            await turn.record(*[events.rewind()] * state.has_new_message)
            progress = Progress(self.catalog, turn.state)
            catch_up(progress)
        else:
            for group in reversed(progress.groups()):
                progress.cancel(group)
                if not (progress.flows[group[0].flow].is_pattern or has_failed_again):
                    break
        if not has_failed_again:
            progress.push("pattern_internal_error", error_type="action_failed")
            progress.add(events.followup(names.RESUME))
        await turn.record(*progress.events())
        if not has_failed_again:
            turn.actions_run.clear()
            await turn.respond(asyncio.sleep(0))
        return not has_failed_again


class CannotHandlePolicy(Policy):
    """Answers a message that no command and no other policy has made anything of."""

    tier = Tier.FALLBACK
    catalog: Catalog

    async def propose(self, view: View) -> Proposal | None:
        state, issued = view.state, view.state.notes.get(commands.EVENT)
        if state.latest_action != LISTEN or state.is_external or issued not in view.new_events:
            return None
        is_aside = bool(state.stack) and state.stack[-1].kind == stack.SIDE_QUESTION
        back = [stack.pop(state.stack[-1].name)] if is_aside else []
        progress = Progress(self.catalog, (await view.fork(*back)).state)
        progress.add(*back)
        given = convert(issued["commands"], list[Command]) if issued else []
        if error := next((c for c in given if isinstance(c, Error)), None):
            progress.push("pattern_internal_error", error_type=error.error_type)
        else:
            reason = next((c.reason for c in given if isinstance(c, CannotHandle)), None)
            progress.push("pattern_cannot_handle", reason=reason)
        # "I don't know" suits a question, but not an answer that was not understood.
        is_question = self.context.language.is_question(state.latest_message.get("text") or "")
        return _proposal(progress, view, last_resort=is_question or not is_aside)


def _execute(progress: Progress, found: list[Sourced], is_offered: bool) -> bool:
    listed = [{**to_builtins(command), "source": source} for command, source in found]
    issued: dict[str, Any] = {"event": commands.EVENT, "commands": listed}
    progress.add(issued)
    issued["is_handled"] = is_handled = Execution(progress, found, is_offered).run()
    if is_handled:
        ask_added_question(progress)
    return is_handled


def _proposal(progress: Progress, view: View, last_resort: bool = False) -> Proposal:
    action = next_action(progress)
    if action in view.rejected:  # the steps after it would count on it
        raise BotError(f"The action '{action}' refused to run.")
    frame = progress.frames[-1] if progress.frames else None
    if frame and frame.phase == "asked" and action == LISTEN:
        said = next((e for e in reversed(view.new_events) if e["event"] == "bot"), None)
        if buttons := said and (said["data"].get("buttons") or said["data"].get("quick_replies")):
            frame.offer = {"response": None, **(frame.offer or {}), "buttons": buttons}
    changes = progress.events()
    if frame and frame.phase == "validated":
        # rasa_sdk takes the slot events at the very end of the log as the ones to validate.
        slot = progress.step_of(frame).target
        changes.append(events.slot(slot, progress.slots[slot]))
    reason = f"Flow '{frame.flow}', step '{frame.step}'" if frame else "The flow has ended."
    return Proposal(action, reason=reason, last_resort=last_resort, hidden=True, events=changes)
