"""Find the flow that a message asks for by its name, description and examples, with no LLM."""

import asyncio
from enum import Enum
from typing import Any

import numpy as np

from bothost import Component, Message
from bothost.answers import find_values, pattern_of
from bothost.commands import CommandProcessor, CommandRequest, FlowInfo
from bothost.parts import LenientSettings, Spec
from bothost.questions import Check
from bothost_flows.similarity import MAX_CHARACTERS, NgramIndex, Scores, Spelling, VectorIndex

LEXICAL_SHARE = 0.2
UNSEEN_WEIGHT = 0.5
"""An unknown word is often only a value."""
VERBATIM = 0.9
"""N-grams that are this sure need no encoder."""
HINT = 0.15
"""Nor does a likely answer that has fewer in common with any flow."""
MARGIN = 0.04
"""Flows whose scores are this close are offered as a choice."""
OPPOSITE = 0.2
"""What "Book a table" loses to "Cancel a table" if a message cancels, and the other way round."""
CANDIDATES = 20
SURE_INTENT = 0.7
SURE_INTENT_OF_ANSWER = 0.95
"""A classifier has seen no answers, and so is easily misled by one."""
_PREAMBLE = frozenset({"filler", "polite", "second_thought"})


class Bar(Enum):
    """The score that a flow needs: with the encoder, and with n-grams alone."""

    LOW = (0.4, 0.33)
    MEDIUM = (0.5, 0.45)
    HIGH = (0.58, 0.55)
    HIGHEST = (0.68, 0.68)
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
        is_english = context.blueprint.language.lower().startswith("en")
        self._is_multilingual = "model" in given or not is_english
        words = context.language.words
        self._cancelling = pattern_of([*words["cancel"], *words["refusal"]])
        self._embedder = None
        if is_local and "onnx" in context.registry.names("models"):
            chosen = {key: given[key] for key in given.keys() & {"model", "file", "pooling"}}
            self._embedder = context.connect("models", Spec("onnx", chosen))

    def process(self, messages: list[Message]) -> None:
        """The match depends on the conversation, so `AnswerReader` asks for it."""

    async def start(self) -> None:
        [processor] = self.context.model.parts_of(CommandProcessor)
        self._flows = list(processor.flows.values())
        groups = [_texts(flow) for flow in self._flows]
        self._undoing = np.array([any(map(self._cancelling.match, group[:2])) for group in groups])
        await asyncio.to_thread(self._index_words, groups)
        self._vectors = VectorIndex(groups, self._embedder) if self._embedder and groups else None
        if self._vectors:
            await self._vectors.build()

    def _index_words(self, groups: list[list[str]]) -> None:
        self._spelling = Spelling(text for group in groups for text in group)
        self._ngrams = NgramIndex([[*map(self._gist, group)] for group in groups], UNSEEN_WEIGHT)

    def is_for_a_rule(self, request: CommandRequest) -> bool:
        intent = request.view.state.latest_message["intent"]
        is_answer = request.question and not self.context.language.is_question(request.text)
        needed = SURE_INTENT_OF_ANSWER if is_answer else SURE_INTENT
        return (
            intent.get("confidence", 1) >= needed
            and intent.get("name") in self.settings.rule_intents
        )

    async def match(
        self, request: CommandRequest, text: str, bar: Bar, may_be_answer: bool = False
    ) -> list[FlowInfo]:
        """The best flow that may start, and those that are as good. None if it fits too badly."""
        text = text[:MAX_CHARACTERS]
        # An answer's words are often unknown, and no slips.
        scores = self._ngrams.scores(
            self._gist(text if may_be_answer else self._spelling.corrected(text))
        )
        best, needed = scores.max(initial=0), bar.value[1]
        is_settled = best >= VERBATIM or (may_be_answer and best < HINT)
        if not is_settled and (meanings := await self._meanings(text)) is not None:
            if may_be_answer:  # to an encoder, a name that it does not know is like a greeting
                meanings = np.where(scores >= HINT, meanings, 0)
            scores, needed = LEXICAL_SHARE * scores + (1 - LEXICAL_SHARE) * meanings, bar.value[0]
        elif not (is_settled or may_be_answer):
            scores = np.maximum(scores, self._ngrams.scores(await self._without_values(text)))
        under_way, found = {flow.id for flow in request.in_progress}, list[int]()
        ranks = scores - OPPOSITE * (self._undoing != self._cancels(text)) * (best < VERBATIM)
        fitting = np.flatnonzero(np.where(self._undoing, ranks, scores) >= needed)
        for row in fitting[np.argsort(-ranks[fitting])][:CANDIDATES]:
            if found and ranks[row] < ranks[found[0]] - MARGIN:
                break
            if self._flows[row].id in under_way or request.can_start(self._flows[row].id):
                found.append(row)
        return [self._flows[row] for row in found]

    def undoes(self, flow: FlowInfo) -> bool:
        """Whether users may well ask for it with "cancel" or "I don't want"."""
        return any(map(self._cancels, _texts(flow)))

    def _cancels(self, text: str) -> bool:
        return self._cancelling.search(text[:MAX_CHARACTERS]) is not None

    async def _meanings(self, text: str) -> Scores | None:
        # To the English encoder, all Chinese sentences are alike.
        is_latin = all(letter < "\u0250" for letter in text[:100] if letter.isalpha())
        if not (self._vectors and (is_latin or self._is_multilingual)):
            return None
        self.context.bot.spawn(self._vectors.build())  # if that has failed so far
        return await self._vectors.scores(text)

    async def _without_values(self, text: str) -> str:
        for check in Check(type="date"), Check(type="number"):
            for start, end, _ in await find_values(text, self.context, check):
                text = text[:start] + " " * (end - start) + text[end:]
        return self._gist(text)

    def _gist(self, text: str) -> str:
        """Without "I would like to", which any request may have."""
        phrases = self.context.language.phrases(text, 0, MAX_CHARACTERS)
        telling = [phrase for phrase in phrases if not phrase.lists & _PREAMBLE]
        return text[telling[0].start :] if len(telling) > 1 else text


def _texts(flow: FlowInfo) -> list[str]:
    name = flow.name.replace("_", " ")
    return [name, flow.description or name, *flow.examples]
