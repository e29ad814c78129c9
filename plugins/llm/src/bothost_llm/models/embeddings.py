"""An embedder behind OpenAI's embeddings API."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from pydantic import PositiveInt

from bothost.client import Response
from bothost.services import Embedder
from bothost_llm.models.transport import ServerSettings, Transport


class EmbedderSettings(ServerSettings):
    batch_size: PositiveInt = 64
    dimensions: PositiveInt | None = None


class _Vector(Struct):
    embedding: list[float]
    index: int = 0


class _Vectors(Struct):
    data: list[_Vector]


class OpenAiEmbedder(Embedder):
    settings: EmbedderSettings

    def prepare(self) -> None:
        self._transport = Transport(self.name, self.settings, self.context, "embeddings")

    @property
    def identity(self) -> str:
        return f"openai:{self.settings.model}:{self.settings.dimensions or ''}"

    async def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if not texts:
            return np.zeros((0, self.settings.dimensions or 0), np.float32)
        size = self.settings.batch_size
        batches = [await self._batch(texts[n : n + size]) for n in range(0, len(texts), size)]
        rows = np.concatenate(batches)
        rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
        return rows

    async def _batch(self, texts: Sequence[str]) -> NDArray[np.float32]:
        async def read(response: Response) -> NDArray[np.float32]:
            vectors = (await response.read()).json(_Vectors).data
            if len(vectors) != len(texts) or len({len(v.embedding) for v in vectors}) != 1:
                raise response.broken("it does not have one vector for each text.")
            vectors.sort(key=lambda vector: vector.index)
            return np.array([vector.embedding for vector in vectors], np.float32)

        body = self.settings.model_dump(include={"model", "dimensions"}, exclude_none=True)
        # An empty text would be refused.
        return await self._transport.post({**body, "input": [t or " " for t in texts]}, read)
