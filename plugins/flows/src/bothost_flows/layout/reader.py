"""Read one flow as it is written, with its nested steps laid flat."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Annotated, Any

from pydantic import Field, StrictBool

from bothost.documents import Section, Where, as_written, locate
from bothost.parts import LenientSettings, Settings
from bothost.problems import Problems
from bothost.project import Project
from bothost.questions import Check
from bothost_core_dst.layout.responses import read_response
from bothost_core_dst.layout.shapes import (
    Entry,
    Names,
    OneOrMany,
    as_list,
    keep_slot_text,
    merged,
    plain,
    warn_of_unknown_keys,
)
from bothost_flows.definitions import Branch, Digressions, Flow, Rejection, Step
from bothost_flows.names import END, PATTERNS

_KINDS = ("action", "collect", "set_slots", "noop", "call", "link", "say", "handoff", "if")
_UNSUPPORTED = {"exit_if": "Sub-agents", "mcp_server": "Calls of MCP tools"}


class _DigressionKeys(LenientSettings):
    block_digressions: StrictBool | Names = False
    ask_confirm_digressions: StrictBool | Names = False

    def digressions(self) -> Digressions | None:
        rules = self.block_digressions, self.ask_confirm_digressions
        return Digressions(*rules) if any(rules) else None


class _Intent(Settings):
    name: str
    confidence_threshold: float = Field(default=0, ge=0, le=1)


class _Trigger(Settings):
    intent: str | _Intent


class _Translation(LenientSettings):
    name: str


class _FlowKeys(_DigressionKeys):
    name: str = ""
    description: str = ""
    steps: list[Any] = Field(min_length=1)
    guard: StrictBool | str = Field(True, alias="if")
    examples: Names = []
    nlu_trigger: Annotated[list[_Trigger], OneOrMany] = []
    persisted_slots: Names = []
    always_include_in_prompt: bool = False
    run_pattern_completed: bool | None = None
    translation: dict[str, _Translation] = {}


class _ActionKeys(LenientSettings):
    repeatable: StrictBool | None = None


class _CollectKeys(_DigressionKeys):
    description: str | None = None
    utter: str | None = None
    ask: Any = None
    rejections: list[Any] = []
    ask_before_filling: bool = False
    reset_after_flow_ends: bool = True
    force_slot_filling: bool = False
    secret: bool = False
    silence_timeout: Any = None
    dtmf: Any = None


@dataclass
class Written:
    """A flow, and where its parts stand."""

    flow: Flow
    where: Where | None
    body: Section
    steps: dict[str, Section] = field(default_factory=dict)
    places: dict[str, Where | None] = field(default_factory=dict)
    conditions: list[tuple[str, Where | None]] = field(default_factory=list)
    jumps: list[tuple[str, Where | None]] = field(default_factory=list)
    responses: list[tuple[str, Where | None]] = field(default_factory=list)
    """Those that rejections name, and those that are given in place."""

    @property
    def is_in_bot_file(self) -> bool:
        return self.where is not None and self.where.file.lower().startswith("bot.")


def read_flow(project: Project, entry: Entry) -> Written | None:
    problems, name = project.problems, entry.name
    body = entry.body.without() if isinstance(entry.body, Section) else entry.body
    keys = problems.parse(_FlowKeys, body, entry.where)
    if keys is None:
        return None
    warn_of_unknown_keys(entry.body, [*_FlowKeys.model_fields, "if"], problems)
    if not re.fullmatch(r"\w[\w-]*", name):
        problems.error(entry.where, f"The id '{name}' should have only letters, digits, _ and -.")
    if not (keys.description or name in PATTERNS or keys.guard is False):
        problems.error(entry.where, f"The flow '{name}' needs a 'description' of what it does.")
    intents = [_Intent(name=i) if isinstance(i := t.intent, str) else i for t in keys.nlu_trigger]
    flow = Flow(
        id=name,
        name=keys.name or name.replace("_", " "),
        description=keys.description.strip(),
        steps={},
        guard=keys.guard,
        examples=[e for given in keys.examples for e in _examples(given)],
        triggers={intent.name: intent.confidence_threshold for intent in intents},
        persisted_slots=list(keys.persisted_slots),
        always_include_in_prompt=keys.always_include_in_prompt,
        translated_names={code: given.name for code, given in keys.translation.items()},
        digressions=keys.digressions(),
    )
    written = Written(flow, entry.where, entry.body)
    if isinstance(flow.guard, str):
        written.conditions.append((flow.guard, locate(entry.body, "if")))
    StepReader(project, written).read(entry.body["steps"], entry.where)
    # "Anything else?" would be an odd end to a greeting.
    is_task = not written.is_in_bot_file or any(flow.of_kind("collect", "call"))
    wanted = keys.run_pattern_completed
    flow.run_pattern_completed = is_task if wanted is None else wanted
    return written if flow.steps else None


def _examples(text: str) -> list[str]:
    """One, or a block of them as in NLU data."""
    return [line.strip().removeprefix("- ") for line in text.splitlines() if line.strip()]


class StepReader:
    def __init__(self, project: Project, written: Written) -> None:
        self._project = project
        self._problems: Problems = project.problems
        self._written = written
        self._flow = written.flow
        self._uses: Counter[str] = Counter()

    def read(self, listed: list[Any], where: Where | None, then: str = END) -> str:
        """Read a list of steps that runs on into `then`. Return the id of its first."""
        steps = [self._step(item, locate(listed, n) or where) for n, item in enumerate(listed)]
        ids = [*(step.id for step in steps if step), then]
        for name, following in pairwise(ids):
            self._flow.steps[name].next = self._next(name, following)
        return ids[0]

    def _step(self, item: Any, where: Where | None) -> Step | None:
        kinds = [kind for kind in _KINDS if kind in item] if isinstance(item, dict) else []
        if len(kinds) != 1:
            self._problems.error(where, f"A step should have exactly one of: {', '.join(_KINDS)}.")
            return None
        kind, known = kinds[0], ["id", "next", "description", "metadata", kinds[0]]
        for key in _UNSUPPORTED.keys() & item.keys():
            message = f"{_UNSUPPORTED[key]} are not supported. Use a flow or an action instead."
            self._problems.error(locate(item, key), message)
            return None
        step = Step("", "noop")
        if kind in ("action", "collect", "call", "link"):
            step.kind, step.target = kind, as_written(item, kind)  # type: ignore[assignment]
            if not isinstance(step.target, str):
                self._problems.error(where, f"'{kind}' should be followed by one name.")
                return None
        if kind == "collect":
            self._collect(step, item, where)
            known += [*_CollectKeys.model_fields, *Check.model_fields]
        elif kind == "action":
            keys = self._problems.parse(_ActionKeys, item.without(), where)
            step.repeatable = keys.repeatable if keys else None
            known += _ActionKeys.model_fields
        elif kind == "set_slots":
            step.kind, step.values = "set_slots", self._values(item, where)
        elif kind in ("say", "handoff"):
            step.kind, step.target = "action", self._said(item, kind)
        elif kind == "if":
            known += ["then", "else"]
        warn_of_unknown_keys(item, known, self._problems)
        # Made from what the step does, and not from its place, an id survives most edits.
        label = f"collect_{step.target}" if kind == "collect" else step.target or kind
        step.id = str(as_written(item, "id") or self._numbered(f"{label}#"))
        if step.id in self._flow.steps or step.id == END:
            self._problems.error(locate(item, "id"), f"The id '{step.id}' is taken. Rename it.")
            return None
        self._flow.steps[step.id] = step
        self._written.steps[step.id], self._written.places[step.id] = item, where
        return step

    def _numbered(self, name: str) -> str:
        self._uses[name] += 1
        return f"{name}{self._uses[name]}"

    def _collect(self, step: Step, item: Section, where: Where | None) -> None:
        keys = self._problems.parse(_CollectKeys, item.without(), where) or _CollectKeys()
        step.description = (keys.description or "").strip()
        step.ask_before_filling = keys.ask_before_filling
        step.force_slot_filling = keys.force_slot_filling
        step.digressions = keys.digressions()
        step.rejections = self.rejections(item)
        step.question = keys.utter or ""
        if keys.ask is not None:
            name = f"utter_ask_{self._flow.id}_{step.target}"
            step.question = self._response(item, "ask", self._numbered(f"{name}_"))
        if not keys.reset_after_flow_ends:
            self._flow.persisted_slots.append(step.target)
        for key in ("silence_timeout", "dtmf"):
            if key in item:
                self._problems.warning(locate(item, key), f"Voice is not supported, nor '{key}'.")
        given = item.only(Check.model_fields)
        if isinstance(given.get("choices"), str):
            step.choices_slot = given.pop("choices")
        if given and (check := self._problems.parse(Check, given, where)):
            step.check = plain(check.model_dump(exclude_defaults=True))
        is_choice = "choices" in step.check or step.check.get("type") == "boolean"
        step.has_buttons = is_choice or step.choices_slot is not None

    def rejections(self, parent: dict[str, Any]) -> list[Rejection]:
        found, listed = [], as_list(parent.get("rejections"))
        for number, item in enumerate(listed):
            where = locate(listed, number) or locate(parent, "rejections")
            if not isinstance(item, dict) or {*item} not in ({"if", "utter"}, {"if", "say"}):
                self._problems.error(where, "A rejection should have 'if', and 'utter' or 'say'.")
                continue
            response = self._said(item, "say") if "say" in item else str(item["utter"])
            self._written.responses.append((response, locate(item, "utter") or where))
            found.append(Rejection(self._condition(item), response))
        return found

    def _values(self, item: Section, where: Where | None) -> dict[str, Any]:
        listed = as_list(item["set_slots"])
        if not all(isinstance(values, dict) for values in listed):
            self._problems.error(where, "'set_slots' should list 'slot: value' lines.")
            return {}
        values = merged(*listed)
        self._problems.warn_of_variables(values, where)
        for slot in values:
            keep_slot_text(values, slot, self._project.blueprint.domain.slots.get(slot))
        return dict(plain(values))

    def _said(self, item: dict[str, Any], kind: str) -> str:
        if item[kind] is True and kind == "handoff":
            return "utter_handing_over"
        name = self._response(item, kind, self._numbered(f"utter_{self._flow.id}_"))
        for variation in self._project.blueprint.domain.responses[name]:
            variation |= {"handoff": True} if kind == "handoff" else {}
        return name

    def _response(self, item: dict[str, Any], key: str, name: str) -> str:
        domain, where = self._project.blueprint.domain, locate(item, key)
        while name in domain.responses:
            name += "_"
        entry = Entry(name, as_written(item, key), where)
        domain.responses[name] = read_response(entry, domain.slots, self._problems)
        self._written.responses.append((name, where))
        return name

    def _condition(self, item: dict[str, Any]) -> str:
        text = str(item["if"])
        self._written.conditions.append((text, locate(item, "if")))
        return text

    def _next(self, name: str, following: str) -> list[Branch]:
        item = self._written.steps[name]
        if self._flow.steps[name].kind == "link":
            if item.get("next") not in (None, END):
                message = "A 'link' ends its flow, so it has no 'next'. Use 'call' to come back."
                self._problems.error(locate(item, "next"), message)
            return [Branch(END)]
        if "if" in item:
            after = self._target(item, "next", following)
            return self._branches([item, item.only(["else"])], after, locate(item, "if"))
        given = item.get("next")
        if isinstance(given, list) and given and _is_branch(given[0]):
            return self._branches(given, following, locate(item, "next"))
        return [Branch(self._target(item, "next", following))]

    def _branches(self, listed: list[Any], following: str, where: Where | None) -> list[Branch]:
        found = []
        for number, item in enumerate(listed):
            place = locate(listed, number) or where
            if isinstance(item, dict) and "if" in item and item.get("then") is not None:
                found.append(Branch(self._target(item, "then", following), self._condition(item)))
                if "else" in item and listed[-1] is item:
                    following = self._target(item, "else", following)
            elif isinstance(item, dict) and item.keys() <= {"else"} and listed[-1] is item:
                following = self._target(item, "else", following)
            else:
                message = "A branch should have 'if' and 'then', or be the last and have 'else'."
                self._problems.error(place, message)
        return [*found, Branch(following)]

    def _target(self, item: dict[str, Any], key: str, following: str) -> str:
        given, where = as_written(item, key), locate(item, key)
        if isinstance(given, list | dict):
            return self.read(as_list(given), where, following)
        if given is None:
            return following
        self._written.jumps.append((str(given), where))
        return str(given)


def _is_branch(item: Any) -> bool:
    return isinstance(item, dict) and bool(item.keys() & {"if", "else"})
