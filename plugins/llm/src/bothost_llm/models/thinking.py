"""Separate a model's thinking from its answer, where the server sends both as one text."""

import re
from collections.abc import Callable

_START, _END = "<think>", "</think>"
_JSON_STARTS = ("{", "```")
_THINKERS = re.compile(
    r"(?<![a-z0-9])r1(?![0-9])|qwq|think|reason|qwen3\.\d|minimax-m|glm-(4\.7|5)", re.IGNORECASE
)
_FIRST_THOUGHTS = (
    *("Okay, ", "Alright, ", "Hmm", "First, ", "The user ", "We need ", "We are ", "Let me think"),
    "Thinking Process",
    *("嗯，", "好的，用户", "好的，我现在", "首先，", "用户"),
)


class Habit:
    """Whether a model's chat template writes `<think>` itself, so that only its end is seen."""

    def __init__(self, model: str) -> None:
        self.is_opened_by_template: bool | None = None
        self.guess_from(model)

    def guess_from(self, name: str) -> None:
        if self.is_opened_by_template is None and _THINKERS.search(name):
            self.is_opened_by_template = True

    @property
    def openings(self) -> tuple[str, ...]:
        """How a text that may be thinking begins. A wrong guess only keeps one from streaming."""
        if self.is_opened_by_template is None:
            return _START, *_FIRST_THOUGHTS
        return ("",) if self.is_opened_by_template else (_START,)


class Splitter:
    """Passes on an answer's pieces, and holds back what may be thinking."""

    def __init__(self, habit: Habit, on_delta: Callable[[str], None] | None) -> None:
        self.thought: str | None = None
        self._habit, self._on_delta = habit, on_delta
        self._openings = habit.openings
        self._pieces: list[str] = []
        self._head = self._tail = ""
        self._is_held = True

    def expect_model(self, name: str) -> None:
        """A server with one model takes any name for it, and answers with the real one."""
        if not self._pieces and self._openings == self._habit.openings:
            self._habit.guess_from(name)
            self._openings = self._habit.openings

    def expect_no_thinking(self) -> None:
        """The server sends it apart."""
        self._openings = (_START,)

    def add(self, piece: str) -> None:
        if not (piece := piece if self._pieces else piece.lstrip()):
            return
        self._pieces.append(piece)
        self._head = (self._head + piece)[:20]
        recent, self._tail = self._tail + piece, (self._tail + piece)[-len(_END) :]
        if self.thought is None and _END in recent and self._end_thinking():
            return
        if self._is_held and not self._may_be_thinking:
            self._is_held, piece = False, "".join(self._pieces)
        if self._on_delta and not self._is_held:
            self._on_delta(piece)

    def finish(self, is_truncated: bool) -> str:
        """Return the answer."""
        text = "".join(self._pieces)
        if self.thought is not None:
            pass
        elif text.startswith(_START) or (is_truncated and self._is_held):
            self.thought, text = text.removeprefix(_START).strip(), ""
        # A schema keeps a model from thinking, and a limit can come before the tag.
        elif text and not (is_truncated or text.startswith(_JSON_STARTS)):
            self._habit.is_opened_by_template = False
        if self._on_delta and self._is_held and text:
            self._on_delta(text)
        return text

    @property
    def _may_be_thinking(self) -> bool:
        if self._head.startswith(_JSON_STARTS):
            return False
        return any(self._head[: len(start)] == start[: len(self._head)] for start in self._openings)

    def _end_thinking(self) -> bool:
        before, _, rest = "".join(self._pieces).partition(_END)
        if before.startswith(_JSON_STARTS) or _START in before[1:]:  # the answer quotes the tag
            return False
        self._habit.is_opened_by_template = not before.startswith(_START)
        if not self._is_held:  # too late: the whole answer follows as the reply
            self._on_delta = None
        self.thought = before.removeprefix(_START).strip()
        self._pieces, self._head, self._openings = [], "", ()
        self.add(rest)
        return True
