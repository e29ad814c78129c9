"""The answer to "Did you mean ...?", typed or pressed, as the message that it stands for."""

from bothost import Turn
from bothost.answers import agrees
from bothost.jsonio import JsonObject
from bothost_core_dst.names import ASK_AFFIRMATION, NLU_FALLBACK, OUT_OF_SCOPE
from bothost_core_dst.shorthand import shorthand_intent


def guessed_intent(parsed: JsonObject) -> str | None:
    intent: str | None = parsed["intent"].get("name")
    ranking = parsed.get("intent_ranking") or []
    return ranking[1]["name"] if intent == NLU_FALLBACK and len(ranking) > 1 else intent


def read_answer(turn: Turn, text: str, parsed: JsonObject) -> JsonObject:
    """A confirmed intent has the entities of the unclear message."""
    unclear, context = turn.state.latest_message, turn.model.context
    if unclear["intent"].get("name") != NLU_FALLBACK:
        return parsed
    intent = shorthand_intent(text)
    if intent != parsed["intent"].get("name") or not intent:
        # A bot's own question may offer several intents, or be of another kind.
        if context.blueprint.actions[ASK_AFFIRMATION].type != ASK_AFFIRMATION:
            return parsed
        if agrees(text, context.language):
            intent = guessed_intent(unclear)
        elif context.language.means(text, "no"):
            intent = OUT_OF_SCOPE
        else:
            return parsed
        certain = {"name": intent, "confidence": 1.0}
        parsed = {**parsed, "intent": certain, "intent_ranking": [certain], "entities": []}
    if intent == OUT_OF_SCOPE or parsed["entities"]:
        return parsed
    return {**parsed, "entities": unclear["entities"]}
