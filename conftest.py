import gc
import os
import shutil
import sys
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from unittest.mock import Mock

import pytest

from bothost_stores.testing import (
    ThrowawayMariaDb,
    ThrowawayMongoDb,
    ThrowawayPostgreSql,
    ThrowawayRedis,
    throwaway,
)

# Tests already run on every core, and BLAS threads that wait for one spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(50_000)  # as in the server: full collections of this large process are slow


@pytest.fixture(scope="session", autouse=True)
def remembered_entry_points():
    """Reading every package's metadata for each bot would take a tenth of the suite's time."""
    scan = cache(lambda group, folders: entry_points(group=group))

    def find(group):
        folders = filter(Path.is_dir, map(Path, sys.path))
        return scan(group, tuple((folder, folder.stat().st_mtime_ns) for folder in folders))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bothost._loading.plugins.entry_points", find)
        yield


@pytest.fixture(scope="session", autouse=True)
def quick_swaps():
    """A bot collects garbage after it swaps its model, which takes seconds in this process."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bothost._runtime.bot.gc", Mock())
        yield


@pytest.fixture(scope="session")
def shared():
    """Finds third-party bots and data, which are not in the repository, or skips the test."""
    folder = Path(os.environ.get("BOTHOST_SHARED", Path(__file__).parent.parent / "shared"))

    def find(relative):
        if not (folder / relative).exists():
            pytest.skip(f"{relative} is not in {folder}; see CONTRIBUTING.md")
        return folder / relative

    return find


@pytest.fixture
async def chromium_page():
    """A script's error fails the test. Name it after a server's fixture, so that it ends first."""
    from playwright.async_api import async_playwright, expect

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    async with async_playwright() as playwright:
        launch = playwright.chromium.launch
        browser = await launch(executable_path=chromium, args=["--disable-quic"])
        page, faults = await (await browser.new_context()).new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line))
        expect.set_options(timeout=20_000)
        yield page
        await browser.close()
    assert faults == []


# Mark a test that uses one of these xdist_group("servers"), so that each is started once.


@pytest.fixture(scope="session")
def postgresql():
    with throwaway(ThrowawayPostgreSql, "--fsync=off", "--extra_float_digits=0") as server:
        yield server


@pytest.fixture(scope="session")
def mysql():
    with throwaway(ThrowawayMariaDb) as server:
        yield server


@pytest.fixture(scope="session")
def redis():
    with throwaway(ThrowawayRedis) as server:
        yield server


@pytest.fixture(scope="session")
def mongod():
    with throwaway(ThrowawayMongoDb) as server:
        yield server
