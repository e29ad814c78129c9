"""The policy that follows rules."""

from itertools import islice

from msgspec import Struct, field

from bothost import Policy, Proposal, Tier, View
from bothost.events import LISTEN
from bothost.graph.nodes import Files, TrainingData
from bothost.jsonio import dumps, loads_as
from bothost.training_data import Pattern
from bothost_policies.end_to_end import as_intent
from bothost_policies.fallback import CoreFallback, FallbackSettings
from bothost_policies.rule_compiler import RuleCompiler
from bothost_policies.rule_table import Entry, LoopUnhappyPath, RuleTable
from bothost_policies.story_view import RESUME_LOOP

NLU_FALLBACK = "nlu_fallback"


class RuleSettings(FallbackSettings):
    enable_fallback_prediction: bool = True
    restrict_rules: bool = True
    check_for_contradictions: bool = True


class _Compiled(Struct):
    patterns: list[Pattern]
    entries: list[tuple[list[int], str, str, bool]]
    """The fields of each `Entry`. A rule's steps share patterns, so those are given by number."""
    detours: list[LoopUnhappyPath]
    story_texts: list[tuple[str | None, str]] = field(name="told_in_words")
    """The end-to-end texts of stories, each with the action before it."""


class RulePolicy(Policy):
    settings: RuleSettings
    tier = Tier.RULE
    needs = frozenset({"stories"})
    fallback: CoreFallback | None = None

    def prepare(self) -> None:
        if self.settings.enable_fallback_prediction:
            self.fallback = CoreFallback("CoreFallback", self.settings, self.context, self.where)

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
        texts = dict.fromkeys(
            (steps[parent].situation.action, as_intent(step.situation.text))
            for step in steps
            if step.situation.action == LISTEN and step.situation.text
            for parent in step.parents
        )
        numbers: dict[Pattern, int] = {}
        entries = [
            ([numbers.setdefault(p, len(numbers)) for p in e.patterns], e.action, e.rule, e.hidden)
            for e in compiler.table.entries
        ]
        compiled = _Compiled([*numbers], entries, compiler.table.detours, [*texts])
        return {"rules.json": dumps(compiled)}

    def load(self, files: Files) -> None:
        compiled = loads_as(_Compiled, files["rules.json"])
        entries = [
            Entry([compiled.patterns[number] for number in numbers], action, rule, hidden)
            for numbers, action, rule, hidden in compiled.entries
        ]
        self._table = RuleTable(entries, compiled.detours)
        self._story_texts = set(compiled.story_texts)
        self.horizon = self._table.depth

    async def propose(self, view: View) -> Proposal | None:
        situations = view.state.situations()
        now = next(situations)
        if not (depth := self._table.depth_at(now)):
            return None
        found = self._table.decide([now, *islice(situations, depth - 1)])
        if found is None or found[1] in view.rejected:
            return None
        entry, action = found
        answers_user = now.action == LISTEN
        if (
            answers_user
            and not entry.patterns[0].given.text
            and self._story_has_text(view, now.text)
        ):
            return None  # its intent is a mere guess, as no example has this text
        is_unclear = answers_user and entry.patterns[0].given.intent == NLU_FALLBACK
        if is_unclear and self.fallback and action == self.fallback.silent_action:
            return None  # it is left to the fallback, so that another may say something
        resumes_loop = answers_user and action == entry.patterns[0].given.loop
        return Proposal(
            action,
            reason=f"Rule '{entry.rule}'",
            # Knowledge or an LLM, where a bot has them, may understand what the NLU did not.
            last_resort=is_unclear,
            hidden=entry.hidden,
            events=RESUME_LOOP if resumes_loop else (),
        )

    def _story_has_text(self, view: View, text: str | None) -> bool:
        if not (self._story_texts and text):
            return False
        before = [situation.action for situation in islice(view.state.story_situations(), 1, 2)]
        return any((action, as_intent(text)) in self._story_texts for action in [None, *before])
