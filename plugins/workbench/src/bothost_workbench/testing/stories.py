"""Play test stories as `rasa test` does: no action runs, and each step is taken as written."""

import time

from bothost import Bot, BotError, Proposal, Turn, events, sign_in
from bothost.dialogue import ActionFailed
from bothost.events import LISTEN
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject
from bothost.training_data import ActionStep, AnyStep, LoopStep, SlotStep, Story, UserStep
from bothost_core_dst.fold import Fold
from bothost_core_dst.story_graph import Player
from bothost_core_dst.tracker import DialogueTracker
from bothost_workbench.results import Case, Mismatch, PlayedStep, Suite, place, spell
from bothost_workbench.testing.parses import best_guess, full_intent, intent_like, selected_response
from bothost_workbench.testing.story_paths import spell_out


async def run_stories(bot: Bot, stories: list[Story], with_nlu: bool) -> Suite:
    tracker = bot.model.tracker
    if not isinstance(tracker, DialogueTracker):
        raise BotError(f"The tracker '{tracker.name}' cannot play test stories.")
    player = Player(Fold(bot.model.context.domain), tracker.settings.store_entities_as_slots)
    problems, cases = bot.model.context.problems, []
    for number, story in enumerate(spell_out(stories, player, tracker.initial(), problems)):
        started = time.perf_counter()
        turn = bot.model.scratch_turn(f"story-{number}")
        play = _StoryRun(turn, player, with_nlu, tracker.settings.max_actions)
        lines = [line for step in story.steps if (line := await play.take(step))]
        cases.append(Case.of(story.name, story.where, lines, time.perf_counter() - started))
    return Suite.of(cases)


class _StoryRun:
    def __init__(self, turn: Turn, player: Player, with_nlu: bool, max_actions: int) -> None:
        self._turn = turn
        self._player = player
        self._with_nlu = with_nlu
        self._max_actions = max_actions

    async def take(self, step: AnyStep) -> PlayedStep | None:
        try:
            if isinstance(step, ActionStep):
                return await self._act(step)
            if isinstance(step, UserStep):
                return await self._hear(step)
        except ActionFailed as failure:
            await self._turn.record(*self._player.events_of(step))
            got = f"{failure.name} failed: {failure.__cause__}"
            return PlayedStep(
                "error", failure.name, [Mismatch("error", "none", got, place(step.where))]
            )
        if isinstance(step, SlotStep):
            await self._sign_in(step)
        await self._turn.record(*self._player.events_of(step))
        if isinstance(step, SlotStep):
            return PlayedStep("slot", f"{step.name} = {spell(step.value)}")
        return (
            PlayedStep("active_loop", step.name or "null") if isinstance(step, LoopStep) else None
        )

    async def _sign_in(self, step: SlotStep) -> None:
        """A slot with a claim takes its value from nothing else."""
        if slot := self._turn.model.context.claim_slots.get(step.name):
            claims = sign_in.claims_of(self._turn.state) | {str(slot.claim): step.value}
            await self._turn.record(sign_in.signed_in(claims))

    async def _hear(self, step: UserStep) -> PlayedStep:
        intent = full_intent(step.intent, step.response_key)
        line = PlayedStep("user", step.text) if step.text else PlayedStep("intent", intent)
        message, *slots = self._player.events_of(step)
        told = {"text": step.text, "intent": {"name": step.intent, "confidence": 1.0}}
        if step.text and self._with_nlu:
            parsed = await self._turn.understand(step.text)
            line.mismatches = _nlu_mismatches(step, parsed)
            told["response_selector"] = parsed.get("response_selector")
        self._turn.actions_run.clear()
        await self._turn.record(events.user(step.text, message["parse_data"] | told), *slots)
        return line

    async def _act(self, step: ActionStep) -> PlayedStep | None:
        turn = self._turn
        line = PlayedStep("action", step.name)
        name = self._action_named(step.name)
        if turn.state.latest_action is not None:  # nothing comes before the first to predict from
            proposal, policy = await self._predict(name)
            got = self._as_specific_as(step.name, name) if proposal.action == name else None
            if got != step.name:
                note = self._explain(name, proposal, policy)
                got = got or proposal.action
                line.mismatches = [Mismatch("action", step.name, got, place(step.where), note)]
        turn.rejected.clear()
        turn.actions_run.append(name)
        # Never hidden, unlike a live rule turn: stories that pass in Rasa rely on that.
        await turn.record(events.action(name))
        return line if line.mismatches or name != LISTEN else None

    async def _predict(self, expected: str) -> tuple[Proposal, str | None]:
        turn = self._turn
        if len(turn.actions_run) >= self._max_actions:
            limit = f"A turn is cut off after {self._max_actions} actions."
            return Proposal("nothing", reason=limit), None
        proposal, policy = await turn.choose()
        form = turn.state.active_loop
        if form and proposal.action == form != expected and form in turn.model.context.domain.forms:
            # No action runs here, so assume that the form rejected the message.
            turn.rejected.add(form)
            await turn.record(events.rejection(form))
            return await turn.choose()
        return proposal, policy

    def _action_named(self, written: str) -> str:
        """The action behind a name: `utter_faq` for `utter_faq/hours`."""
        action = written.partition("/")[0]
        spec = self._turn.model.context.blueprint.actions.get(action)
        return action if spec and spec.type == "retrieval" else written

    def _as_specific_as(self, written: str, action: str) -> str:
        parsed = self._turn.state.latest_message
        if written == action or not parsed.get("response_selector"):
            return written
        return (
            selected_response(parsed, action.removeprefix("utter_")).get("utter_action") or action
        )

    def _explain(self, expected: str, proposal: Proposal, policy: str | None) -> str:
        actions = self._turn.model.actions
        if expected not in actions:
            hint = did_you_mean(expected, actions, "Add it, or change the story.")
            return f"The bot has no action '{expected}'. {hint}"
        if proposal.action == expected:
            return "Another response was selected."
        chooser = f"{policy}, confidence {proposal.confidence:.2f}. " if policy else ""
        return f"{chooser}{proposal.reason}".strip()


def _nlu_mismatches(step: UserStep, parsed: JsonObject) -> list[Mismatch]:
    found, where = [], place(step.where)
    expected = full_intent(step.intent, step.response_key)
    if step.intent and (got := intent_like(expected, parsed)) != expected:
        guess = best_guess(parsed)
        note = f"Best guess: {guess.get('name')}, confidence {guess.get('confidence') or 0:.2f}."
        found.append(Mismatch("intent", expected, got or "none", where, note))
    wanted, extracted = _values(step.entities), _values(parsed["entities"])
    if wanted != extracted:
        found.append(Mismatch("entities", wanted, extracted, where))
    return found


def _values(entities: list[JsonObject]) -> str:
    """As text, since an annotation cannot tell 5 from "5"."""
    pairs = {f"{entity['entity']}={spell(str(entity.get('value')))}" for entity in entities}
    return ", ".join(sorted(pairs)) or "none"
