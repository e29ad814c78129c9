"""An embedder behind OpenAI's embeddings API."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from pydantic import PositiveInt

from bothost.client import Response
from bothost.services import Embedder
from bothost_llm.models.transport import Refused, ServerSettings, Transport


class EmbedderSettings(ServerSettings):
    batch_size: PositiveInt = 64
    dimensions: PositiveInt | None = None


class _Vector(Struct):
    embedding: list[float]
    index: int | None = None


class _Vectors(Struct):
    data: list[_Vector]


class OpenAiEmbedder(Embedder):
    settings: EmbedderSettings

    def prepare(self) -> None:
        self._transport = Transport(self.name, self.settings, self.context, "embeddings")
        self._batch_size = self.settings.batch_size

    @property
    def identity(self) -> str:
        return f"openai:{self.settings.model}:{self.settings.dimensions or ''}"

    async def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if not texts:
            return np.zeros((0, self.settings.dimensions or 0), np.float32)
        rows = np.concatenate(await self._batches(texts))
        rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
        return rows

    async def _batches(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """Servers take from 10 to 2,048 texts at once, so a batch that is refused is halved."""
        batches, size, done = [], self._batch_size, 0
        while batch := texts[done : done + size]:
            try:
                batches.append(await self._batch(batch))
                done += len(batch)
            except Refused as refusal:
                if not (refusal.words and (size := len(batch) // 2)):
                    raise
        self._batch_size = min(size, self._batch_size)
        return batches

    async def _batch(self, texts: Sequence[str]) -> NDArray[np.float32]:
        async def read(response: Response) -> NDArray[np.float32]:
            vectors = (await response.read()).json(_Vectors).data
            if len(vectors) != len(texts) or len({len(v.embedding) for v in vectors}) != 1:
                raise response.broken("it does not have one vector for each text.")
            vectors.sort(key=lambda vector: vector.index or 0)
            return np.array([vector.embedding for vector in vectors], np.float32)

        body = self.settings.model_dump(include={"model", "dimensions"}, exclude_none=True)
        # An empty text would be refused.
        return await self._transport.post({**body, "input": [t or " " for t in texts]}, read)
