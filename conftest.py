import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """Finds third-party bots and data, which are not in the repository, or skips the test."""
    folder = Path(os.environ.get("BOTHOST_SHARED", Path(__file__).parent.parent / "shared"))

    def find(relative):
        if not (folder / relative).exists():
            pytest.skip(f"{relative} is not in {folder}; see CONTRIBUTING.md")
        return folder / relative

    return find
