"""A teacher's labels: checked against the domain, and written as training data writes them."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from bothost.domain import Domain
from bothost.errors import Refusal
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject
from bothost.training_data import Example
from bothost_core_dst.layout.annotations import parse_annotations
from bothost_core_dst.names import NLU_FALLBACK
from bothost_core_dst.story_export import annotate
from bothost_workbench.testing.parses import full_intent


@dataclass(frozen=True)
class Label:
    intent: str
    annotated: str
    text: str
    entities: list[JsonObject]


class Labels:
    def __init__(self, domain: Domain, examples: list[Example]) -> None:
        keyed = [example for example in examples if example.response_key]
        plain = domain.intents.keys() - {NLU_FALLBACK, *(example.intent for example in keyed)}
        self.intents = sorted(plain | {full_intent(e.intent, e.response_key) for e in keyed})
        self.entities = sorted(domain.entities)
        # An annotation of what only Duckling finds would set a second extractor on it.
        self._learnt = {found["entity"] for example in examples for found in example.entities}

    def annotate(self, text: str, entities: list[JsonObject]) -> str:
        learnt = [e for e in entities if e["entity"] in self._learnt and not text.startswith("/")]
        return annotate(as_example(text), learnt)

    def check(self, intent: str, annotated: str) -> Label:
        annotated = re.sub(r"\s", " ", annotated).strip()
        text, entities = parse_annotations(annotated)
        if not text:
            raise Refusal("An example needs some text.")
        check_name("intent", intent, self.intents)
        for entity in entities:
            check_name("entity", entity["entity"], self.entities)
        return Label(intent, annotated, text, entities)

    def relabel(self, parsed: JsonObject, label: Label) -> JsonObject:
        """The parse data that the label stands for."""
        name, _, key = label.intent.partition("/")
        intent = {"name": name, "confidence": 1.0}
        is_shorthand = label.text.startswith("/")
        kept = [e for e in parsed["entities"] if is_shorthand or e["entity"] not in self._learnt]
        response = {"intent_response_key": label.intent, "utter_action": f"utter_{label.intent}"}
        return {
            "text": parsed["text"],
            "intent": intent,
            "intent_ranking": [intent],
            "entities": [*label.entities, *kept],
            **({"response_selector": {"default": {"response": response}}} if key else {}),
        }


def as_example(text: str) -> str:
    """On one line, and without brackets that would read as an annotation. Positions are kept."""
    return re.sub(r"[][\s]" if re.search(r"\]\s*[({\[]", text) else r"\s", " ", text)


def text_key(text: str) -> str:
    """The same for texts that differ only in letter case and spacing."""
    return " ".join(as_example(text).casefold().split())


def check_name(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        hint = did_you_mean(name, known, "Add it to the domain first.")
        raise Refusal(f"The bot has no {kind} '{name}'. {hint}")
