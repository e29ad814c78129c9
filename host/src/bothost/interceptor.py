"""Stand between a model's parts and their callers, to trace a turn or to stand in for a part."""

from collections.abc import Awaitable, Callable, Sequence

from bothost.action import Action
from bothost.dialogue import Proposal, View
from bothost.events import Event
from bothost.policy import Policy
from bothost.services.chat import ChatAnswer, ChatModel, ChatRequest, OnDelta
from bothost.services.retrieval import Knowledge, Passage
from bothost.turn import Turn

Chat = Callable[[ChatRequest, OnDelta | None], Awaitable[ChatAnswer]]
Search = Callable[[], Awaitable[list[Passage]]]


class Interceptor:
    """Each method makes the real call. Give a subclass to `bothost.app.intercept`."""

    async def propose(self, policy: Policy, view: View) -> Proposal | None:
        return await policy.propose(view)

    async def interrupt(self, policy: Policy, view: View) -> Proposal | None:
        return await policy.interrupt(view)

    async def run(self, action: Action, turn: Turn) -> Sequence[Event]:
        return await action.run(turn)

    # Parts call services directly, so the call that goes past the interceptor is passed in.

    async def chat(
        self, model: ChatModel, real: Chat, request: ChatRequest, on_delta: OnDelta | None
    ) -> ChatAnswer:
        return await real(request, on_delta)

    async def search(self, base: Knowledge, real: Search, query: str) -> list[Passage]:
        return await real()
