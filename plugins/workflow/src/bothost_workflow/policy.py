"""The policies of a bot that is one workflow, and of one that has workflows among its actions."""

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


class ListenAfterSettings(LenientSettings):
    in_stories: bool = False


class ListenAfter(Policy):
    """Ends the turn after a workflow, unless a rule or a story goes on from there."""

    settings: ListenAfterSettings

    def prepare(self) -> None:
        # A learned policy that has never seen a workflow would only guess.
        self.tier = Tier.LEARNED if self.settings.in_stories else Tier.MEMOIZED

    async def propose(self, view: View) -> Proposal | None:
        latest = self.context.blueprint.actions.get(view.state.latest_action or "")
        if latest and latest.type == "workflow":
            return Proposal(LISTEN, reason="The workflow has ended.", hidden=True)
        return None
