"""The question of a `collect` step: its choices, and why an answer is refused."""

import re
from collections import ChainMap, Counter
from dataclasses import replace
from typing import Any

from bothost.commands import FlowInfo, Question
from bothost.jsonio import JsonObject
from bothost.language import Language
from bothost.masking import HIDDEN
from bothost.questions import Check, InvalidAnswer
from bothost_core_dst.conditions import parse_condition
from bothost_core_dst.shorthand import read_slot_payload, slot_payload
from bothost_flows.definitions import Rejection, family
from bothost_flows.progress import Position, Progress

MAX_BUTTONS = 20
_LONG_WORD = re.compile(r"\b[^\W\d]{3,}\b")
_TITLE_KEYS, _VALUE_KEYS = ("title", "label", "name"), ("value", "id")


class Refused(Exception):
    def __init__(self, message: str) -> None:
        self.message = message
        """A response's name, or a text."""


def question_at(progress: Progress, flow: str, step_id: str) -> Question:
    """With the choices that it has now."""
    question = progress.catalog.question(flow, step_id)
    if not (source := progress.flows[flow].steps[step_id].choices_slot):
        return question
    items = progress.slots[source]
    titled = items.items() if isinstance(items, dict) else map(_titled, _listed(items))
    pairs = [(str(title), value) for title, value in titled]
    synonyms = dict(pairs)
    if len(pairs) <= MAX_BUTTONS:
        for word, value in _short_names(pairs, progress.catalog.context.language):
            synonyms.setdefault(word, value)
    found = {"choices": [value for _, value in pairs], "synonyms": synonyms, "type": None}
    return replace(question, check=question.check.model_copy(update=found))


def current_info(progress: Progress, name: str) -> FlowInfo:
    """With the choices that its questions have now, so that an answer can be corrected."""
    info = progress.catalog.info(name)
    listed = {
        step.target: question_at(progress, flow.id, step.id)
        for flow in family(progress.flows, name, "call")
        for step in flow.of_kind("collect")
        if step.choices_slot and progress.slots[step.choices_slot]
    }
    return replace(info, questions={**info.questions, **listed}) if listed else info


def pending_question(progress: Progress) -> Question | None:
    frame = progress.frames[-1] if progress.frames else None
    if frame is None or frame.phase != "asked":
        return None
    question = question_at(progress, frame.flow, frame.step)
    if not frame.offer:
        return question
    buttons = {str(b.get("title")): str(b.get("payload")) for b in frame.offer["buttons"]}
    return replace(question, buttons=buttons)


def offered_values(question: Question) -> list[Any]:
    payloads = (read_slot_payload(payload) or {} for payload in question.buttons.values())
    return [values[question.slot] for values in payloads if question.slot in values]


def buttons_for(progress: Progress, frame: Position) -> list[JsonObject]:
    question = question_at(progress, frame.flow, frame.step)
    check, say = question.check, progress.catalog.context.language.message
    titled: list[tuple[str, Any]] = [(say("yes"), "true"), (say("no"), "false")]
    if check.choices is not None:
        titled = [(title_of(check, choice), choice) for choice in check.choices[:MAX_BUTTONS]]
    return [
        {"title": title, "payload": slot_payload(question.slot, value)} for title, value in titled
    ]


def title_of(check: Check, value: Any) -> str:
    return next((title for title, meant in check.synonyms.items() if meant == value), str(value))


def read(progress: Progress, check: Check, value: Any) -> Any:
    """The value in the slot's type. Raises `Refused`."""
    try:
        return check.read(value, progress.catalog.context.language)
    except InvalidAnswer as reason:
        # It may list choices that came from a service, and is about to be filled in.
        text = str(reason).replace("{", "{{").replace("}", "}}")
        raise Refused(check.message or text[:1].upper() + text[1:]) from None


def screen(progress: Progress, slot: str, value: Any, rejections: list[Rejection]) -> None:
    """Raise `Refused` if the slot's own validation or one of these rejects the value."""
    validation = progress.catalog.validations.get(slot)
    for rejection in [*(validation.rejections if validation else ()), *rejections]:
        slots = ChainMap({slot: value}, progress.slots)
        if parse_condition(rejection.condition).holds(slots, {"collect": slot, "validate": slot}):
            raise Refused(rejection.response)


def explain(progress: Progress, slot: str, value: Any, refusal: Refused) -> None:
    is_secret = progress.catalog.context.domain.slots[slot].secret
    shown = HIDDEN if is_secret else value
    progress.push("pattern_validate_slot", validate=slot, refusal=refusal.message, value=shown)


def _short_names(pairs: list[tuple[str, Any]], language: Language) -> list[tuple[str, Any]]:
    """The words that only one title has, as "kettle" for "Blue kettle". No author lists these."""
    found = [
        (word, value)
        for title, value in pairs
        for word in dict.fromkeys(_LONG_WORD.findall(title.casefold()))
        if not any(phrase.lists for phrase in language.phrases(word, 0, len(word)))
    ]
    counts = Counter(word for word, _ in found)
    return [(word, value) for word, value in found if counts[word] == 1]


def _listed(items: Any) -> list[Any]:
    return items if isinstance(items, list) else [] if items is None else [items]


def _titled(item: Any) -> tuple[Any, Any]:
    if not isinstance(item, dict):
        return item, item
    title = next((item[key] for key in (*_TITLE_KEYS, *_VALUE_KEYS) if key in item), item)
    return title, next((item[key] for key in _VALUE_KEYS if key in item), title)
