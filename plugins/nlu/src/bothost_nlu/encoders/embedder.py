"""An ONNX encoder as a service, for knowledge bases and other plugins."""

import asyncio
import logging
import threading
from collections.abc import Sequence

from bothost.jsonio import dumps
from bothost.services import Embedder
from bothost_nlu.encoders.onnx import OnnxEncoder, open_encoder
from bothost_nlu.encoders.sources import OnnxSettings, OnnxSource
from bothost_nlu.encoders.vectors import Vectors

logger = logging.getLogger(__name__)


class OnnxEmbedder(Embedder):
    settings: OnnxSettings

    def prepare(self) -> None:
        self._source = OnnxSource(self.settings, self.context.root, self.where)
        self._encoder: OnnxEncoder | None = None
        self._loading = threading.Lock()

    @property
    def identity(self) -> str:
        return dumps(["onnx", self.settings.model_dump(), self._source.stamp()]).decode()

    async def embed(self, texts: Sequence[str]) -> Vectors:
        return await asyncio.to_thread(self._embed, texts)

    def _embed(self, texts: Sequence[str]) -> Vectors:
        with self._loading:
            if self._encoder is None:
                files = self._source.read(logger.info, self.context.connections.may_download)
                self._encoder = open_encoder(files, self.settings.pooling)
        return self._encoder.encode(texts)
