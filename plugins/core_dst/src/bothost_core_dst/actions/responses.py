"""Actions that only speak."""

from bothost import Action, Turn, events
from bothost.events import Event
from bothost_core_dst.responses import utter


class Respond(Action):
    """Sends the response that has the action's name."""

    async def run(self, turn: Turn) -> list[Event]:
        return utter(turn, self.name)


class Retrieve(Action):
    """`utter_faq` sends the `utter_faq/...` response that was selected for the last message."""

    async def run(self, turn: Turn) -> list[Event]:
        selections = turn.state.latest_message.get("response_selector") or {}
        selected = selections.get(self.name.removeprefix("utter_")) or selections.get("default")
        return utter(turn, selected["response"]["utter_action"]) if selected else []


class SayText(Action):
    """An end-to-end `bot:` step, whose name is its text."""

    async def run(self, turn: Turn) -> list[Event]:
        return [events.bot(self.name)]
