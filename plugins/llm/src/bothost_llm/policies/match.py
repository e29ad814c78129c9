"""Fill `{{policies}}` with the examples that are nearest to the conversation."""

from collections.abc import Iterable, Set
from typing import NamedTuple

from pydantic import PositiveInt

from bothost import Policy, Tier, View
from bothost.prompts import HISTORY_TURNS, PromptSource, count_tokens, recent_events
from bothost_llm.history import suffixes, without_thoughts
from bothost_llm.names import USER
from bothost_llm.policies.examples import ExampleSettings, Step, resolve_names


class MatchSettings(ExampleSettings):
    max_tokens: PositiveInt = 600


class _Window(NamedTuple):
    said: frozenset[str]
    thoughts: tuple[str | None, ...]
    text: str


class MatchPolicy(Policy, PromptSource):
    settings: MatchSettings  # type: ignore[assignment]
    tier = Tier.GENERATIVE

    def prepare(self) -> None:
        resolve_names(self, self.settings.examples)
        self._windows: dict[tuple[str, ...], list[_Window]] = {}
        """By the names of their steps."""
        for example in self.settings.examples:
            for window in example.windows(HISTORY_TURNS):
                if window[-1].thought:
                    said = _bigrams(t for step in window if step.name == USER for t in step.result)
                    thoughts = tuple(step.thought for step in window)
                    hit = _Window(said, thoughts, _render(example.title or "", window))
                    self._windows.setdefault(tuple(step.name for step in window), []).append(hit)

    async def propose(self, view: View) -> None:
        return None

    async def prompt_values(self, wanted: Set[str], view: View, action: str) -> dict[str, str]:
        if "policies" not in wanted:
            return {}
        scored: list[tuple[float, _Window]] = []
        for suffix in suffixes(without_thoughts(await recent_events(view))):
            if hits := self._windows.get((*(record.name for record in suffix), action)):
                said = _bigrams(record.text for record in suffix if record.kind == "user")
                scored += [(_similarity(said, hit.said), hit) for hit in hits]
        picked: dict[tuple[str | None, ...], str] = {}
        left = self.settings.max_tokens
        for _, hit in sorted(scored, key=lambda pair: -pair[0]):
            if hit.thoughts not in picked:
                left -= count_tokens(hit.text)
                if left < 0 and picked:
                    break
                picked[hit.thoughts] = hit.text
        return {"policies": "\n".join(picked.values())}


def _bigrams(texts: Iterable[str]) -> frozenset[str]:
    """Pairs of characters, which need no tokenizer in any language."""
    padded = [f" {text.casefold()} " for text in texts]
    return frozenset(text[n : n + 2] for text in padded for n in range(len(text) - 1))


def _similarity(these: frozenset[str], those: frozenset[str]) -> float:
    return len(these & those) / (len(these) + len(those) or 1)


def _render(title: str, window: list[Step]) -> str:
    lines = [f"# {title}"]
    for step in window:
        lines += [f"thought:{step.thought}"] if step.thought else []
        lines += [f"{step.name}:{step.result[0]}"] if step.result else []
    return "\n".join(lines) + "\n"
