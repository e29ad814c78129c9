"""What the selector and an LLM form both need to know of the form's slots."""

from bothost.dialogue import State
from bothost.domain import Domain
from bothost.events import LISTEN, Event, slot
from bothost.jsonio import JsonObject
from bothost.secret_slots import masked
from bothost.stack import REQUESTED_SLOT


def slots_of(form: str, state: State, domain: Domain) -> list[str]:
    """A validator may ask for a slot that the form does not list."""
    requested = state.slots.get(REQUESTED_SLOT) if state.active_loop == form else None
    names = dict.fromkeys([*domain.forms[form].required_slots, requested])
    return [name for name in names if name in domain.slots]


def mapped_values(state: State, domain: Domain) -> JsonObject:
    """What slot mappings have just taken from the message for the active form."""
    if state.active_loop not in domain.forms or state.latest_action != LISTEN:
        return {}
    ours = slots_of(state.active_loop, state, domain)
    return {name: value for name, value in state.message_slots.items() if name in ours}


def undo_mappings(state: State, domain: Domain) -> list[Event]:
    """What they took counts only if the message turns out to be an answer."""
    return [slot(name, state.previous_slots[name]) for name in mapped_values(state, domain)]


def message_text(state: State) -> str:
    return state.latest_message.get("text") or ""


def is_payload(state: State) -> bool:
    intent = state.latest_message["intent"].get("name")
    return bool(intent) and message_text(state).startswith(f"/{intent}")


def is_secret_answer(state: State, domain: Domain) -> bool:
    """A word such as "cancel" is not: no secret is masked in it, so a model may read it."""
    asked, text = domain.slots.get(state.slots.get(REQUESTED_SLOT) or ""), message_text(state)
    return bool(asked and asked.secret) and not is_payload(state) and masked(text) != text


def is_plain_answer(form: str, state: State, domain: Domain) -> bool:
    """Whether the form can take or reject the message with no model."""
    intent, slots = state.latest_message["intent"].get("name"), state.slots
    if state.is_external or is_payload(state) or intent in domain.forms[form].ignored_intents:
        return True
    if is_secret_answer(state, domain):
        return True
    mapped = mapped_values(state, domain)
    if not mapped or message_text(state) in mapped.values():
        return False
    return all(slots[name] is not None for name in slots_of(form, state, domain))
