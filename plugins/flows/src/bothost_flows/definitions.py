"""Flows as plain data. The layout writes them into the settings of the policy."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from msgspec import Struct, convert

from bothost.jsonio import JsonObject
from bothost.parts import Blueprint
from bothost_flows.names import END, PATTERNS, POLICY

Kind = Literal["action", "collect", "set_slots", "noop", "call", "link"]

_HARMLESS_TYPES = (
    "response",
    "flow_default",
    "flow_free_reply",
    "knowledge_answer",
    "knowledge_search",
)
_LOOKUP = re.compile(
    r"(?!.*_and_|.*check_(in|out)(_|$))(action_)?"
    r"(analy[sz]e|ask|calculate|check|fetch|find|get|list|listen|look_?up|search|show"
    r"|validate|verify)(_|$)"
)


class Branch(Struct, omit_defaults=True):
    target: str
    """A step's id, or `END`."""
    condition: str | None = None


class Rejection(Struct):
    condition: str
    response: str


class Validation(Struct, omit_defaults=True):
    """A slot's own."""

    rejections: list[Rejection] = []
    refill: str | None = None


class Digressions(Struct, omit_defaults=True):
    """Which flows may not simply interrupt: all of them, or those listed."""

    blocked: bool | list[str] = False
    confirmed: bool | list[str] = False


class Step(Struct, omit_defaults=True):
    id: str
    kind: Kind
    target: str = ""
    """The action, the slot or the flow."""
    next: list[Branch] = []
    """The last has no condition."""
    repeatable: bool | None = None
    """Of an action, if its author has said."""
    values: dict[str, Any] = {}
    """Of `set_slots`. The rest is of `collect`."""
    question: str = ""
    description: str = ""
    check: JsonObject = {}
    choices_slot: str | None = None
    has_buttons: bool = False
    """Its choices are offered as buttons, unless the question has its own."""
    rejections: list[Rejection] = []
    ask_before_filling: bool = False
    force_slot_filling: bool = False
    digressions: Digressions | None = None

    @property
    def title_slot(self) -> str | None:
        """Holds what the user calls the choice, whose value may be an id."""
        return self.choices_slot and f"{self.target}_title"


class Flow(Struct, omit_defaults=True):
    id: str
    name: str
    description: str
    steps: dict[str, Step]
    """It begins with the first."""
    guard: str | bool = True
    examples: list[str] = []
    triggers: dict[str, float] = {}
    persisted_slots: list[str] = []
    always_include_in_prompt: bool = False
    run_pattern_completed: bool = True
    translated_names: dict[str, str] = {}
    digressions: Digressions | None = None

    @property
    def is_pattern(self) -> bool:
        return self.id in PATTERNS

    @property
    def first(self) -> Step:
        return next(iter(self.steps.values()))

    def of_kind(self, *kinds: Kind) -> Iterator[Step]:
        return (step for step in self.steps.values() if step.kind in kinds)

    def reachable(self, start: str, avoiding: str = "") -> set[str]:
        """The steps to which one leads, with itself, and `END` if the flow can then end."""
        found, pending = {avoiding}, [start]
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                step = self.steps.get(name)
                pending += [branch.target for branch in step.next] if step else [END]
        return found - {avoiding}


def family(flows: Mapping[str, Flow], root: str, *kinds: Kind) -> list[Flow]:
    """A flow, and all that it reaches through steps of these kinds."""
    found = [root]
    for name in found:
        targets = (step.target for step in flows[name].of_kind(*kinds))
        found += dict.fromkeys(t for t in targets if t in flows and t not in found)
    return [flows[name] for name in found]


def is_final(step: Step, blueprint: Blueprint) -> bool:
    """Whether it may change something outside the conversation, and so must not run again."""
    if step.kind != "action" or step.repeatable is not None:
        return step.repeatable is False
    name, spec = step.target, blueprint.actions.get(step.target)
    is_built_in = spec is not None and spec.type in _HARMLESS_TYPES
    return not (is_built_in or name in blueprint.domain.forms or _LOOKUP.match(name))


def flows_of(blueprint: Blueprint) -> dict[str, Flow]:
    """A bot's flows and patterns, for a tool that has not built it."""
    found = (spec.settings["flows"] for spec in blueprint.policies if spec.type == POLICY)
    return convert(next(found, {}), dict[str, Flow])
