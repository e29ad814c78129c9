"""The actions that every bot has, unless it lists one of them as its own."""

from collections.abc import Awaitable, Callable, Sequence

from bothost import Action, Turn, events
from bothost.events import LISTEN, Event
from bothost_core_dst import names
from bothost_core_dst.actions.forms import FormAction
from bothost_core_dst.clarification import guessed_intent
from bothost_core_dst.names import ASK_AFFIRMATION
from bothost_core_dst.responses import utter
from bothost_core_dst.tracker import state_of, tracker_of


class BuiltIn(Action):
    async def run(self, turn: Turn) -> Sequence[Event]:
        return await _ACTIONS[self.name](turn)


async def _nothing(turn: Turn) -> list[Event]:
    return []


async def _restart(turn: Turn) -> list[Event]:
    return [*utter(turn, "utter_restart"), {"event": "restart"}]


async def _back(turn: Turn) -> list[Event]:
    return [*utter(turn, "utter_back"), events.rewind(), events.rewind()]


async def _default_fallback(turn: Turn) -> list[Event]:
    """A form then asks again. Rasa's forms do not, unless the user would hear nothing at all."""
    said, form = utter(turn, "utter_default"), turn.model.actions.get(turn.state.active_loop or "")
    if isinstance(form, FormAction) and (form.settings.repairs or not said):
        return [*said, events.rewind(), events.followup(form.name)]
    return [*said, events.rewind()]


async def _deactivate_loop(turn: Turn) -> list[Event]:
    return [events.active_loop(None), events.slot(names.REQUESTED_SLOT, None)]


async def _extract_slots(turn: Turn) -> list[Event]:
    return await tracker_of(turn).extract_slots(turn)


async def _session_start(turn: Turn) -> list[Event]:
    carried = (
        state_of(turn).carried if tracker_of(turn).settings.carry_over_slots_to_new_session else {}
    )
    slots = [events.slot(name, value) for name, value in carried.items()]
    return [{"event": "session_started"}, *slots, events.action(LISTEN)]


async def _ask_rephrase(turn: Turn) -> list[Event]:
    return utter(turn, "utter_ask_rephrase")


async def _ask_affirmation(turn: Turn) -> list[Event]:
    intent = guessed_intent(turn.state.latest_message)
    say = turn.model.context.language.message
    buttons = [
        {"title": say("yes"), "payload": f"/{intent}"},
        {"title": say("no"), "payload": f"/{names.OUT_OF_SCOPE}"},
    ]
    question = say("did_you_mean", intent=intent)
    return [events.bot(question, buttons=buttons, utter_action=ASK_AFFIRMATION)]


async def _two_stage_fallback(turn: Turn) -> list[Event]:
    """A loop: ask to confirm, then to rephrase, then to confirm again, then give up."""
    state = state_of(turn)
    unclear, denied = names.NLU_FALLBACK, names.OUT_OF_SCOPE
    is_new = state.active_loop != names.TWO_STAGE_FALLBACK
    if state.is_external and not is_new:  # it clarifies nothing, and the buttons still work
        return [events.active_loop(None), events.followup(LISTEN)]
    start = [events.active_loop(names.TWO_STAGE_FALLBACK)] if is_new else []
    recent = state.persistent.recent_intents
    if recent[:2] == (unclear, unclear) or recent == (denied, unclear, denied):
        return [*start, events.active_loop(None), *await turn.perform(names.DEFAULT_FALLBACK)]
    if state.message.intent in (unclear, denied):
        should_confirm = is_new or state.message.intent == unclear
        return [*start, *await turn.perform(ASK_AFFIRMATION if should_confirm else _ASK_REPHRASE)]
    # The clear message takes the place of the unclear one that began the loop.
    parsed = state.latest_message
    certain = {**parsed, "intent": {**parsed["intent"], "confidence": 1.0}}
    clarified = events.user(
        state.message.text,
        certain,
        input_channel=state.persistent.input_channel,
        metadata=parsed.get("metadata") or {},
    )
    return [*start, events.active_loop(None), events.rewind(), events.action(LISTEN), clarified]


_ASK_REPHRASE = "action_default_ask_rephrase"
_ACTIONS: dict[str, Callable[[Turn], Awaitable[list[Event]]]] = {
    LISTEN: _nothing,
    "action_unlikely_intent": _nothing,
    "action_restart": _restart,
    "action_back": _back,
    "action_deactivate_loop": _deactivate_loop,
    ASK_AFFIRMATION: _ask_affirmation,
    _ASK_REPHRASE: _ask_rephrase,
    names.DEFAULT_FALLBACK: _default_fallback,
    names.EXTRACT_SLOTS: _extract_slots,
    names.SESSION_START: _session_start,
    names.TWO_STAGE_FALLBACK: _two_stage_fallback,
}
