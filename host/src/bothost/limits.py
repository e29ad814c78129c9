"""How much a bot takes on, from the `limits` section. Past a limit, a turn is refused at once."""

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt


class Limits(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    turn_seconds: PositiveFloat = 120
    """After this, whichever part is at work has failed, and the user gets the apology."""
    concurrent_turns: PositiveInt = 2_000
    waiting_turns: PositiveInt = 128
    """In one conversation."""
    messages_per_minute: PositiveInt | None = None
    """In one conversation."""
