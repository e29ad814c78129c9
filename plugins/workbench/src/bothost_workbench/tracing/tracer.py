"""Watch a model's parts. What they do goes into the trace of the step under way."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from itertools import takewhile

from bothost import Action, Policy, Proposal, Tier, Turn, View
from bothost.app import intercept
from bothost.events import LISTEN, Event
from bothost.interceptor import Chat, Interceptor, Search
from bothost.jsonio import JsonObject
from bothost.services.chat import ChatAnswer, ChatModel, ChatRequest, OnDelta
from bothost.services.retrieval import Knowledge, Passage
from bothost.turn import Model
from bothost_core_dst.names import VALIDATE_SLOT_MAPPINGS
from bothost_workbench.history.recording import ends_taken_back
from bothost_workbench.tracing.cards import verdicts
from bothost_workbench.workflows import watch_workflows

_TRACE: ContextVar[JsonObject | None] = ContextVar("workbench_trace", default=None)
_DISPLAY_ONLY = ContextVar("workbench_only_curious", default=False)
_WAITS_AGAIN = Proposal(LISTEN, reason="The message was taken back, so the bot waits as before.")


class _NotAsked(Exception):
    """Raised in place of an answer that would be paid for and only shown."""


@contextmanager
def tracing(trace: JsonObject) -> Iterator[None]:
    """Add what the parts do in the block to `trace`, as lists by kind."""
    token, logger, handler = _TRACE.set(trace), logging.getLogger("bothost"), _Log(trace)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        _TRACE.reset(token)


def note(kind: str, entry: JsonObject) -> None:
    if (trace := _TRACE.get()) is not None:
        trace[kind] = [*trace.get(kind, []), entry]


def instrument(model: Model) -> None:
    intercept(model, _TRACER)
    watch_workflows(model, partial(note, "workflows"))


async def choose_and_explain(turn: Turn, trace: JsonObject) -> tuple[Proposal, str | None]:
    """Also ask the policies that the loop had no need of, unless asking could cost money."""
    started = time.perf_counter()
    chosen, winner = await turn.choose()
    turn.spend("choose", started)
    if chosen.action == LISTEN and ends_taken_back(turn.new_events):
        trace["proposals"] = [{**_row("tracker", _WAITS_AGAIN), "won": True}]
        return chosen, winner
    asked = {entry["policy"] for entry in trace.get("proposals", [])}
    token = _DISPLAY_ONLY.set(True)
    for policy in turn.model.parts_of(Policy):
        if policy.name not in asked:
            with suppress(Exception):  # the turn does not depend on it
                await _TRACER.propose(policy, turn)
    _DISPLAY_ONLY.reset(token)
    heard = {entry["policy"]: entry for entry in trace.get("proposals", [])}
    rows = [] if winner else [_row("tracker", chosen)]
    rows += (
        heard.get(p.name, {"policy": p.name, "unasked": True}) for p in turn.model.parts_of(Policy)
    )
    trace["proposals"] = [{**row, "won": row["policy"] == (winner or "tracker")} for row in rows]
    return chosen, winner


def _row(policy: str, proposal: Proposal | None) -> JsonObject:
    if proposal is None:
        return {"policy": policy}
    about = {"confidence": float(proposal.confidence), "reason": proposal.reason}
    return {"policy": policy, "action": proposal.action, **about}


class _Tracer(Interceptor):
    async def propose(self, policy: Policy, view: View) -> Proposal | None:
        if _DISPLAY_ONLY.get() and policy.tier >= Tier.GENERATIVE:
            raise _NotAsked
        proposal = await policy.propose(view)
        note("proposals", _row(policy.name, proposal))
        return proposal

    async def interrupt(self, policy: Policy, view: View) -> Proposal | None:
        if proposal := await policy.interrupt(view):
            note("proposals", _row(policy.name, proposal))
        return proposal

    async def run(self, action: Action, turn: Turn) -> Sequence[Event]:
        validators = (f"validate_{form}" for form in action.context.domain.forms)
        if action.name not in (VALIDATE_SLOT_MAPPINGS, *validators):
            return await action.run(turn)
        # A validator is given its candidates as the last events of the log.
        given = list(takewhile(lambda event: event["event"] == "slot", reversed(turn.new_events)))
        results = await action.run(turn)
        for verdict in verdicts(given[::-1], results):
            note("verdicts", {**verdict, "by": action.name})
        return results

    async def chat(
        self, model: ChatModel, real: Chat, request: ChatRequest, on_delta: OnDelta | None
    ) -> ChatAnswer:
        if _DISPLAY_ONLY.get():
            raise _NotAsked
        call: JsonObject = {"model": model.name, "messages": list(request.messages)}
        note("prompts", call)
        started = time.perf_counter()
        try:
            answer = await real(request, on_delta)
        finally:
            call["seconds"] = time.perf_counter() - started
        call.update(vars(answer))
        return answer

    async def search(self, base: Knowledge, real: Search, query: str) -> list[Passage]:
        found = await real()
        passages = [
            {"source": p.citation, "relevance": float(p.relevance), "text": p.text} for p in found
        ]
        note("searches", {"base": base.name, "query": query, "passages": passages})
        return found


_TRACER = _Tracer()


class _Log(logging.Handler):
    def __init__(self, trace: JsonObject) -> None:
        super().__init__(logging.WARNING)
        self._trace = trace

    def emit(self, record: logging.LogRecord) -> None:
        if _TRACE.get() is self._trace:
            note("log", {"text": record.getMessage()})
