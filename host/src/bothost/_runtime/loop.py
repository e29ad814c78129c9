"""The turn loop: choose an action, run it, record what it did, until the tracker says to stop."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

from bothost import events
from bothost.dialogue import ActionFailed, ActionRejected, Proposal, Tier, View
from bothost.errors import BotError, StoreUnavailable
from bothost.hints import did_you_mean
from bothost.turn import Turn

MAX_STEPS = 1_000
"""A backstop. The tracker's own, lower limit is the one that bots meet."""

_LISTEN = Proposal(events.LISTEN, reason="No policy proposed anything.")


async def respond(turn: Turn, opening: Awaitable[bool | None]) -> None:
    """Await what opens the turn, then act, unless that returned `False`."""
    seconds = turn.model.context.connections.limits.turn_seconds
    try:
        async with asyncio.timeout(seconds):
            if await opening is not False:
                await _act(turn)
    except TimeoutError:
        cause = BotError(f"The turn took over {seconds:g} s, its limit ('limits: turn_seconds').")
        await turn.model.tracker.recover(turn, turn.failure(turn.working, cause))
    except ActionFailed as failure:
        await turn.model.tracker.recover(turn, failure)


async def _act(turn: Turn) -> None:
    tracker, clock = turn.model.tracker, time.perf_counter()
    for _ in range(MAX_STEPS):
        if tracker.is_over(turn):
            return
        choice = await choose(turn)
        clock = turn.spend("choose", clock)
        await execute(turn, *choice)
        clock = turn.spend("act", clock)
    raise turn.failure(tracker.name, BotError(f"The turn took over {MAX_STEPS} steps."))


async def choose(turn: Turn) -> tuple[Proposal, str | None]:
    """The next action, and the name of the policy that proposed it."""
    forced, state = turn.model.tracker.forced(turn), turn.state
    if forced and forced.action not in turn.rejected:
        if forced.action == state.active_loop and state.latest_action == events.LISTEN:
            return await _interruption(turn, forced.action) or (forced, None)
        return forced, None
    held: tuple[Proposal, str] | None = None
    for policy in turn.model.policies:
        if held and policy.tier is Tier.FALLBACK:
            break
        if not (proposal := await _ask(turn, policy.name, policy.propose)):
            continue
        if proposal.last_resort:
            held = held or (proposal, policy.name)
        elif (
            not held or policy.tier is Tier.GENERATIVE or proposal.confidence >= held[0].confidence
        ):
            return proposal, policy.name
    return held or (_LISTEN, None)


async def _interruption(turn: Turn, loop: str) -> tuple[Proposal, str] | None:
    for policy in turn.model.policies:
        if proposal := await _ask(turn, policy.name, policy.interrupt):
            return replace(proposal, events=[events.rejection(loop), *proposal.events]), policy.name
    return None


async def _ask(
    turn: Turn, policy: str, question: Callable[[View], Awaitable[Proposal | None]]
) -> Proposal | None:
    turn.working = policy
    try:
        proposal = await question(turn)
        if proposal is None:
            return None
        if not (isinstance(proposal, Proposal) and proposal.action in turn.model.actions):
            raise BotError(_fault_of(proposal, turn))
    except StoreUnavailable:
        raise
    except Exception as error:
        raise turn.failure(policy, error) from error
    return None if proposal.action in turn.rejected else proposal


def _fault_of(proposal: object, turn: Turn) -> str:
    if not isinstance(proposal, Proposal):
        given = type(proposal).__name__
        return f"propose returned a {given}. Return Proposal(action), or None to abstain."
    hint = did_you_mean(proposal.action, turn.model.actions, "Add it to the bot.")
    return f"It proposed {proposal.action!r}, which is not one of the bot's actions. {hint}"


async def execute(turn: Turn, proposal: Proposal, policy: str | None = None) -> None:
    """Run an action, and record it with its events, or else its rejection."""
    name = turn.working = proposal.action
    stage = await turn.fork(*proposal.events) if proposal.events else turn
    try:
        results = await stage.perform(name)
    except ActionRejected:
        results = [events.rejection(name, policy, proposal.confidence)]
    if any(event["event"] == "action_execution_rejected" for event in results):
        turn.rejected.add(name)
    else:
        turn.rejected.clear()
        turn.actions_run.append(name)
        ran = events.action(name, policy, proposal.confidence, proposal.hidden)
        await turn.record(*proposal.events, ran)
    await turn.record(*results)
    await turn.model.tracker.after_action(turn, results)
