"""Rasa's core fallback: what the bot does when no other policy proposes anything."""

from pydantic import Field

from bothost import BotError, Policy, Proposal, Tier, View
from bothost.hints import did_you_mean
from bothost.parts import LenientSettings

DEFAULT_ACTION = "action_default_fallback"


class FallbackSettings(LenientSettings):
    core_fallback_threshold: float = Field(default=0.3, ge=0, le=1)
    core_fallback_action_name: str = DEFAULT_ACTION


class CoreFallback(Policy):
    settings: FallbackSettings
    tier = Tier.FALLBACK

    def prepare(self) -> None:
        name, actions = self.settings.core_fallback_action_name, self.context.blueprint.actions
        if name not in actions:
            hint = did_you_mean(name, actions, "Add it under 'actions'.")
            raise BotError(f"The fallback action '{name}' is not in the domain. {hint}")
        self.learned_threshold = self.settings.core_fallback_threshold
        is_silent = actions[name].type == DEFAULT_ACTION and "utter_default" not in actions
        self.silent_action = name if is_silent else None
        """Any last resort that says something is better than this."""

    async def propose(self, view: View) -> Proposal | None:
        action = self.settings.core_fallback_action_name
        if view.state.latest_action == action:
            return None
        is_silent = action == self.silent_action
        return Proposal(action, self.learned_threshold, "Nothing was confident.", is_silent)
