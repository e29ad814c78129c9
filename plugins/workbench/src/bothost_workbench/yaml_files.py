"""Write YAML that bothost reads back as it was meant."""

import re
from pathlib import Path

import yaml

from bothost import BotError

_PLAIN = re.compile(r"[^\W\d][^\n]*")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    # PyYAML writes YAML 1.1, in which 1e3 and 08 need no quotes.
    style = "|" if text.endswith("\n") else None if _PLAIN.fullmatch(text) else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)


def write_yaml(path: Path, document: object, heading: str = "") -> None:
    """Replace the file in one step, so that a reloading server never reads half of it."""
    text = yaml.dump(document, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=1000)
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
