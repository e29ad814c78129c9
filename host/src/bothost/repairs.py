"""What a repair does to a frame of the dialogue stack, whatever its kind."""

from bothost import events, stack
from bothost.commands import CancelFlow, Command, GoBack, HumanHandoff, SkipQuestion
from bothost.events import LISTEN, Event
from bothost.language import Language
from bothost.turn import Turn

HANDOFF_ACTIONS = ("action_handoff", "utter_handoff")
_REFUSALS: dict[type, str] = {
    SkipQuestion: "cannot_skip",
    GoBack: "cannot_go_back",
    HumanHandoff: "no_handoff",
}


def handoff_action(turn: Turn) -> str | None:
    """What answers a request for a person. A bot that has none may have no person either."""
    return next((name for name in HANDOFF_ACTIONS if name in turn.model.actions), None)


async def ending(turn: Turn, name: str, command: Command | None) -> list[Event]:
    """The events with which the command ends a frame, or none if the frame goes on.

    They end the turn too: the rest of a rule or a story would act as if the work were done.
    """
    state, context = turn.state, turn.model.context
    if isinstance(command, CancelFlow):
        # After "Cancel the order?", "Cancelled." would say the opposite of what happened.
        is_confirmation = (frame := stack.find(state, name)) and frame.kind == stack.CONFIRMATION
        key = "confirm_cancelled" if is_confirmation else "cancelled"
        return [
            events.bot(context.language.message(key)),
            *stack.cancel(state, context.domain, name),
            stack.after_ending(state, name),
        ]
    if isinstance(command, HumanHandoff) and (action := handoff_action(turn)):
        ended = [*stack.finish(state, name), events.followup(LISTEN)]
        if state.slots.get(stack.REQUESTED_SLOT):
            ended.append(events.slot(stack.REQUESTED_SLOT, None))
        return [*ended, *await (await turn.fork(*ended)).perform(action)]
    return []


def refusal(command: Command | None, language: Language) -> str | None:
    """What to say before asking again, when a repair is not possible."""
    key = _REFUSALS.get(type(command))
    return language.message(key) if key else None
