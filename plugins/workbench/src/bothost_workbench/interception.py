"""Put a function between the loop and a started model's actions, in this process alone."""

from collections.abc import Awaitable, Callable, Sequence

from bothost import Action, Turn
from bothost.events import Event
from bothost.model import Model

Interceptor = Callable[[Action, Turn], Awaitable[Sequence[Event]]]


def intercept_actions(model: Model, run: Interceptor) -> None:
    """`run` is given the real action, and decides whether to run it."""
    model.actions.update({name: _StandIn(real, run) for name, real in model.actions.items()})


class _StandIn(Action):
    def __init__(self, real: Action, run: Interceptor) -> None:
        super().__init__(real.name, real.settings, real.context, real.where)
        self._real = real
        self._interceptor = run

    def __getattr__(self, name: str) -> object:
        return getattr(self._real, name)

    async def run(self, turn: Turn) -> Sequence[Event]:
        return await self._interceptor(self._real, turn)
