import re
import zlib
from contextlib import AsyncExitStack
from types import SimpleNamespace

import numpy as np
import pytest

from bothost import BotError, Settings, hookimpl
from bothost._loading.plugins import PluginRegistry
from bothost.app import read_project
from bothost.parts import Spec
from bothost.project import Source
from bothost.services import Embedder
from bothost.testing.bots import write_files


class WordSettings(Settings):
    size: int = 64
    label: str = "words"


def word_embedder():
    """A third party's embedder, which remembers what it was asked and can be made to fail."""

    class Words(Embedder):
        settings: WordSettings
        seen = []
        fails = False

        @property
        def identity(self):
            return self.settings.label

        async def embed(self, texts):
            if self.fails:
                raise BotError("The embedder is down.")
            self.seen.extend(texts)
            rows = np.full((len(texts), self.settings.size), 1e-3, np.float32)
            for row, text in zip(rows, texts, strict=True):
                for word in re.findall(r"\w+", text.lower()):
                    row[zlib.crc32(word.encode()) % len(row)] += 1
            return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    Words.plugin = {"words": SimpleNamespace(register_models=hookimpl(lambda: {"words": Words}))}
    return Words


@pytest.fixture
def embedder():
    return word_embedder()


@pytest.fixture
async def open_base(tmp_path, embedder):
    """Opens the base of a bot in `tmp_path`, with `docs` written to its `docs/` folder."""
    async with AsyncExitStack() as stack:

        async def opened(docs=None, settings="sources: [docs/]", words=None):
            write_files(tmp_path / "docs", docs or {})
            settings += "" if "reranker" in settings else ", reranker: false"
            write_files(tmp_path, {"bot.yml": f"knowledge: {{base: {{{settings}}}}}"})
            project = read_project(Source(tmp_path), PluginRegistry(extra=embedder.plugin))
            if words is not None:
                project.connections.services["models"] = {"words": Spec("words", words)}
            context = project.context()
            bases = context.services("knowledge")
            project.problems.raise_errors()
            stack.push_async_callback(context.client.close)
            stack.push_async_callback(bases["base"].stop)
            await bases["base"].sync()
            return bases["base"]

        yield opened
