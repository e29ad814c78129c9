"""The example dialogues that `trigger` and `match` read."""

from collections.abc import Iterator
from typing import Any

from pydantic import field_validator

from bothost.documents import locate
from bothost.hints import did_you_mean
from bothost.parts import LenientSettings, Part, Settings
from bothost_llm.history import resolve
from bothost_llm.names import SELECTOR, USER

ANY_TEXT = "<text>"


class Step(LenientSettings):
    name: str
    result: list[str] = []
    """Alternatives."""
    thought: str | None = None

    @field_validator("result", mode="before")
    @classmethod
    def _texts(cls, given: Any) -> list[str]:
        items = given if isinstance(given, list) else [given]
        items = [item.get("text") if isinstance(item, dict) else item for item in items]
        return [str(item).strip() for item in items if item is not None]


class Example(LenientSettings):
    title: str | None = None
    actions: list[Step]

    def windows(self, longest: int) -> Iterator[list[Step]]:
        """For each step, the steps that lead to it from each of the last messages before it."""
        leading: list[Step] = []
        starts: list[int] = []
        for step in self.actions:
            if step.name == USER:
                starts.append(len(leading))
            else:
                yield from ([*leading[start:], step] for start in starts[-longest:])
            if step.name != SELECTOR:
                leading.append(step)


class ExampleSettings(Settings):
    examples: list[Example] = []


def resolve_names(policy: Part, examples: list[Example]) -> None:
    """Spell each step's action as the bot does, and warn of those that it lacks."""
    blueprint = policy.context.blueprint
    known = dict.fromkeys([USER, SELECTOR, *blueprint.actions])
    written = next(spec.settings for spec in blueprint.policies if spec.type == policy.name)
    for number, example in enumerate(examples):
        for position, step in enumerate(example.actions):
            if name := resolve(step.name, known):
                step.name = name
            else:
                where = locate(written["examples"], number, "actions", position) or policy.where
                hint = did_you_mean(step.name, known, "Add it under 'actions'.")
                policy.context.problems.warning(where, f"There is no action '{step.name}'. {hint}")
