"""An ONNX encoder as a service, for knowledge bases and other plugins."""

import asyncio
import logging
import threading
from collections.abc import Sequence
from functools import cached_property

from bothost.jsonio import dumps
from bothost.services import Embedder
from bothost_nlu.encoders.onnx import OnnxEncoder, open_encoder
from bothost_nlu.encoders.sources import ENGLISH, OnnxSettings, OnnxSource
from bothost_nlu.encoders.vectors import Vectors

FORMER_DEFAULT = "Xenova/all-MiniLM-L6-v2"
"""An export of the English default. Indexes of version 0.1 were made with it, in any language."""

logger = logging.getLogger(__name__)


class OnnxEmbedder(Embedder):
    settings: OnnxSettings

    def prepare(self) -> None:
        self._encoder: OnnxEncoder | None = None
        self._loading = threading.Lock()

    @property
    def identity(self) -> str:
        settings, source = self.settings, self._source
        name = FORMER_DEFAULT if source.name == ENGLISH else source.name
        chosen = {"model": name, "file": settings.file, "pooling": settings.pooling or "mean"}
        return dumps(["onnx", chosen, source.stamp()]).decode()

    async def embed(self, texts: Sequence[str]) -> Vectors:
        return await asyncio.to_thread(lambda: self._open().encode(texts, as_documents=True))

    async def embed_queries(self, texts: Sequence[str]) -> Vectors:
        return await asyncio.to_thread(lambda: self._open().encode(texts))

    @cached_property
    def _source(self) -> OnnxSource:
        """A host that cannot get today's default goes on with the former one, if it has that."""
        context, settings = self.context, self.settings
        source = OnnxSource(settings, context.root, self.where, context.blueprint.language)
        if settings.model or source.is_at_hand:
            return source
        changed = settings.model_copy(update={"model": FORMER_DEFAULT})
        former = OnnxSource(changed, context.root, self.where)
        if former.is_at_hand and not (context.connections.may_download and source.is_reachable()):
            return former
        return source

    def _open(self) -> OnnxEncoder:
        with self._loading:
            if self._encoder is None:
                files = self._source.read(logger.info, self.context.connections.may_download)
                self._encoder = open_encoder(files, self.settings.pooling)
        return self._encoder
