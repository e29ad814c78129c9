"""An ONNX encoder as a service, for knowledge bases and other plugins."""

import asyncio
import logging
import threading
from collections.abc import Sequence
from functools import cached_property

from bothost.jsonio import dumps
from bothost.services import Embedder
from bothost_nlu.encoders.onnx import OnnxEncoder, open_encoder
from bothost_nlu.encoders.sources import ENGLISH, FORMER_DEFAULT, OnnxSettings, OnnxSource
from bothost_nlu.encoders.vectors import Vectors

logger = logging.getLogger(__name__)


class EmbedderSettings(OnnxSettings):
    language: str | None = None
    """Chooses the default model, in place of the bot's."""


class OnnxEmbedder(Embedder):
    settings: EmbedderSettings

    def prepare(self) -> None:
        self._encoder: OnnxEncoder | None = None
        self._loading = threading.Lock()

    @property
    def identity(self) -> str:
        settings, source = self.settings, self._source
        # The two are so alike that an index needs no new vectors.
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
        language = settings.language or context.blueprint.language
        source = OnnxSource(settings, context.root, self.where, language)
        if source.is_at_hand or not (former := source.former_default()):
            return source
        return source if context.connections.may_download and source.is_reachable() else former

    def _open(self) -> OnnxEncoder:
        with self._loading:
            if self._encoder is None:
                files = self._source.read(logger.info, self.context.connections.may_download)
                self._encoder = open_encoder(files, self.settings.pooling)
        return self._encoder
