import gc
import os
from pathlib import Path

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


@pytest.fixture(scope="session")
def shared():
    """Finds third-party bots and data, which are not in the repository, or skips the test."""
    folder = Path(os.environ.get("BOTHOST_SHARED", Path(__file__).parent.parent / "shared"))

    def find(relative):
        if not (folder / relative).exists():
            pytest.skip(f"{relative} is not in {folder}; see CONTRIBUTING.md")
        return folder / relative

    return find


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
