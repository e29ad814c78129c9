"""A conversation with the author, which can stop before each decision and go back."""

import time
import uuid
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace

from bothost import Incoming, Policy, Proposal, Tier, Turn, events
from bothost.errors import Refusal
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost_workbench.history.recording import REJECTED, Recording
from bothost_workbench.masking import mask_for
from bothost_workbench.teaching.labels import Label, as_example, check_name
from bothost_workbench.teaching.obstacles import overruled
from bothost_workbench.teaching.stories import TEACHER, story_steps
from bothost_workbench.teaching.workspace import Workspace
from bothost_workbench.tracing.cards import turn_cards, understanding
from bothost_workbench.tracing.tracer import choose_and_explain, tracing

CHANNEL = "inspector"
UNDOS = 200


@dataclass
class _TaughtTurn:
    """One turn, finished or not."""

    message: Incoming
    events: list[Event] = field(default_factory=list)
    traces: list[JsonObject] = field(default_factory=lambda: [{}])
    seconds: Counter[str] = field(default_factory=Counter)
    actions_run: list[str] = field(default_factory=list)
    rejected: set[str] = field(default_factory=set)
    unconfirmed_parse: JsonObject | None = None
    unconfirmed_action: tuple[Proposal, str | None] | None = None
    label: Label | None = None

    @property
    def is_open(self) -> bool:
        return bool(self.unconfirmed_parse or self.unconfirmed_action)


