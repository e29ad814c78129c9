"""Choose an action, with no model, when the conversation ends as one of the examples does."""

from collections.abc import Sequence

from bothost import Policy, Proposal, Tier, View
from bothost.events import LISTEN
from bothost.prompts import HISTORY_TURNS, recent_events
from bothost_llm.history import Record, choice, suffixes, without_thoughts
from bothost_llm.names import RESULT, USER
from bothost_llm.policies.examples import ANY_TEXT, ExampleSettings, Step, resolve_names


class TriggerSettings(ExampleSettings):
    outputs: dict[str, list[str]] = {}
    """By action, the results that can be told apart. Any other is `<text>`."""


class TriggerPolicy(Policy):
    settings: TriggerSettings  # type: ignore[assignment]
    tier = Tier.RULE

    def prepare(self) -> None:
        resolve_names(self, self.settings.examples)
        self._windows: dict[str, list[tuple[list[Step], str | None]]] = {}
        """By the text that opens them, each with its example's title."""
        self._turns = 1
        for example in self.settings.examples:
            for window in example.windows(HISTORY_TURNS):
                if window[-1].name in self.context.blueprint.actions:
                    self._turns = max(self._turns, sum(step.name == USER for step in window))
                    for text in window[0].result:
                        self._windows.setdefault(text, []).append((window, example.title))

    async def propose(self, view: View) -> Proposal | None:
        if view.state.active_loop:  # the message may be an answer to the form
            return None
        log = without_thoughts(await recent_events(view, self._turns))
        if not log or (log[-1].kind == "bot" and view.state.latest_action != LISTEN):
            return None
        for suffix in suffixes(log):
            for window, title in reversed(self._windows.get(suffix[0].text.strip(), [])):
                *leading, last = window
                if self._fits(leading, suffix):
                    reason = f"Trigger '{title or last.name}'"
                    return Proposal(last.name, reason=reason, events=[choice(last.name)])
        return None

    def _fits(self, steps: list[Step], records: Sequence[Record]) -> bool:
        return len(steps) == len(records) and all(map(self._step_fits, steps, records))

    def _step_fits(self, step: Step, record: Record) -> bool:
        text = record.text.strip()
        if step.name != record.name or record.failed:
            return False
        if record.kind == "user":
            return text in step.result
        if record.kind != RESULT or not step.result or text in step.result:
            return True
        return ANY_TEXT in step.result and text not in self.settings.outputs.get(step.name, ())
