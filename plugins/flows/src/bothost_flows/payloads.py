"""The commands that a button sends."""

import re
from collections.abc import Mapping

from bothost.commands import (
    CancelFlow,
    Command,
    GoBack,
    HumanHandoff,
    SetSlot,
    SkipQuestion,
    StartFlow,
)
from bothost_core_dst.shorthand import read_slot_payload

_START = re.compile(r"/StartFlow\(([\w-]+)\)")
_PLAIN: dict[str, Command] = {
    "/cancel": CancelFlow(),
    "/CancelFlow()": CancelFlow(),
    "/GoBack()": GoBack(),
    "/SkipQuestion()": SkipQuestion(),
    "/HumanHandoff()": HumanHandoff(),
}


def commands_in(text: str) -> list[Command]:
    if not text.startswith("/"):
        return []
    if values := read_slot_payload(text):
        return [SetSlot(slot, value) for slot, value in values.items()]
    if start := _START.fullmatch(text):
        return [StartFlow(start[1])]
    return [_PLAIN[text]] if text in _PLAIN else []


def as_pressed(text: str, buttons: Mapping[str, str]) -> str:
    """Typing what a button says is pressing it."""
    typed = text.casefold()
    return next((p for title, p in buttons.items() if title.strip().casefold() == typed), text)
