"""What a test run found, as plain data. `--json` prints it as it is."""

import json
from typing import Self

from msgspec import Struct

from bothost.documents import Where


class Mismatch(Struct):
    what: str
    expected: str
    got: str
    where: str
    note: str = ""


class PlayedStep(Struct):
    """One step of a story or a conversation, as it was played."""

    kind: str
    text: str
    mismatches: list[Mismatch] = []


class Case(Struct):
    name: str
    where: str
    passed: bool
    seconds: float
    lines: list[PlayedStep]

    @classmethod
    def of(cls, name: str, where: Where | None, lines: list[PlayedStep], seconds: float) -> Self:
        passed = not any(line.mismatches for line in lines)
        return cls(name, place(where), passed, round(seconds, 4), lines)


class Suite(Struct):
    total: int
    passed: int
    failed: int
    cases: list[Case]

    @classmethod
    def of(cls, cases: list[Case]) -> Self:
        passed = sum(case.passed for case in cases)
        return cls(len(cases), passed, len(cases) - passed, cases)


class Score(Struct):
    precision: float
    recall: float
    f1: float
    support: int


class Classification(Struct):
    """How well one label was chosen for each example: its intent, or its response."""

    total: int
    accuracy: float
    macro_f1: float
    weighted_f1: float
    labels: dict[str, Score]
    confusion: dict[str, dict[str, int]]
    """How often each expected label got each predicted one."""
    right_by_confidence: list[int]
    wrong_by_confidence: list[int]
    """Counts in equal ranges from 0 to 1."""


class Extraction(Score):
    labels: dict[str, Score]


class Mistake(Mismatch, kw_only=True):
    text: str
    intent: str
    """The example's own."""
    confidence: float | None = None


class Evaluation(Struct):
    passed: bool
    min_score: float
    examples: int
    fallbacks: int
    """How many examples the live bot would have answered as `nlu_fallback`."""
    intents: Classification
    responses: Classification | None
    entities: Extraction | None
    mistakes: list[Mistake]

    @property
    def scores(self) -> dict[str, float]:
        """Those that must reach `min_score`."""
        scores = {"intent accuracy": self.intents.accuracy}
        if self.responses:
            scores["response accuracy"] = self.responses.accuracy
        if self.entities:
            scores["entity F1"] = self.entities.f1
        return scores


class Results(Struct):
    bot: str
    passed: bool = False
    stories: Suite | None = None
    conversations: Suite | None = None
    e2e: Suite | None = None
    nlu: Evaluation | None = None
    cross_validation: Evaluation | None = None

    @property
    def suites(self) -> dict[str, Suite]:
        named = {
            "Stories": self.stories,
            "Conversations": self.conversations,
            "End to end": self.e2e,
        }
        return {title: suite for title, suite in named.items() if suite}

    @property
    def evaluations(self) -> dict[str, Evaluation]:
        named = {"NLU": self.nlu, "Cross-validation": self.cross_validation}
        return {title: evaluation for title, evaluation in named.items() if evaluation}


def place(where: Where | None) -> str:
    return str(where or "")


def spell(value: object) -> str:
    """A value as one would write it in a test file, so that `5` and `"5"` differ."""
    return json.dumps(value, ensure_ascii=False, default=str)
