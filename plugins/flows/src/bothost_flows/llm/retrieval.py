"""Rank flows by how well they fit a text, so that a prompt need not hold them all."""

from collections.abc import Iterable

import numpy as np

from bothost.commands import FlowInfo
from bothost.services import Embedder
from bothost_flows.similarity import NgramIndex, VectorIndex, first_rows

LEXICAL_WEIGHT = 0.5
"""Beside the similarity of the vectors. It finds names, and languages that the encoder lacks."""


class FlowIndex:
    def __init__(self, flows: Iterable[FlowInfo], embedder: Embedder | None) -> None:
        self._flows = list(flows)
        groups = [_texts(flow) for flow in self._flows]
        self._first_rows = first_rows(groups)
        self._ngrams = NgramIndex([[" ".join(group)] for group in groups])
        singles = [[text] for group in groups for text in group]
        self._vectors = VectorIndex(singles, embedder) if embedder else None

    async def embed_flows(self) -> None:
        if self._vectors:
            await self._vectors.build()

    async def ranked(self, text: str) -> list[FlowInfo]:
        scores = LEXICAL_WEIGHT * self._ngrams.scores(text)
        if self._vectors and (meanings := await self._vectors.scores(text)) is not None:
            scores += np.maximum.reduceat(meanings, self._first_rows)
        return [self._flows[row] for row in np.argsort(-scores, kind="stable")]


def _texts(flow: FlowInfo) -> list[str]:
    asked = ". ".join(question.description for question in flow.questions.values())
    title = f"{flow.name.replace('_', ' ')}: {flow.description}"
    return [title, *([f"{title} {asked}"] if asked.strip(". ") else []), *flow.examples]
