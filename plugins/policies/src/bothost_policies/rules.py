"""The policy that follows rules, and names the fallback for when nothing else is confident."""

from itertools import islice

from msgspec import Struct
from pydantic import Field

from bothost import BotError, Policy, Proposal, Tier, View
from bothost.events import LISTEN
from bothost.graph.nodes import Files, TrainingData
from bothost.hints import did_you_mean
from bothost.jsonio import dumps, loads_as
from bothost.parts import LenientSettings
from bothost.training_data import Pattern, Situation
from bothost_policies.end_to_end import as_intent
from bothost_policies.rule_compiler import RuleCompiler
from bothost_policies.rule_table import Detour, Entry, RuleTable
from bothost_policies.story_view import RESUME_LOOP

UNCLEAR = "nlu_fallback"


class RuleSettings(LenientSettings):
    core_fallback_threshold: float = Field(default=0.3, ge=0, le=1)
    core_fallback_action_name: str = "action_default_fallback"
    enable_fallback_prediction: bool = True
    restrict_rules: bool = True
    check_for_contradictions: bool = True


class _Compiled(Struct):
    patterns: list[Pattern]
    entries: list[tuple[list[int], str, str, bool]]
    """The fields of each `Entry`. A rule's steps share patterns, so those are given by number."""
    detours: list[Detour]
    told_in_words: list[tuple[str | None, str]]
    """The end-to-end texts of stories, each with the action before it."""
    expects_unclear: bool
    """Whether a rule or a story says what follows an unclear message."""


class RulePolicy(Policy):
    settings: RuleSettings
    tier = Tier.RULE
    needs = frozenset({"stories"})

    def prepare(self) -> None:
        settings, actions = self.settings, self.context.blueprint.actions
        name, threshold = settings.core_fallback_action_name, settings.core_fallback_threshold
        self._fallback = None
        if settings.enable_fallback_prediction:
            if name not in actions:
                hint = did_you_mean(name, actions, "Add it under 'actions'.")
                raise BotError(f"The fallback action '{name}' is not in the domain. {hint}")
            self._fallback = Proposal(name, threshold, "Nothing was confident.", last_resort=True)

    def check(self, data: TrainingData) -> None:
        self.train(data)

    def train(self, data: TrainingData) -> Files:
        compiler = RuleCompiler(data.stories, self.context.problems)
        if self.settings.restrict_rules:
            compiler.check_one_message_each()
        if self.settings.check_for_contradictions:
            compiler.check_rules()
            compiler.check_stories()
        else:
            for entry in compiler.table.entries:
                entry.hidden = False
        steps = data.stories.stories
        told = dict.fromkeys(
            (steps[parent].situation.action, as_intent(step.situation.text))
            for step in steps
            if step.situation.action == LISTEN and step.situation.text
            for parent in step.parents
        )
        expected = any(d.situation.intent == UNCLEAR for d in [*steps, *data.stories.rules])
        numbers: dict[Pattern, int] = {}
        entries = [
            ([numbers.setdefault(p, len(numbers)) for p in e.patterns], e.action, e.rule, e.hidden)
            for e in compiler.table.entries
        ]
        compiled = _Compiled([*numbers], entries, compiler.table.detours, [*told], expected)
        return {"rules.json": dumps(compiled)}

    def load(self, files: Files) -> None:
        compiled = loads_as(_Compiled, files["rules.json"])
        entries = [
            Entry([compiled.patterns[number] for number in numbers], action, rule, hidden)
            for numbers, action, rule, hidden in compiled.entries
        ]
        tiers = {policy.tier for policy in self.context.model.policies}
        if Tier.GENERATIVE in tiers and not compiled.expects_unclear:
            entries += _unclear_rule(self._fallback.action if self._fallback else LISTEN)
        self._table = RuleTable(entries, compiled.detours)
        self._told_in_words = set(compiled.told_in_words)
        self.horizon = self._table.depth

    async def propose(self, view: View) -> Proposal | None:
        situations = view.state.situations()
        now = next(situations)
        if not (depth := self._table.depth_at(now)):
            return self._fallback
        found = self._table.decide([now, *islice(situations, depth - 1)])
        if found is None or found[1] in view.rejected:
            return self._fallback
        entry, action = found
        answers_user = now.action == LISTEN
        if (
            answers_user
            and not entry.patterns[0].given.text
            and self._story_has_text(view, now.text)
        ):
            return self._fallback  # its intent is a mere guess, as no example has this text
        resumes_loop = answers_user and action == entry.patterns[0].given.loop
        return Proposal(
            action,
            reason=f"Rule '{entry.rule}'",
            # Knowledge or an LLM, where a bot has them, may understand what the NLU did not.
            last_resort=answers_user and entry.patterns[0].given.intent == UNCLEAR,
            hidden=entry.hidden,
            events=RESUME_LOOP if resumes_loop else (),
        )

    def _story_has_text(self, view: View, text: str | None) -> bool:
        if not (self._told_in_words and text):
            return False
        before = [situation.action for situation in islice(view.state.story_situations(), 1, 2)]
        return any((action, as_intent(text)) in self._told_in_words for action in [None, *before])


def _unclear_rule(fallback: str) -> list[Entry]:
    """Without it, a learned policy would guess, and knowledge or an LLM would not be asked."""
    heard, answered = (Pattern(Situation(action, UNCLEAR)) for action in (LISTEN, fallback))
    name = "An unclear message"
    return [Entry([heard], fallback, name), Entry([answered, heard], LISTEN, name)]
