"""The routes for the overview: a period's figures, and the conversations behind each."""

import asyncio
import math
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from typing import Annotated

from msgspec import Meta, Struct

from bothost import Bot
from bothost.jsonio import JsonObject
from bothost_console.figures.counting import LATENCY_BOUNDS
from bothost_console.figures.flows import SEPARATOR
from bothost_console.figures.follower import Follower
from bothost_console.figures.index import Index
from bothost_console.transcript import text_of
from bothost_console.turns import is_visitors

PAGE = 30
QUESTIONS = 10
PREVIEW_CHARACTERS = 200
_LONGEST_TURN = 100
_DAILY = (
    *("conversations", "bot", "person", "missed", "messages"),
    *("fallback", "unanswered", "error", "tokens", "seconds"),
)
_LABELLED = ("rating", "model", "latency", "started", "completed", "asked", "left")


class Period(Struct):
    days: Annotated[int, Meta(ge=1, le=366)] = 30
    last: date | None = None
    """By default, today."""


class Selection(Period):
    name: str = "conversations"
    label: str = ""
    before: float = math.inf
    before_number: int = 0
    """These two are those of the last row of the previous page."""


class Overview:
    def __init__(self, bot: Bot, index: Index, follower: Follower) -> None:
        self._bot, self._index, self._follower = bot, index, follower

    async def figures(self, period: Period, operator: str) -> JsonObject:
        is_complete = await self._follower.refresh()
        days = [day.isoformat() for day in self._days(period)]
        daily, labelled = {}, {}
        for name in _DAILY:
            query = "SELECT day, amount FROM totals WHERE name = ? AND day BETWEEN ? AND ?"
            amounts = dict(await self._index.read(query, name, days[0], days[-1]))
            daily[name] = [amounts.get(day, 0) for day in days]
        for name in _LABELLED:
            labelled[name] = await self._largest(name, days)
        questions = await self._largest("question", days, QUESTIONS)
        return {
            "is_complete": is_complete,
            "timezone": str(self._index.zone),
            "days": days,
            "daily": daily,
            "ratings": labelled["rating"],
            "models": labelled["model"],
            "latency": [
                {"under": bound, "turns": labelled["latency"].get(str(n), 0)}
                for n, bound in enumerate([*LATENCY_BOUNDS, None])
            ],
            "flows": self._flows(labelled),
            "questions": await asyncio.gather(
                *(self._question(period, *each) for each in questions.items())
            ),
        }

    async def conversations(self, selection: Selection, operator: str) -> JsonObject:
        is_complete = await self._follower.refresh()
        rows = await self._select(selection, PAGE)
        return {"is_complete": is_complete, "conversations": rows, "has_more": len(rows) == PAGE}

    def _days(self, period: Period) -> list[date]:
        today = datetime.now(self._index.zone).date()
        last = min(max(period.last or today, date(2000, 1, 1)), today)
        return [last - timedelta(n) for n in reversed(range(period.days))]

    async def _largest(self, name: str, days: list[str], limit: int = -1) -> dict[str, int]:
        query = """SELECT label, sum(amount) FROM totals WHERE name = ? AND day BETWEEN ? AND ?
            GROUP BY label ORDER BY 2 DESC, label LIMIT ?"""
        return dict(await self._index.read(query, name, days[0], days[-1], limit))

    def _flows(self, labelled: dict[str, dict[str, int]]) -> list[JsonObject]:
        """A question that more people reached comes earlier."""
        order = {slot: n for n, slot in enumerate(self._bot.model.context.domain.slots)}
        questions: dict[str, list[JsonObject]] = defaultdict(list)
        for label in labelled["asked"] | labelled["left"]:
            flow, _, slot = label.partition(SEPARATOR)
            counts = {name: labelled[name].get(label, 0) for name in ("asked", "left")}
            questions[flow].append({"slot": slot, "label": label, **counts})
        return [
            {
                "name": flow,
                "started": started,
                "completed": labelled["completed"].get(flow, 0),
                "questions": sorted(
                    questions[flow], key=lambda q: (-q["asked"], q["left"], order.get(q["slot"], 0))
                ),
            }
            for flow, started in labelled["started"].items()
        ]

    async def _question(self, period: Period, label: str, times: int) -> JsonObject:
        latest = await self._select(Selection(period.days, period.last, "question", label), 1)
        return {"label": label, "times": times, "text": latest[0]["preview"] if latest else ""}

    async def _select(self, selection: Selection, limit: int) -> list[JsonObject]:
        days = self._days(selection)
        first, end = (
            datetime.combine(day, time(), self._index.zone).timestamp()
            for day in (days[0], days[-1] + timedelta(1))
        )
        query = """SELECT number, id, channel, started, amount, position
            FROM counts JOIN conversations ON number = conversation
            WHERE name = ? AND label = ? AND started >= ? AND (started, conversation) < (?, ?)
            AND amount > 0 ORDER BY started DESC, conversation DESC LIMIT ?"""
        before = min((end, 0), (selection.before, selection.before_number))
        found = await self._index.read(
            query, selection.name, selection.label, first, *before, limit
        )
        fields = ("number", "id", "channel", "started", "amount", "position")
        rows = [dict(zip(fields, row, strict=True)) for row in found]
        previews = await asyncio.gather(*(self._preview(r["id"], r["position"]) for r in rows))
        return [{**row, "preview": text} for row, text in zip(rows, previews, strict=True)]

    async def _preview(self, conversation_id: str, position: int) -> str:
        """The visitor's message that led to the event. It is read from the store each time."""
        start = max(0, position - _LONGEST_TURN)
        log = await self._bot.store.events(conversation_id, start)
        said = [event for event in log[: position - start + 1] if is_visitors(event)]
        text = text_of(said[-1]) if said else ""
        if text and self._bot.model.context.secret_slots:
            async with self._bot.conversation(conversation_id) as turn:
                text = turn.secrets.hide(text) if turn.version else ""
        return text[:PREVIEW_CHARACTERS]
