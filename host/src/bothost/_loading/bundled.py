"""What the bundled plugins offer, so that a message can name one that is not installed."""

from functools import cache
from pathlib import Path

from bothost.documents import Section, read_yaml
from bothost.hookspecs import ANY_CLASS


def bundled_plugins(kind: str, name: str | None) -> dict[str, str]:
    """Those that offer this part, or any of its kind, each with how to install it."""
    name = ANY_CLASS if name and "." in name else name
    return {
        plugin: (
            f"The package {entry['package']} is not installed. "
            f"In a clone of bothost, run 'pip install {entry['folders']}'."
        )
        for plugin, entry in _table().items()
        if kind in entry and name in (None, *entry[kind])
    }


@cache
def _table() -> Section:
    return read_yaml(Path(__file__).with_name("bundled.yml"), "bundled.yml")
