"""Find the flow that a message asks for by its name, description and examples, with no LLM."""

import asyncio
from enum import Enum
from typing import Any

import numpy as np

from bothost import Component, Message
from bothost.commands import CommandProcessor, CommandRequest, FlowInfo
from bothost.parts import LenientSettings, Spec
from bothost_flows.similarity import MAX_CHARACTERS, NgramIndex, Scores, VectorIndex

LEXICAL_SHARE = 0.2
VERBATIM = 0.9
"""N-grams that are this sure need no encoder."""
HINT = 0.15
"""Nor does a likely answer that has fewer in common with any flow."""
MARGIN = 0.04
"""Flows whose scores are this close are offered as a choice."""
CANDIDATES = 20
SURE_INTENT = 0.7
_PREAMBLE = frozenset({"filler", "polite", "second_thought"})


class Bar(Enum):
    """The score that a flow needs: with the encoder, and with n-grams alone."""

    LOW = (0.4, 0.27)
    MEDIUM = (0.5, 0.4)
    HIGH = (0.58, 0.5)
    HIGHEST = (0.68, 0.65)
    VERBATIM = (0.85, 0.9)


class MatcherSettings(LenientSettings):
    """From the layout: the settings of the pipeline's `Encoder`, and the intents of rules."""

    encoder: dict[str, Any] = {}
    rule_intents: list[str] = []


class FlowMatcher(Component):
    settings: MatcherSettings

    def prepare(self) -> None:
        context, given = self.context, self.settings.encoder
        is_local = given.get("enabled", True) and not given.get("apibase")
        self._is_multilingual = is_local and "model" in given
        is_useful = self._is_multilingual or context.blueprint.language.lower().startswith("en")
        self._embedder = None
        if is_local and is_useful and "onnx" in context.registry.names("models"):
            chosen = {key: given[key] for key in given.keys() & {"model", "file", "pooling"}}
            self._embedder = context.connect("models", Spec("onnx", chosen))

    def process(self, messages: list[Message]) -> None:
        """The match depends on the conversation, so `AnswerReader` asks for it."""

    async def start(self) -> None:
        [processor] = self.context.model.parts_of(CommandProcessor)
        self._flows = list(processor.flows.values())
        groups = [list(dict.fromkeys(filter(None, texts_of(flow)))) for flow in self._flows]
        self._ngrams = await asyncio.to_thread(
            lambda: NgramIndex([[*map(self._gist, group)] for group in groups])
        )
        self._vectors = VectorIndex(groups, self._embedder) if self._embedder and groups else None
        if self._vectors:
            await self._vectors.build()

    def is_for_a_rule(self, request: CommandRequest) -> bool:
        intent = request.view.state.latest_message["intent"]
        is_sure = intent.get("confidence", 1) >= SURE_INTENT
        return is_sure and intent.get("name") in self.settings.rule_intents

    async def match(
        self, request: CommandRequest, text: str, bar: Bar, may_be_answer: bool = False
    ) -> list[FlowInfo]:
        """The best flow that may start, and those that are as good. None if it fits too badly."""
        scores = self._ngrams.scores(self._gist(text))
        best, needed = scores.max(initial=0), bar.value[1]
        is_settled = best >= VERBATIM or (may_be_answer and best < HINT)
        if not is_settled and (meanings := await self._meanings(text)) is not None:
            scores, needed = LEXICAL_SHARE * scores + (1 - LEXICAL_SHARE) * meanings, bar.value[0]
        under_way, found = {flow.id for flow in request.in_progress}, list[int]()
        for row in np.argsort(-scores)[:CANDIDATES]:
            if scores[row] < (scores[found[0]] - MARGIN if found else needed):
                break
            if self._flows[row].id in under_way or request.can_start(self._flows[row].id):
                found.append(row)
        return [self._flows[row] for row in found]

    async def _meanings(self, text: str) -> Scores | None:
        # To the default encoder, all Chinese sentences are alike.
        is_latin = all(letter < "\u0250" for letter in text[:100] if letter.isalpha())
        if not (self._vectors and (is_latin or self._is_multilingual)):
            return None
        self.context.bot.spawn(self._vectors.build())  # if that has failed so far
        return await self._vectors.scores(text)

    def _gist(self, text: str) -> str:
        """Without "I would like to", which any request may have."""
        phrases = self.context.language.phrases(text, 0, MAX_CHARACTERS)
        telling = [phrase for phrase in phrases if not phrase.lists & _PREAMBLE]
        return text[telling[0].start :] if len(telling) > 1 else text


def texts_of(flow: FlowInfo) -> list[str]:
    return [flow.name.replace("_", " "), flow.description, *flow.examples]
