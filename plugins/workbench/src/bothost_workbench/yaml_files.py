"""Write YAML that bothost reads back as it was meant."""

import re
from itertools import count
from pathlib import Path

from bothost import BotError
from bothost.documents import yaml_text


def write_yaml(path: Path, document: object, heading: str = "") -> None:
    """Replace the file in one step, so that a reloading server never reads half of it."""
    text = yaml_text(document)
    draft = path.with_name(f".{path.name}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(heading + text, encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        raise BotError(f"{path} cannot be written: {error.strerror}.") from error


def write_new_yaml(folder: Path, stem: str, document: object) -> Path:
    """In a file of its own, unless an earlier call has written the same."""
    stem, text = re.sub(r"\W+", "_", stem)[:60], yaml_text(document)
    paths = (folder / f"{stem}{f'_{n}' if n > 1 else ''}.yml" for n in count(1))
    path = next(p for p in paths if not p.exists() or p.read_text("utf-8", "replace") == text)
    write_yaml(path, document)
    return path
