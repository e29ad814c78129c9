"""Write YAML that bothost reads back as it was meant."""

import re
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


def unused_path(folder: Path, stem: str) -> Path:
    stem = re.sub(r"\W+", "_", stem)[:60]
    path, number = folder / f"{stem}.yml", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}_{number}.yml"
    return path
