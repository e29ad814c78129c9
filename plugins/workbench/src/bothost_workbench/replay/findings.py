"""The turns that differ, by cause. They wait on disk, so that memory stays flat."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec.structs import asdict

from bothost.jsonio import JsonObject, dumps, loads
from bothost_workbench.masking import Mask
from bothost_workbench.replay.player import PlayedTurn


class Findings:
    def __init__(self, bot: str) -> None:
        self.bot = bot
        self.conversations = self.different_conversations = self.unreadable = self.turns = 0
        self.causes: Counter[tuple[str, str]] = Counter()
        """How many turns have each kind and cause as their first difference."""
        self._spool = sqlite3.connect("")  # a private temporary file
        self._spool.executescript("CREATE TABLE t (cause, turn); CREATE INDEX i ON t (cause)")

    def close(self) -> None:
        self._spool.close()

    @property
    def different_turns(self) -> int:
        return self.causes.total()

    def add(self, conversation_id: str, number: int, played: PlayedTurn, mask: Mask) -> None:
        first = played.differences[0]
        self.causes[first.what, first.cause] += 1
        turn = {
            "conversation": conversation_id,
            "turn": number,
            "text": mask(played.exchange.message.get("text") or ""),
            "differences": [
                {
                    **asdict(d),
                    "recorded": mask(d.recorded),
                    "now": mask(d.now),
                    "now_by": mask(d.now_by),
                }
                for d in played.differences
            ],
        }
        self._spool.execute("INSERT INTO t VALUES (?, ?)", (first.cause, dumps(turn)))

    def examples(self, cause: str, limit: int = -1) -> Iterator[JsonObject]:
        query = "SELECT turn FROM t WHERE cause = ? ORDER BY rowid LIMIT ?"
        return (loads(turn) for (turn,) in self._spool.execute(query, (cause, limit)))

    def totals(self) -> dict[str, Any]:
        names = ("conversations", "different_conversations", "unreadable", "turns")
        return {name: getattr(self, name) for name in ("bot", *names, "different_turns")}
