"""The policy of a bot that answers every message with the same action."""

from bothost import Policy, Proposal, Tier, View
from bothost.events import LISTEN
from bothost.parts import LenientSettings


class OpeningSettings(LenientSettings):
    action: str
    channel: str | None = None
    """Leave the messages of other channels alone."""


class OpeningPolicy(Policy):
    settings: OpeningSettings
    tier = Tier.RULE

    async def propose(self, view: View) -> Proposal | None:
        if view.state.latest_action != LISTEN:
            return None
        if self.settings.channel not in (None, view.channel):
            return None
        return Proposal(self.settings.action, reason="It opens every turn.")
