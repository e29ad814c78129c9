"""The actions that every bot with flows has, unless it lists one of them as its own."""

from collections.abc import Awaitable, Callable
from functools import cached_property

from bothost import Action, Turn, events, stack
from bothost.events import LISTEN, Event
from bothost_core_dst.responses import fill, utter
from bothost_flows import names
from bothost_flows.policy import FlowPolicy
from bothost_flows.progress import Progress
from bothost_flows.steps import announce_return

RECENT_EVENTS = 200
SEARCH_KNOWLEDGE = "action_search_knowledge"
"""The knowledge plugin adds it."""


class DefaultAction(Action):
    @cached_property
    def _policy(self) -> FlowPolicy:
        return self.context.model.parts_of(FlowPolicy)[0]

    async def run(self, turn: Turn) -> list[Event]:
        progress = Progress(self._policy.catalog, turn.state)
        await ACTIONS[self.name](progress, turn)
        return progress.events()


async def _nothing(progress: Progress, turn: Turn) -> None:
    pass


async def _resume(progress: Progress, turn: Turn) -> None:
    if progress.frames and progress.frames[-1].phase == "asked":
        progress.frames[-1].phase = "open"
    elif not progress.frames:
        waiting = stack.waiting(turn.state)
        progress.add(events.followup(waiting.name if waiting and waiting.is_loop else LISTEN))


async def _cancel(progress: Progress, turn: Turn) -> None:
    """In the pattern, the flow that the user cancelled. In any other flow, that flow."""
    if not progress.frames:
        return
    pattern = progress.groups()[-1]
    if pattern[0].flow == "pattern_cancel_flow":
        task = progress.task(pattern[0].context.get("canceled_flow"))
    else:
        task = next(reversed(progress.tasks()), None)
    if task:
        progress.remove(pattern)
        progress.cancel(task)
        announce_return(progress)
        progress.frames += pattern if pattern[0] is not task[0] else []
        if not progress.frames:
            progress.add(events.followup(LISTEN))


async def _correct(progress: Progress, turn: Turn) -> None:
    context = stack.context(turn.state)
    if context.get("is_pending"):
        progress.correct(context["corrected_slots"])


async def _explain_refusal(progress: Progress, turn: Turn) -> None:
    context = stack.context(turn.state)
    message, values = context.get("refusal", ""), {"value": context.get("value")}
    if message in progress.catalog.context.domain.responses:
        progress.add(*utter(turn, message, values))
    elif message:
        progress.add(events.bot(fill(message, {**progress.slots, **values})))


async def _repeat(progress: Progress, turn: Turn) -> None:
    """What was said in the last turn, but for the question that is about to be asked again."""
    questions = [progress.step_of(f).question for f in progress.frames if f.phase == "asked"]
    said: list[Event] = []
    for event in reversed(await turn.events(-RECENT_EVENTS)):
        if event["event"] == "bot":
            said.append({**event, "timestamp": None})
        elif event["event"] == "action" and event["name"] in questions[-1:]:
            said, questions = [], []
        elif event["event"] == "user" and (said or not questions) and event not in turn.new_events:
            break
    progress.add(*reversed(said))


async def _continue_chosen(progress: Progress, turn: Turn) -> None:
    chosen = str(progress.slots.get("interrupted_flow_to_continue")).casefold()
    chosen = stack.context(turn.state).get("interrupting_flow_id", chosen)
    for task in progress.tasks():
        if chosen in (task[0].flow, progress.title(task[0].flow).casefold()):
            pattern = progress.groups()[-1]
            progress.bring_forward(task)
            progress.bring_forward(pattern)


async def _cancel_others(progress: Progress, turn: Turn) -> None:
    for group in reversed(progress.groups()[:-1]):
        progress.cancel(group)


async def _reset_routing(progress: Progress, turn: Turn) -> None:
    if names.ROUTE_SLOT in progress.slots:
        progress.set(names.ROUTE_SLOT, None)


async def _search(progress: Progress, turn: Turn) -> None:
    if SEARCH_KNOWLEDGE not in turn.model.actions:
        progress.add(*utter(turn, "utter_no_knowledge_base"))
        return
    progress.add(*(found := await turn.perform(SEARCH_KNOWLEDGE)))
    if not any(map(events.is_bot, found)):
        _give_up(progress, turn, "no_relevant_answer", "utter_no_relevant_answer_found")


async def _chitchat(progress: Progress, turn: Turn) -> None:
    _give_up(progress, turn, "chitchat", "utter_cannot_handle")


def _give_up(progress: Progress, turn: Turn, reason: str, response: str) -> None:
    """A project's `pattern_cannot_handle` may itself lead here, and must not go round."""
    started = (e["flow"] for e in turn.new_events if e["event"] == names.STARTED)
    if progress.frames and "pattern_cannot_handle" not in started:
        progress.push("pattern_cannot_handle", reason=f"cannot_handle_{reason}")
    else:
        progress.add(*utter(turn, response))


ACTIONS: dict[str, Callable[[Progress, Turn], Awaitable[None]]] = {
    names.RESUME: _resume,
    names.CANCEL: _cancel,
    names.CORRECT: _correct,
    "action_run_slot_rejections": _explain_refusal,
    "action_repeat_bot_messages": _repeat,
    "action_continue_interrupted_flow": _continue_chosen,
    "action_continue_digression": _continue_chosen,
    "action_cancel_interrupted_flows": _cancel_others,
    "action_clean_stack": _cancel_others,
    "action_reset_routing": _reset_routing,
    "action_trigger_search": _search,
    "action_trigger_chitchat": _chitchat,
    "action_clarify_flows": _nothing,
    "action_hangup": _nothing,
}
