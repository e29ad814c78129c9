"""The part that chooses actions."""

from abc import ABC, abstractmethod

from bothost.dialogue import Proposal, Tier, View
from bothost.graph.nodes import Node


class Policy(Node, ABC):
    """Chooses actions. To learn from stories, set `needs = {"stories"}` and write `train`."""

    tier = Tier.LEARNED
    horizon = 0
    """How many past situations it may ask for. Set it by the end of `load`."""
    learned_threshold = 0.0
    """While the bot has this policy, a less confident `LEARNED` proposal counts as abstaining."""
    fallback: "Policy | None" = None
    """A `FALLBACK` policy that this one's settings call for. It comes after those of the bot."""

    @abstractmethod
    async def propose(self, view: View) -> Proposal | None:
        """Name the next action, `action_listen` to end the turn, or abstain with `None`."""

    async def interrupt(self, view: View) -> Proposal | None:
        """Take a message before the active loop does. The loop then counts as rejecting it.

        With a last resort, `propose` is asked first, and may yet choose the loop.
        """
        return None
