from itertools import islice

from bothost import BotError, Policy, Proposal, Tier, View, hookimpl
from bothost.events import LISTEN
from bothost.parts import LenientSettings


class StuckSettings(LenientSettings):
    action: str
    times: int = 3


class StuckPolicy(Policy):
    settings: StuckSettings
    tier = Tier.RULE

    def prepare(self) -> None:
        if self.settings.action not in self.context.blueprint.actions:
            raise BotError(f"'{self.settings.action}' is not one of the bot's actions.")
        self.horizon = 10 * self.settings.times  # enough for turns of nine actions each

    async def propose(self, view: View) -> Proposal | None:
        state, action, times = view.state, self.settings.action, self.settings.times
        past = islice(state.situations(), self.horizon)
        intents = [situation.intent for situation in past if situation.action == LISTEN]
        if not intents or intents[:times] != [intents[0]] * times:
            return None
        if state.latest_action == LISTEN:
            return Proposal(action, reason=f"'{intents[0]}' came {times} times in a row.")
        return Proposal(LISTEN) if state.latest_action == action else None


@hookimpl
def register_policies() -> dict[str, type]:
    return {"StuckPolicy": StuckPolicy}
