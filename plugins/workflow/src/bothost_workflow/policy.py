"""The policy of a bot that is one workflow."""

from bothost import Policy, Proposal, Tier, View
from bothost.events import LISTEN
from bothost.parts import LenientSettings


class AlwaysRunSettings(LenientSettings):
    action: str


class AlwaysRun(Policy):
    settings: AlwaysRunSettings
    tier = Tier.RULE

    async def propose(self, view: View) -> Proposal:
        action = self.settings.action if view.state.latest_action == LISTEN else LISTEN
        return Proposal(action, reason="The bot is this workflow.")
