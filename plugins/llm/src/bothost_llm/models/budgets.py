"""Count a model's tokens, and refuse to go past its budgets."""

import asyncio
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from bothost import View
from bothost.services.chat import USAGE, ChatAnswer, ChatFailed

ENDING_CHARACTERS = 20
"""Enough to tell which reply, if any, holds a truncated answer."""


class Budgets:
    def __init__(self, model: str, conversation: int | None, day: int | None, folder: Path) -> None:
        self._model, self._conversation, self._day = model, conversation, day
        self._file = folder / "tokens.db"

    async def check(self, turn: View | None) -> None:
        spent = totals_of(turn).get(self._model, 0) if turn else 0
        if self._conversation and spent >= self._conversation:
            raise ChatFailed(f"The model '{self._model}' has used up its 'conversation_tokens'.")
        if self._day and await asyncio.to_thread(self._add_today, 0) >= self._day:
            raise ChatFailed(f"The model '{self._model}' has used up its 'daily_tokens'.")

    async def charge(self, turn: View | None, answer: ChatAnswer) -> None:
        tokens = answer.input_tokens + answer.output_tokens
        if turn:
            totals = totals_of(turn)
            usage = {
                "event": USAGE,
                "model": self._model,
                "input_tokens": answer.input_tokens,
                "output_tokens": answer.output_tokens,
                "totals": {**totals, self._model: totals.get(self._model, 0) + tokens},
                "lasting": True,
            }
            if answer.is_truncated:
                usage["cut_after"] = answer.text.rstrip()[-ENDING_CHARACTERS:]
            turn.remarks.append(usage)
        if self._day:
            await asyncio.to_thread(self._add_today, tokens)

    def _add_today(self, tokens: int) -> int:
        """The count is in a file, so that it holds across restarts and workers."""
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._file, timeout=30)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(
                "CREATE TABLE IF NOT EXISTS spent (day, model, tokens, PRIMARY KEY (day, model))"
            )
            rows = database.execute(
                "INSERT INTO spent VALUES (?, ?, ?) ON CONFLICT (day, model) "
                "DO UPDATE SET tokens = tokens + excluded.tokens RETURNING tokens",
                (datetime.now(UTC).date().isoformat(), self._model, tokens),
            )
            return int(rows.fetchall()[0][0])


def totals_of(turn: View) -> dict[str, int]:
    """The tokens that a conversation has used, by model."""
    this_turn = (event for event in reversed(turn.remarks) if event["event"] == USAGE)
    latest = next(this_turn, None) or turn.state.notes.get(USAGE, {})
    return dict(latest.get("totals", {}))
