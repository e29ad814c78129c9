"""Vectors from an OpenAI-style `/embeddings` endpoint."""

import time
from collections.abc import Sequence

import msgspec
import numpy as np
from aiohttp import ClientError, ClientSession, ClientTimeout

from bothost.jsonio import loads_as
from bothost_nlu.encoders.vectors import Unavailable, Vectors, unit_length

TEXTS_A_REQUEST = 64
MAX_CHARACTERS = 1000
PAUSE_SECONDS = 10


class _Item(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Answer(msgspec.Struct):
    data: list[_Item]


class Endpoint:
    def __init__(self, apibase: str, model: str, key: str | None, timeout: float) -> None:
        self._url = f"{apibase.rstrip('/')}/embeddings"
        self._model = model
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._timeout = ClientTimeout(total=timeout)
        self._retry_at = 0.0
        self._failure = ""

    async def encode(self, texts: Sequence[str], http: ClientSession) -> Vectors:
        """After a failure it fails at once for a while, so that turns do not each wait."""
        if time.monotonic() >= self._retry_at:
            starts = range(0, len(texts), TEXTS_A_REQUEST)
            try:
                parts = [await self._ask(texts[i : i + TEXTS_A_REQUEST], http) for i in starts]
                return unit_length(np.concatenate(parts))
            except (ClientError, TimeoutError, ValueError) as error:
                # The client's own messages hold the address, which may hold a secret.
                cause = type(error).__name__ if isinstance(error, ClientError) else str(error)
                self._failure = cause or "no answer in time"
                self._retry_at = time.monotonic() + PAUSE_SECONDS
        raise Unavailable(f"The embeddings endpoint for {self._model} failed: {self._failure}.")

    async def _ask(self, texts: Sequence[str], http: ClientSession) -> Vectors:
        body = {"model": self._model, "input": [text[:MAX_CHARACTERS] or " " for text in texts]}
        async with http.post(
            self._url, json=body, headers=self._headers, timeout=self._timeout
        ) as response:
            if not response.ok:
                raise ValueError(f"status {response.status} {response.reason}")
            items = loads_as(_Answer, await response.read()).data
        if len(items) != len(texts):
            raise ValueError(f"{len(items)} vectors came for {len(texts)} texts")
        items.sort(key=lambda item: item.index)
        return np.array([item.embedding for item in items], np.float32)