class Session:
    def __init__(self, workspace: Workspace) -> None:
        self.id = f"inspector-{uuid.uuid4().hex[:12]}"
        self.revision = 0
        """Counts the changes, so that an answer meant for an earlier question can be refused."""
        self._workspace = workspace
        self._rounds: list[_TaughtTurn] = []
        self._earlier: deque[list[_TaughtTurn]] = deque(maxlen=UNDOS)
        self._saved: object = None
        self._save_number = 0

    @property
    def log(self) -> list[Event]:
        return [event for round_ in self._rounds for event in round_.events]

    def view(self) -> JsonObject:
        cards = turn_cards(((r.events, r.traces) for r in self._rounds), self._workspace.model)
        for card, round_ in zip(cards, self._rounds, strict=True):
            card |= {"text": round_.message.text, "seconds": dict(round_.seconds)}
        question: JsonObject | None = None
        if self._rounds and (parsed := self._rounds[-1].unconfirmed_parse):
            cards[-1] |= understanding(parsed)
            question = {"kind": "intent", **understanding(parsed), "annotated": self._annotated()}
        elif self._rounds and (choice := self._rounds[-1].unconfirmed_action):
            question = {"kind": "action", "action": choice[0].action, **self._rounds[-1].traces[-1]}
        shown = {"cards": cards, "question": question, "can_undo": bool(self._earlier)}
        saved = self._saved if self._save_number in self._workspace.saves else None
        unsaved = self._corrections() not in (saved, ([], []))
        masked: JsonObject = mask_for(self._workspace.model, self.log)(shown)
        return {**masked, "id": self.id, "revision": self.revision, "unsaved": unsaved}

    async def say(self, text: str, stepping: bool) -> None:
        self._check_is_finished()
        round_ = _TaughtTurn(Incoming(self.id, text, CHANNEL, message_id=uuid.uuid4().hex))
        await self._workspace.refresh()

        async def work(turn: Turn) -> None:
            if stepping:
                with tracing(round_.traces[0]):
                    round_.unconfirmed_parse = await turn.understand(round_.message.text)
                return
            await self._hear(round_, turn, None)
            while round_.unconfirmed_action:
                await self._act(round_, turn, *round_.unconfirmed_action)

        await self._advance(self._rounds, round_, work)

    async def confirm_intent(self, intent: str | None = None, annotated: str | None = None) -> None:
        """What is given corrects what was understood."""
        if not (self._rounds and (parsed := self._rounds[-1].unconfirmed_parse)):
            raise Refusal("No message is waiting to be confirmed.")
        round_, labels = deepcopy(self._rounds[-1]), self._workspace.labels
        understood = understanding(parsed)["intent"] or "", self._annotated()
        if annotated == mask_for(self._workspace.model, self.log)(understood[1]):
            annotated = None
        if (given := (intent or understood[0], annotated or understood[1])) != understood:
            round_.label = labels.check(*given)
            if round_.label.text.split() != as_example(round_.message.text).split():
                raise Refusal("Mark the entities, as in [Oslo](city), but keep the words.")
            parsed = labels.relabel(parsed, round_.label)
        await self._advance(self._rounds[:-1], round_, lambda t: self._hear(round_, t, parsed))

    async def confirm_action(self, name: str | None = None) -> None:
        if not (self._rounds and (choice := self._rounds[-1].unconfirmed_action)):
            raise Refusal("No action is waiting to be confirmed.")
        round_, (proposal, policy) = deepcopy(self._rounds[-1]), choice
        if name and name != proposal.action:
            check_name("action", name, self._workspace.model.actions)
            proposal, policy = Proposal(name), TEACHER

        async def work(turn: Turn) -> None:
            form = turn.state.active_loop
            if policy == TEACHER and form and (form == choice[0].action or _interrupts(choice[0])):
                await turn.record(events.rejection(form, TEACHER))
                round_.traces.append({})
            await self._act(round_, turn, proposal, policy)

        await self._advance(self._rounds[:-1], round_, work)

    def undo(self) -> None:
        """Go back one decision. What an action did outside the bot stays done."""
        if not self._earlier:
            raise Refusal("There is nothing to undo.")
        self._rounds = self._earlier.pop()
        self.revision += 1

    async def save(self) -> JsonObject:
        """Teach the corrections: of intents and entities as examples, of actions as stories."""
        self._check_is_finished()
        labels, positions = corrections = self._corrections()
        if corrections == ([], []):
            raise Refusal("Nothing has been corrected.")
        mask = mask_for(self._workspace.model, self.log)
        stories = [mask(await self._story_through(position)) for position in positions]
        examples = [label for label in labels if mask(label.text) == label.text]
        if not (examples or stories):
            raise Refusal("A message that holds a secret cannot be saved.")
        check = self._check_actions if stories else None
        outcome = await self._workspace.teach(examples, [*filter(None, stories)], check)
        self._saved, self._save_number = corrections, outcome["save"]
        if len(examples) < len(labels):
            outcome["notes"].append("A message that holds a secret was not saved.")
        return outcome

    async def save_test(self) -> str:
        self._check_is_finished()
        return await self._workspace.save_test(Recording(self.id, self.log))

    async def _check_actions(self) -> None:
        """Go through the conversation with the new model, and refuse where it disagrees."""
        turn = await self._turn_after([])
        fixed = (Tier.RULE, Tier.FALLBACK)
        rules = {None, *(p.name for p in turn.model.parts_of(Policy) if p.tier in fixed)}
        for event in self.log:
            is_action, policy = event["event"] == "action", event.get("policy")
            if policy == TEACHER and not is_action:
                continue  # the form that was overruled would still be asked
            if policy == TEACHER:
                chosen, policy = await turn.choose()
                if chosen.action != event["name"]:
                    raise overruled(event["name"], chosen, policy, self._workspace.project)
            elif is_action and event.get("hide_rule_turn") and policy in rules:
                # A rule's turn is no longer hidden once a story has it.
                event = {**event, "hide_rule_turn": (await turn.choose())[0].hidden}
            await turn.record(event)

    def _check_is_finished(self) -> None:
        if self._rounds and self._rounds[-1].is_open:
            raise Refusal("Finish this turn first, or undo it.")

    def _corrections(self) -> tuple[list[Label], list[int]]:
        labels = [r.label for r in self._rounds if r.label and not r.label.text.startswith("/")]
        actions = ((n, event) for n, event in enumerate(self.log) if event["event"] == "action")
        return labels, [n for n, event in actions if event.get("policy") == TEACHER]

    async def _story_through(self, position: int) -> list[JsonObject]:
        log: list[Event] = []
        for round_ in self._rounds:
            log += round_.events if len(log) <= position else []
        turn = await self._turn_after(log)
        applied = (await turn.model.tracker.describe(turn, "APPLIED"))["events"]
        return story_steps(applied, turn.model.context.domain)

    def _annotated(self) -> str:
        round_ = self._rounds[-1]
        entities = (round_.unconfirmed_parse or {}).get("entities", [])
        return self._workspace.labels.annotate(round_.message.text, entities)

    async def _turn_after(self, log: list[Event]) -> Turn:
        past = self._workspace.model.scratch_turn(self.id)
        past.channel = past.output_name = CHANNEL
        await past.record(*log)
        return past.following()

    async def _advance(
        self,
        before: list[_TaughtTurn],
        round_: _TaughtTurn,
        work: Callable[[Turn], Awaitable[None]],
    ) -> None:
        """Take the round's turn up where it was left, under the loop's limits and recovery."""
        turn = await self._turn_after([event for earlier in before for event in earlier.events])
        await turn.record(*round_.events)
        turn.message = round_.message
        turn.actions_run, turn.rejected = round_.actions_run, round_.rejected

        async def only_this() -> bool:
            await work(turn)
            return False

        round_.unconfirmed_parse = round_.unconfirmed_action = None
        await turn.respond(only_this())
        await turn.record(*turn.remarks)
        round_.events = turn.new_events
        round_.seconds.update(turn.seconds)
        self._earlier.append(self._rounds)
        self._rounds = [*before, round_]
        self.revision += 1

    async def _hear(self, round_: _TaughtTurn, turn: Turn, parsed: JsonObject | None) -> None:
        with tracing(round_.traces[0]):
            await turn.model.tracker.receive(turn, replace(round_.message, parse_data=parsed))
        await self._propose(round_, turn)

    async def _act(
        self, round_: _TaughtTurn, turn: Turn, proposal: Proposal, policy: str | None
    ) -> None:
        round_.unconfirmed_action, started = None, time.perf_counter()
        if _interrupts(proposal):  # the loop's rejection is a step too
            round_.traces.insert(-1, {})
        with tracing(round_.traces[-1]):
            await turn.execute(proposal, policy)
        turn.spend("act", started)
        await self._propose(round_, turn)

    async def _propose(self, round_: _TaughtTurn, turn: Turn) -> None:
        if not turn.model.tracker.is_over(turn):
            trace: JsonObject = {}
            round_.traces.append(trace)
            with tracing(trace):
                round_.unconfirmed_action = await choose_and_explain(turn, trace)


def _interrupts(proposal: Proposal) -> bool:
    return any(event["event"] == REJECTED for event in proposal.events)
