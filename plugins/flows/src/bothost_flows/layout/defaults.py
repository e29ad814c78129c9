"""The responses and slots that the default patterns use, worded from the language table."""

from bothost.jsonio import JsonObject
from bothost.language import Language
from bothost.parts import Blueprint

SLOTS = {
    "continue_interrupted_flow_confirmation": "bool",
    "interrupted_flow_to_continue": "text",
    "switch_flow_confirmation": "bool",
    "is_satisfied": "bool",
}
# Each response's message, and the key of the pattern's context that fills its {name}.
_MESSAGES = {
    "utter_can_do_something_else": ("anything_else", ""),
    "utter_flow_continue_interrupted": ("back_to", "previous_flow_name"),
    "utter_ask_continue_interrupted_flow_confirmation": ("go_on_with", "interrupted_flow_options"),
    "utter_ask_interrupted_flow_to_continue": ("which_of", "interrupted_flow_options"),
    "utter_corrected_previous_input": ("changed", ""),
    "utter_flow_cancelled_rasa": ("stopped", "canceled_name"),
    "utter_clarification_options_rasa": ("which_of", "clarification_options"),
    "utter_clarification_no_options_rasa": ("rephrase", ""),
    "utter_skip_question_answer": ("cannot_skip", ""),
    "utter_no_knowledge_base": ("cannot_answer", ""),
    "utter_no_relevant_answer_found": ("unknown_answer", ""),
    "utter_cannot_handle": ("cannot_help", ""),
    "utter_free_chitchat_response": ("cannot_help", ""),
    "utter_ask_rephrase": ("rephrase", ""),
    "utter_human_handoff_not_available": ("no_handoff", ""),
    "utter_handing_over": ("handing_over", ""),
    "utter_internal_error_rasa": ("internal_error", ""),
    "utter_inform_code_change": ("start_again", ""),
    "utter_ask_is_satisfied": ("are_you_satisfied", ""),
    "utter_thanks_for_feedback": ("thanks_for_feedback", ""),
    "utter_block_digressions": ("finish_first", "interrupting_flow_name"),
    "utter_ask_switch_flow_confirmation": ("switch_to", "interrupting_flow_name"),
}
_SAME_AS = {
    "utter_ask_rephrase": "utter_default",
    "utter_internal_error_rasa": "utter_internal_error",
}


def default_responses(blueprint: Blueprint, translated: list[str]) -> dict[str, list[JsonObject]]:
    own = Language(blueprint.language, blueprint.messages)
    others = {code: Language(code) for code in translated}

    def variation(key: str, filling: str) -> JsonObject:
        name = f"{{context.{filling}}}"
        texts = {code: other.message(key, name=name, value=name) for code, other in others.items()}
        text = own.message(key, name=name, value=name)
        return {"text": text} | ({"translation": texts} if texts else {})

    responses = {name: [variation(*wording)] for name, wording in _MESSAGES.items()}
    responses["utter_corrected_previous_input"] += [
        variation("corrected", "corrected_values") | {"condition": "context.corrected_values"},
        variation("change_it", "") | {"condition": "context.is_reset_only"},
    ]
    responses["utter_handing_over"][0]["handoff"] = True
    defined = blueprint.domain.responses
    return responses | {name: defined[same] for name, same in _SAME_AS.items() if same in defined}
