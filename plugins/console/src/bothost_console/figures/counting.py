"""Count what happened in a conversation. Nothing is carried from one visit to the next."""

import hashlib
from bisect import bisect_right
from dataclasses import dataclass, field

from bothost import handoff
from bothost.events import RATING, Event
from bothost.language import words_of
from bothost.parts import Context
from bothost.services.chat import USAGE
from bothost_console.figures.flows import FlowProgress
from bothost_console.turns import SECONDS, flags_of, is_visitors, split_turns

SILENCE_SECONDS = 3600
LONGEST_VISIT_SECONDS = 24 * 3600
LATENCY_BOUNDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_LAST_DATE = 1e11
_ENDS_PAUSE = ("resume", "restart", "session_started")


@dataclass
class Visit:
    """A stretch of a conversation. The overview calls each a conversation."""

    position: int
    started: float
    counts: dict[tuple[str, str], list[float]] = field(default_factory=dict)
    """By name and label: the amount, and the position of the first event that added to it."""

    def add(self, name: str, label: str, position: int, amount: float = 1) -> None:
        self.counts.setdefault((name, label), [0, position])[0] += float(amount)


def count(log: list[Event], start: int, context: Context) -> list[Visit]:
    """`log` begins at the position `start`, which is 0 or that of a visit."""
    counters: list[_Counter] = []
    for position, turn in split_turns(log, start):
        if turn[0]["event"] == "user":
            time = min(max(turn[0].get("timestamp") or 0.0, 0.0), _LAST_DATE)
            if not counters or counters[-1].is_over(time):
                counters.append(_Counter(Visit(position, time), context))
            counters[-1].see(position, turn)
    return [counter.finish() for counter in counters]


class _Counter:
    def __init__(self, visit: Visit, context: Context) -> None:
        self._visit, self._context = visit, context
        self._flows = FlowProgress(visit.add, context.domain.forms)
        self._last_spoken = visit.started
        self._is_paused = False
        self._handed_over_at: int | None = None

    def is_over(self, now: float) -> bool:
        is_silent = now - self._last_spoken > SILENCE_SECONDS and not self._is_paused
        return is_silent or now - self._visit.started > LONGEST_VISIT_SECONDS

    def see(self, start: int, turn: list[Event]) -> None:
        add = self._visit.add
        if is_visitors(turn[0]):
            add("messages", "", start)
            for flag in (flags := flags_of(turn, self._context)):
                add(flag, "", start)
            if "unanswered" in flags and (words := words_of(turn[0].get("text") or "")):
                add("question", hashlib.sha256(" ".join(words).encode()).hexdigest()[:16], start)
        for position, event in enumerate(turn, start):
            self._flows.see(position, event)
            self._see_event(position, event)

    def _see_event(self, position: int, event: Event) -> None:
        add, kind = self._visit.add, event["event"]
        if kind in ("user", "bot"):
            self._last_spoken = event.get("timestamp") or self._last_spoken
        elif kind == "pause":
            self._is_paused, self._handed_over_at = True, self._handed_over_at or position
        elif kind in _ENDS_PAUSE:
            self._is_paused = False
        elif kind == handoff.EVENT and event["status"] != "ended":
            self._handed_over_at = self._handed_over_at or position
        elif kind == handoff.EVENT and event.get("reason") == "nobody_came":
            add("missed", "", position)
        elif kind == RATING:
            for value, amount in ((event["value"], 1), (event["previous"], -1)):
                if value:
                    add("rating", str(value), int(event["position"]), amount)
        elif kind == USAGE:
            tokens = event["input_tokens"] + event["output_tokens"]
            add("tokens", "", position, tokens)
            add("model", str(event["model"]), position, tokens)
        elif kind == "action" and SECONDS in (about := event.get("metadata") or {}):
            add("latency", str(bisect_right(LATENCY_BOUNDS, about[SECONDS])), position)
            add("seconds", "", position, about[SECONDS])

    def finish(self) -> Visit:
        visit = self._visit
        self._flows.leave_all()
        if ("messages", "") in visit.counts:
            visit.add("conversations", "", visit.position)
            handler = "person" if self._handed_over_at else "bot"
            visit.add(handler, "", self._handed_over_at or visit.position)
        return visit
