"""Rasa's end-to-end test files, read into what each of a user's messages should lead to."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from bothost import Settings, commands
from bothost.documents import Section, Where, locate
from bothost.events import Event, is_action, is_bot, is_slot
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject
from bothost.messages import MAX_TEXT_LENGTH
from bothost.problems import Problems
from bothost_core_dst.actions.custom import Answer
from bothost_core_dst.layout.shapes import OneOrMany, items
from bothost_workbench.results import spell
from bothost_workbench.testing.expectations import equal
from bothost_workbench.testing.script import valid_pattern

KEYS = ("test_cases", "fixtures", "metadata", "stub_custom_actions", "llm_judge")


def _keyed(key: str) -> BeforeValidator:
    return BeforeValidator(lambda given: given if isinstance(given, dict) else {key: given})


def _merged(given: Any) -> Any:
    """Fixtures and metadata are lists of one-key mappings."""
    if isinstance(given, list) and all(isinstance(item, dict) for item in given):
        return {key: value for item in given for key, value in item.items()}
    return {} if given is None else given


def _named(given: Any) -> Any:
    """A slot is written as `name`, as `{name: value}` or with the keys `name` and `value`."""
    if isinstance(given, dict) and len(given) == 1 and "name" not in given:
        return dict(zip(["name", "value"], *given.items(), strict=True))
    return given if isinstance(given, dict) else {"name": given}


class _Slot(Settings):
    name: str
    value: Any = None


class _Flows(Settings):
    flow_ids: Annotated[list[str], OneOrMany]
    operator: Literal["all", "any"] = "all"


class _FlowEnd(Settings):
    flow_id: str
    flow_step_id: str | None = None


class _Reply(Settings):
    utter_name: str | None = None
    text_matches: Annotated[str, AfterValidator(valid_pattern)] | None = None
    buttons: list[dict[str, str]] | None = None


class Judgement(Settings):
    threshold: float = Field(default=0.5, ge=0, le=1)
    ground_truth: str | None = None
    utter_name: str | None = None
    utter_source: str | None = None


_Slots = Annotated[list[Annotated[_Slot, BeforeValidator(_named)]], OneOrMany]
_Table = Annotated[
    dict[str, Annotated[JsonObject, BeforeValidator(_merged)]], BeforeValidator(_merged)
]


class _Assertion(Settings):
    """The first three are plain steps, and the rest stand under `assertions`. Slots may be both."""

    bot: str | None = None
    utter: str | None = None
    action: str | None = None
    slot_was_set: _Slots = []
    slot_was_not_set: _Slots = []
    action_executed: str | None = None
    flow_started: Annotated[_Flows, _keyed("flow_ids")] | None = None
    flow_completed: Annotated[_FlowEnd, _keyed("flow_id")] | None = None
    flow_cancelled: Annotated[_FlowEnd, _keyed("flow_id")] | None = None
    pattern_clarification_contains: Annotated[_Flows, _keyed("flow_ids")] | None = None
    bot_uttered: _Reply | None = None
    bot_did_not_utter: _Reply | None = None
    generative_response_is_relevant: Judgement | None = None
    generative_response_is_grounded: Judgement | None = None


class _Step(_Assertion):
    user: Annotated[str, Field(max_length=MAX_TEXT_LENGTH)] | None = None
    metadata: str | None = None
    assertions: list[_Assertion] = []
    assertion_order_enabled: bool = False


class _Case(Settings):
    test_case: str
    steps: list[_Step]
    fixtures: Annotated[list[str], OneOrMany] = []
    metadata: str | None = None


class _Stub(Settings):
    events: list[JsonObject] = []
    responses: list[JsonObject] = []


class _Shared(Settings):
    fixtures: _Table = {}
    metadata: _Table = {}
    stub_custom_actions: dict[str, _Stub] = {}


@dataclass(frozen=True)
class Expectation:
    """An event that a turn should have, or with `is_absent`, should not."""

    what: str
    expected: str
    where: Where | None
    fits: Callable[[Event], object]
    is_absent: bool = False
    judgement: Judgement | None = None
    """A model must also approve of the reply."""


@dataclass
class UserTurn:
    text: str | None
    """`None` for what is expected of the session's start."""
    metadata: JsonObject = field(default_factory=dict)
    expectations: list[Expectation] = field(default_factory=list)
    is_ordered: bool = False


@dataclass(frozen=True)
class E2eCase:
    name: str
    where: Where | None
    slots: JsonObject
    stubs: dict[str, Answer]
    turns: list[UserTurn]


