"""The stored events of recent sessions as JSON, so that no action call reads or encodes them."""

from collections import OrderedDict
from dataclasses import dataclass, field

from msgspec import Raw

from bothost import Turn
from bothost.events import Event
from bothost.jsonio import dumps
from bothost_core_dst.tracker import state_of

MAX_BYTES = 16 * 2**20
_OVERHEAD_BYTES = 500


@dataclass
class _Session:
    identity: tuple[int, int]
    """Which log it is part of, and where in that it begins."""
    end: int
    """The position of the first event that it lacks."""
    runs: list[Raw] = field(default_factory=list)
    size: int = _OVERHEAD_BYTES


class EncodedSessions:
    def __init__(self) -> None:
        self._sessions: OrderedDict[str, _Session] = OrderedDict()
        self._size = 0

    async def events(self, turn: Turn) -> list[Raw | Event]:
        """The session's stored events, in runs that join with commas, and those of this turn."""
        start = state_of(turn).persistent.session_position
        session = self._take(turn) or _Session(_identity(turn), start)
        if session.end < turn.version:
            missed = await turn.events(session.end)
            _extend(session, missed[: turn.version - session.end])
        self._keep(turn, session)
        return [*session.runs, *turn.new_events[max(0, start - turn.version) :]]

    def follow(self, turn: Turn) -> None:
        """Add a committed turn, if its session is one that an action has been shown."""
        if session := self._take(turn):
            if session.end >= turn.version:
                _extend(session, turn.new_events[session.end - turn.version :])
            self._keep(turn, session)

    def _take(self, turn: Turn) -> _Session | None:
        """Remove what is kept for the conversation, and return it if it still holds."""
        if session := self._sessions.pop(turn.conversation_id, None):
            self._size -= session.size
            is_ahead = session.runs and session.end > turn.version
            if session.identity == _identity(turn) and not is_ahead:
                return session
        return None

    def _keep(self, turn: Turn, session: _Session) -> None:
        self._take(turn)  # drop the entry of a concurrent call
        self._sessions[turn.conversation_id] = session
        self._size += session.size
        while self._size > MAX_BYTES:
            self._size -= self._sessions.popitem(last=False)[1].size


def _identity(turn: Turn) -> tuple[int, int]:
    persistent = state_of(turn).persistent
    return persistent.log_id, persistent.session_position


def _extend(session: _Session, events: list[Event]) -> None:
    if events:
        session.runs.append(run := Raw(dumps(events)[1:-1]))
        session.end += len(events)
        session.size += len(run)
