"""Convert between bothost's messages and those that Rasa's components see."""

from copy import deepcopy

from bothost import Message
from bothost.training_data import Example, NluData
from bothost_rasa.custom.classes import as_json
from bothost_rasa.provided import messages as rasa
from bothost_rasa.provided.constants import ENTITIES, INTENT, TEXT, TEXT_TOKENS
from bothost_rasa.provided.tokenizers import Token

_KEPT = "rasa"
"""In `Message.scratch`: Rasa's form of the message, with what only its components can read."""


def to_rasa(message: Message, kind: type[rasa.Message]) -> rasa.Message:
    seen: rasa.Message = message.scratch.get(_KEPT) or kind(metadata=deepcopy(message.metadata))
    if example := message.example:
        intent = "/".join(filter(None, [example.intent, example.response_key]))
        seen.data |= rasa.Message.build(message.text, intent, deepcopy(example.entities)).data
    else:
        seen.data |= message.parse_data()
    seen.data.pop(TEXT_TOKENS, None)
    if (tokens := message.scratch.get("tokens")) is not None:
        seen.set(TEXT_TOKENS, [t if isinstance(t, Token) else Token(*t) for t in tokens])
    return seen


def update(message: Message, seen: rasa.Message) -> Message:
    """Take over what a component has changed."""
    if not isinstance(text := seen.get(TEXT), str):
        raise TypeError(f"The message's text was set to {type(text).__name__}.")
    message.text, message.scratch[_KEPT] = str(text), seen
    keys = (seen.output_properties | message.output.keys()) - {TEXT, INTENT, ENTITIES, TEXT_TOKENS}
    message.output |= as_json({key: value for key, value in seen.data.items() if key in keys})
    if (tokens := seen.get(TEXT_TOKENS)) is not None:
        message.scratch["tokens"] = tokens
        message.output[TEXT_TOKENS] = as_json([[token.start, token.end] for token in tokens])
    entities = as_json(seen.get(ENTITIES) or [])
    if message.example:
        label = seen.get_full_intent()
        # A component that classifies the examples puts its guess in the label's place.
        known = message.example.intent, message.example.response_key
        intent, key = seen.separate_intent_response_key(label) if isinstance(label, str) else known
        message.example = Example(message.text, intent, key, entities, message.example.where)
    else:
        message.intent = {"name": None, "confidence": 0.0, **as_json(seen.get(INTENT) or {})}
        message.entities = entities
    return message


def training_data(
    messages: list[Message], nlu: NluData, kind: type[rasa.Message]
) -> rasa.TrainingData:
    return rasa.TrainingData(
        [to_rasa(message, kind) for message in messages],
        dict(nlu.synonyms),
        [{"name": regex.name, "pattern": regex.pattern} for regex in nlu.regexes],
        [{"name": name, "elements": list(words)} for name, words in nlu.lookups.items()],
    )


def update_examples(
    messages: list[Message], before: list[rasa.Message], after: list[rasa.Message]
) -> None:
    """A component may also add examples, and drop some."""
    known = dict(zip(before, messages, strict=True))
    messages[:] = [
        update(known.get(seen) or Message("", example=Example("", "")), seen)
        for seen in after
        if seen.get(TEXT) and seen.get(INTENT)
    ]
