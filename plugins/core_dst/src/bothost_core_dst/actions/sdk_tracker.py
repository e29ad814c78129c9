"""The SDK's tracker for an action in this process. Import it only where the SDK is installed."""

from functools import cached_property
from typing import Any

from msgspec import Raw
from rasa_sdk import Tracker

from bothost.events import Event
from bothost.jsonio import dumps, loads


class SessionTracker(Tracker):  # type: ignore[misc]
    """Decodes the events of earlier turns only if the action looks at them."""

    def __init__(self, this_turn: Tracker, earlier: list[Raw]) -> None:
        self.__dict__.update(this_turn.__dict__)
        del self.events
        self._this_turn = this_turn
        self._earlier = earlier

    @cached_property
    def events(self) -> list[Event]:
        earlier: list[Event] = loads(dumps(self._earlier))
        return [*earlier, *self._this_turn.events]

    # Every form validator calls these, and they reach no further back than the last message.

    def slots_to_validate(self) -> Any:
        return Tracker.slots_to_validate(self._sufficient())

    def add_slots(self, slots: list[Event]) -> None:
        self._this_turn.slots = self.slots
        Tracker.add_slots(self._sufficient(), slots)

    def get_latest_input_channel(self) -> Any:
        return Tracker.get_latest_input_channel(self._sufficient())

    def _sufficient(self) -> Tracker:
        has_message = any(event["event"] == "user" for event in self._this_turn.events)
        return self._this_turn if has_message and "events" not in self.__dict__ else self
