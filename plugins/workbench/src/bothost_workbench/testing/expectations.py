"""Compare what a turn did with what a step of a conversation test expects."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple
from unicodedata import normalize

from bothost import Reply
from bothost.dialogue import State
from bothost.events import LISTEN, Event
from bothost.jsonio import JsonObject
from bothost.messages import replies_in
from bothost_core_dst.names import SESSION_START
from bothost_workbench.results import spell
from bothost_workbench.testing.parses import intent_like
from bothost_workbench.testing.script import ExpectedReply, Step


class Difference(NamedTuple):
    path: tuple[object, ...]
    """Where in the step the expectation is written."""
    what: str
    expected: str
    got: str


def differences(step: Step, happened: list[Event], state: State) -> Iterator[Difference]:
    """In the order of cause and effect. `happened` starts with the user's message."""
    given = step.model_fields_set
    # A fallback takes the message back, so the state may not have it.
    parsed = happened[0]["parse_data"] if happened else {"intent": {}, "entities": []}
    if "intent" in given and (intent := intent_like(step.intent, parsed)) != step.intent:
        yield Difference(("intent",), "intent", step.intent, intent or "none")
    for name, wanted in step.entities.items():
        expected = wanted if isinstance(wanted, list) else [] if wanted is None else [wanted]
        found = [entity.get("value") for entity in parsed["entities"] if entity["entity"] == name]
        if not equal(expected, found):
            yield Difference(("entities", name), f"entity {name}", spell(expected), spell(found))
    if "actions" in given:
        expected = _notable(step.actions)
        ran = _notable([event["name"] for event in happened if event["event"] == "action"])
        if ran != expected:
            listed = (", ".join(names) or "none" for names in (expected, ran))
            yield Difference(("actions",), "actions", *listed)
    yield from _reply_differences(step, replies_in(happened))
    for name, value in step.slots.items():
        if not equal(value, held := state.slots.get(name)):
            yield Difference(("slots", name), f"slot {name}", spell(value), spell(held))
    if "active_loop" in given and step.active_loop != state.active_loop:
        loops = step.active_loop or "null", state.active_loop or "null"
        yield Difference(("active_loop",), "active loop", *loops)


def describe(reply: Reply) -> str:
    parts = {key: value for key, value in _parts(reply).items() if value and key != "response"}
    text = parts.pop("text", "")
    return f"{text} {spell(parts)}".strip() if parts else text


def button_titles(reply: Reply) -> list[str]:
    return [str(b.get("title")) for b in [*(reply.buttons or []), *(reply.quick_replies or [])]]


def _reply_differences(step: Step, replies: list[Reply]) -> Iterator[Difference]:
    if "bot" in step.model_fields_set:
        for index, (wanted, reply) in enumerate(zip_longest(step.bot, replies)):
            if not (wanted and reply and _fits(wanted, reply)):
                expected = _describe_expected(wanted) if wanted else "no more replies"
                got = _seen_as(wanted, reply) if reply else "no reply"
                yield Difference(("bot", index), f"reply {index + 1}", expected, got)
    for index, wanted in enumerate(step.bot_includes):
        if not any(_fits(wanted, reply) for reply in replies):
            got = ", ".join(_seen_as(wanted, reply) for reply in replies) or "no reply"
            yield Difference(("bot_includes", index), "some reply", _describe_expected(wanted), got)
    for index, unwanted in enumerate(step.bot_excludes):
        for reply in replies:
            if _fits(unwanted, reply):
                expected, got = f"not {_describe_expected(unwanted)}", _seen_as(unwanted, reply)
                yield Difference(("bot_excludes", index), "every reply", expected, got)


def _parts(reply: Reply) -> JsonObject:
    return {
        "text": reply.text,
        "response": reply.metadata.get("utter_action"),
        "buttons": button_titles(reply),
        "image": reply.image,
        "custom": reply.custom,
    }


def _fits(wanted: ExpectedReply, reply: Reply) -> bool:
    text, parts = _composed(reply.text), _parts(reply)
    exact = wanted.model_dump(exclude_unset=True, exclude={"text", "contains", "matches"})
    return (
        # A YAML block ends with a line break that nobody means.
        ("text" not in wanted.model_fields_set or _composed(wanted.text).strip() == text.strip())
        and _composed(wanted.contains).casefold() in text.casefold()
        and re.search(_composed(wanted.matches), text) is not None
        and all(equal(value, parts[key]) for key, value in exact.items())
    )


def _describe_expected(wanted: ExpectedReply) -> str:
    return _spell_parts(wanted.model_dump(exclude_unset=True))


def _seen_as(wanted: ExpectedReply | None, reply: Reply) -> str:
    """The parts of a reply that the expectation speaks of."""
    if wanted is None:
        return spell(describe(reply))
    parts = _parts(reply)
    asked = (key if key in parts else "text" for key in wanted.model_dump(exclude_unset=True))
    return _spell_parts({key: parts[key] for key in asked})


def _spell_parts(parts: JsonObject) -> str:
    return spell(parts["text"] if parts.keys() == {"text"} else parts)


def _notable(actions: list[str]) -> list[str]:
    return [name for name in actions if name not in (LISTEN, SESSION_START)]


def _composed(text: str | None) -> str:
    """Editors differ in whether é is one character or two, and nobody can see which."""
    return normalize("NFC", text or "")


def equal(expected: Any, got: Any) -> bool:
    """Python takes `True` for 1, which a test must not."""
    if isinstance(expected, str) and isinstance(got, str):
        return _composed(expected) == _composed(got)
    if isinstance(expected, list) and isinstance(got, list):
        return len(expected) == len(got) and all(map(equal, expected, got))
    if isinstance(expected, dict) and isinstance(got, dict):
        return expected.keys() == got.keys() and all(equal(v, got[k]) for k, v in expected.items())
    return bool(expected == got) and isinstance(expected, bool) == isinstance(got, bool)
