"""Start the flow whose description or examples a message resembles, with no LLM."""

import numpy as np

from bothost.commands import Command, CommandGenerator, CommandRequest, StartFlow
from bothost.parts import Spec
from bothost_flows.similarity import NgramIndex


class FlowMatcher(CommandGenerator):
    def prepare(self) -> None:
        self._embedder = self.context.connect("models", Spec("onnx"))
        self._vectors: np.ndarray | None = None

    async def generate(self, request: CommandRequest) -> list[Command]:
        if request.question or not self.flows:
            return []
        rows = [
            (f.id, t) for f in self.flows.values() for t in (f.name, f.description, *f.examples)
        ]
        texts = [text for _, text in rows]
        if not request.text.isascii():
            scores, needed = NgramIndex(texts).scores(request.text), 0.2
        else:
            if self._vectors is None:
                self._vectors = await self._embedder.embed(texts)
            scores = self._vectors @ (await self._embedder.embed([request.text]))[0]
            needed = 0.8 if self.context.language.is_question(request.text) else 0.55
        best = int(np.argmax(scores))
        return [StartFlow(rows[best][0])] if scores[best] >= needed else []
