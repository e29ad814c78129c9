"""A local cross-encoder as a service, with which knowledge bases judge passages."""

import asyncio
import logging
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from bothost import BotError, Settings
from bothost.services.retrieval import Reranker
from bothost_nlu.encoders.onnx import OnnxEncoder, open_encoder
from bothost_nlu.encoders.sources import OnnxSettings, OnnxSource

ENGLISH = "cross-encoder/ms-marco-MiniLM-L6-v2"
MULTILINGUAL = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
_OFFSETS = {ENGLISH: 2.5, MULTILINGUAL: 0.5}
"""Added to a model's logits, which are low for questions that are not worded as web searches."""

logger = logging.getLogger(__name__)

_scorers = ThreadPoolExecutor(max(1, (os.cpu_count() or 1) - 1), "reranker")
"""In asyncio's own threads, a burst of questions would hold up every other turn."""
_loading = threading.Lock()
_opened: dict[str, OnnxEncoder] = {}
"""Models of the Hub by name, which all bases share and a reloaded bot keeps."""


class CrossEncoderSettings(Settings):
    model: str | None = None
    english_only: bool = False
    """Chooses the default model."""


class CrossEncoder(Reranker):
    settings: CrossEncoderSettings

    def prepare(self) -> None:
        name = self.settings.model or (ENGLISH if self.settings.english_only else MULTILINGUAL)
        self._source = OnnxSource(OnnxSettings(model=name), self.context.root, self.where)
        self._opened = {} if self._source.local_paths() else _opened

    async def load(self) -> None:
        await asyncio.to_thread(self._open)

    async def score(self, query: str, texts: Sequence[str]) -> list[float]:
        logits = await asyncio.wrap_future(
            _scorers.submit(lambda: self._open().score_pairs(query, texts))
        )
        return [float(row[-1]) + _OFFSETS.get(self._source.name, 0) for row in logits]

    def _open(self) -> OnnxEncoder:
        name = self._source.name
        with _loading:
            if name not in self._opened:
                files = self._source.read(logger.info, self.context.connections.may_download)
                if not (encoder := open_encoder(files)).is_classifier:
                    raise BotError(f"{name} is not a cross-encoder.")
                self._opened[name] = encoder
        return self._opened[name]
