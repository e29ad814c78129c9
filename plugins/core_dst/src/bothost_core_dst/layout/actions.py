"""Decide what runs for each name under `actions:`."""

from collections.abc import Collection
from typing import Any

from bothost.documents import Where, as_written
from bothost.parts import Spec
from bothost.problems import Problems
from bothost_core_dst.layout.shapes import Entry, merged, settings_of


def described(kind: str, settings: dict[Any, Any], where: Where | None) -> Spec:
    description = str(as_written(settings, "description") or "").strip()
    return Spec(kind, merged(settings, without=["description"]), where, description)


def read_action(
    entry: Entry, implied: Spec | None, offered: Collection[str], problems: Problems
) -> Spec:
    """`implied` is what the name means if it is not listed, and `offered` are plugins' actions."""
    settings = merged(settings_of(entry, problems), without=["send_domain"])
    if "type" in settings:
        return described(str(settings["type"]), merged(settings, without=["type"]), entry.where)
    if "function" in settings:
        return described("function", settings, entry.where)
    if entry.name in offered:
        return described(entry.name, settings, entry.where)
    if entry.name.startswith("utter_"):
        return described(implied.type if implied else "response", settings, entry.where)
    if implied and implied.type not in ("form", "response"):
        listed = described(implied.type, merged(implied.settings, settings), implied.where)
        listed.description = listed.description or implied.description
        return listed
    return described("custom", settings, entry.where)
