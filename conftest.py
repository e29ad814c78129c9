import os
from pathlib import Path

import pytest

# Tests already run on every core, and BLAS threads that wait for one spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def shared():
    """Finds third-party bots and data, which are not in the repository, or skips the test."""
    folder = Path(os.environ.get("BOTHOST_SHARED", Path(__file__).parent.parent / "shared"))

    def find(relative):
        if not (folder / relative).exists():
            pytest.skip(f"{relative} is not in {folder}; see CONTRIBUTING.md")
        return folder / relative

    return find
