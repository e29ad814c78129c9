from contextlib import asynccontextmanager

import pytest

from bothost import BotError
from bothost._loading.plugins import PluginRegistry
from bothost._loading.project import open_project
from bothost.parts import Spec
from bothost.project import Source


@pytest.fixture(scope="session")
def opened():
    """`async with opened(folder, **settings) as store`."""
    registry = PluginRegistry(["stores"])

    @asynccontextmanager
    async def open_store(folder, type="sql", **settings):
        project = open_project(Source(folder), registry)
        store = project.context().connect("stores", Spec(type, settings))
        project.problems.raise_errors()
        await store.start()
        try:
            yield store
        finally:
            await store.stop()

    return open_store


@pytest.fixture
def refusal(opened):
    """Why a store does not start."""

    async def try_to_start(folder, **settings):
        with pytest.raises(BotError) as caught:
            async with opened(folder, **settings):
                pass
        return str(caught.value)

    return try_to_start
