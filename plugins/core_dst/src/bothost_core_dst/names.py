"""The names that have a meaning of their own in a dialogue."""

from bothost import stack

SESSION_START = "action_session_start"
DEFAULT_FALLBACK = "action_default_fallback"
TWO_STAGE_FALLBACK = "action_two_stage_fallback"
ASK_AFFIRMATION = "action_default_ask_affirmation"
EXTRACT_SLOTS = "action_extract_slots"
VALIDATE_SLOT_MAPPINGS = "action_validate_slot_mappings"
BUILT_IN_ACTIONS = (
    "action_listen",
    "action_restart",
    "action_back",
    "action_deactivate_loop",
    ASK_AFFIRMATION,
    "action_default_ask_rephrase",
    "action_unlikely_intent",
    SESSION_START,
    DEFAULT_FALLBACK,
    TWO_STAGE_FALLBACK,
    EXTRACT_SLOTS,
)

NLU_FALLBACK = "nlu_fallback"
OUT_OF_SCOPE = "out_of_scope"
COMMAND_INTENTS = {
    "restart": "action_restart",
    "back": "action_back",
    "session_start": SESSION_START,
}
BUILT_IN_INTENTS = (*COMMAND_INTENTS, NLU_FALLBACK, OUT_OF_SCOPE)

REQUESTED_SLOT = stack.REQUESTED_SLOT
SESSION_METADATA_SLOT = "session_started_metadata"
LANGUAGE_SLOT = "language"

DEFAULT_TRACKER = "dialogue"
APOLOGY = "utter_internal_error"


def questions(form: str, slot: str) -> list[str]:
    """The actions with which a form may ask for a slot. The first that the bot has counts."""
    subjects = f"{form}_{slot}", slot
    return [f"{kind}_ask_{subject}" for subject in subjects for kind in ("action", "utter")]
