"""Model archives as Rasa's scripts keep them: many in a folder, of which the newest counts."""

import time
import zipfile
from pathlib import Path

from bothost.errors import BotError

DEFAULT_FOLDER = "models"
SUFFIX = ".tar.gz"
"""Scripts name their models so. What bothost writes under that name is still its own zip."""
POSTED = "posted"
"""In the state folder: what `POST /model/train` has made."""


def file_name(name: str | None = None) -> str:
    return (name or time.strftime("%Y%m%d-%H%M%S")).removesuffix(SUFFIX) + SUFFIX


def find_model(path: Path, root: Path, state_folder: Path) -> Path | None:
    """The file that `path` means, or `None` for a `models/` with no model yet.

    What bothost keeps in its state folder counts as being in `models/`, where Rasa would put it.
    """
    default = root / DEFAULT_FOLDER
    if path.parent == default and (posted := state_folder / POSTED / path.name).is_file():
        return posted
    if not (path.is_dir() or path == default):
        return path
    files = [*path.glob(f"*{SUFFIX}"), *path.glob("*.zip")]
    if path == default:
        files += [*state_folder.glob("model.zip"), *state_folder.glob(f"{POSTED}/*{SUFFIX}")]
    elif not files:
        raise BotError(f"There is no model in {path}. Make one with: bothost train --out {path}")
    # One of Rasa's is chosen only for want of any other, and is then refused by name.
    return max(files, key=lambda file: (is_ours(file), file.stat().st_mtime_ns), default=None)


def is_ours(file: Path) -> bool:
    return zipfile.is_zipfile(file)