def read_cases(document: Section, conftests: list[Section], problems: Problems) -> list[E2eCase]:
    """Of the `conftests`, a later one outranks an earlier one, and the file outranks them all."""
    shared = _Shared()
    for part in [*conftests, document]:
        own = problems.parse(_Shared, part.only(_Shared.model_fields), None) or _Shared()
        for key in _Shared.model_fields:
            getattr(shared, key).update(getattr(own, key))
    return [
        _case(case, written, where, shared, problems)
        for written, where in items(document, "test_cases", problems)
        if (case := problems.parse(_Case, written, where))
    ]


def _case(
    case: _Case, written: Section, where: Where | None, shared: _Shared, problems: Problems
) -> E2eCase:
    def look_up(kind: str, name: str | None) -> JsonObject:
        known: dict[str, JsonObject] = getattr(shared, kind)
        if name and name not in known:
            hint = did_you_mean(name, known, "Add it.")
            problems.error(where, f"There is no '{name}' under '{kind}'. {hint}")
        return known.get(name or "", {})

    if not any(step.user is not None for step in case.steps):
        problems.error(where, "This test case has no messages. Add '- user: ...'.")
    has_assertions = any(step.assertions for step in case.steps)
    turns = [UserTurn(None)]
    for number, step in enumerate(case.steps):
        if step.user is not None:
            metadata = look_up("metadata", case.metadata) | look_up("metadata", step.metadata)
            turns.append(UserTurn(step.user, metadata, is_ordered=step.assertion_order_enabled))
        for index, assertion in enumerate(step.assertions if has_assertions else [step]):
            place = locate(written, "steps", number, "assertions", index)
            turns[-1].expectations += _expectations(assertion, place)
    slots = {k: v for name in case.fixtures for k, v in look_up("fixtures", name).items()}
    stubs = {
        name.rpartition("::")[2]: Answer(stub.events, stub.responses)
        for name, stub in sorted(shared.stub_custom_actions.items(), key=lambda s: "::" in s[0])
        if name.rpartition("::")[0] in ("", case.test_case)
    }
    return E2eCase(case.test_case, where, slots, stubs, turns)


def _expectations(assertion: _Assertion, where: Where | None) -> Iterator[Expectation]:
    for key in _Assertion.model_fields:
        wanted = getattr(assertion, key)
        if isinstance(wanted, _Flows) and wanted.operator == "all":
            wanted = [_Flows(flow_ids=[name]) for name in wanted.flow_ids]
        for one in wanted if isinstance(wanted, list) else [] if wanted is None else [wanted]:
            shown = one if isinstance(one, str) else one.model_dump(exclude_unset=True)
            judgement = one if isinstance(one, Judgement) else None
            fits = _matcher(key, one)
            yield Expectation(key, spell(shown), where, fits, "_not_" in key, judgement)


def _matcher(key: str, wanted: Any) -> Callable[[Event], object]:
    match wanted:
        case _Slot():
            return lambda e: is_slot(e) and e["name"] == wanted.name and _holds(wanted, e["value"])
        case _Flows() if key == "flow_started":
            return lambda e: e["event"] == "flows.started" and e["flow"] in wanted.flow_ids
        case _Flows():
            return lambda e: e["event"] == commands.EVENT and _clarified(e) & {*wanted.flow_ids}
        case _FlowEnd():
            about = {"event": key.replace("flow_", "flows."), "flow": wanted.flow_id}
            about |= {"step": wanted.flow_step_id} if wanted.flow_step_id else {}
            return lambda e: about.items() <= e.items()
        case _Reply():
            return lambda e: is_bot(e) and _is_reply(wanted, e)
        case Judgement():
            return _matcher(key, _Reply(utter_name=wanted.utter_name))
    if key == "bot":
        return lambda e: is_bot(e) and equal(wanted.strip(), (e["text"] or "").strip())
    if key == "utter":
        return _matcher(key, _Reply(utter_name=wanted))
    return lambda e: is_action(e) and e["name"] == wanted


def _holds(wanted: _Slot, value: object) -> bool:
    return equal(wanted.value, value) if "value" in wanted.model_fields_set else value is not None


def _clarified(issued: Event) -> set[str]:
    return {name for command in issued["commands"] for name in command.get("options", ())}


def _is_reply(wanted: _Reply, reply: Event) -> bool:
    buttons = (reply.get("data") or {}).get("buttons") or []
    return (
        wanted.utter_name in (None, (reply.get("metadata") or {}).get("utter_action"))
        and re.search(wanted.text_matches or "", reply.get("text") or "") is not None
        and (wanted.buttons is None or _are_buttons(wanted.buttons, buttons))
    )


def _are_buttons(wanted: list[dict[str, str]], buttons: list[JsonObject]) -> bool:
    pairs = zip(wanted, buttons, strict=False)
    return len(wanted) == len(buttons) and all(w.items() <= b.items() for w, b in pairs)
