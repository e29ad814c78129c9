"""Write down a state with as much of its history as policies and rewinds are likely to need."""

from collections.abc import Iterable
from itertools import islice, repeat
from operator import attrgetter
from typing import Any

import msgspec
from msgspec.structs import replace

from bothost.jsonio import JsonObject
from bothost_core_dst.state import DialogueState, Persistent, UserMessage

REWINDABLE_ACTIONS = 16
"""Going back further than this from a snapshot still works, by folding the rewindable log."""

_LINKS = ("before", "story_before")
_EMPTY: dict[str, Any] = {}
_NO_PERSISTENT = Persistent()


def _columns_by_type() -> dict[Any, list[str]]:
    columns: dict[Any, list[str]] = {}
    for field in msgspec.structs.fields(DialogueState):
        if field.name not in ("defaults", *_LINKS):
            columns.setdefault(list[field.type], []).append(field.name)  # type: ignore[name-defined]
    return columns


_COLUMNS = _columns_by_type()


def write(state: DialogueState, horizon: int) -> JsonObject:
    """A column for each field, with a row for each state."""
    line = _chain(state, "before", REWINDABLE_ACTIONS + horizon + 1)
    rewindable = {id(past) for past in line[:REWINDABLE_ACTIONS]}
    story = _chain(state, "story_before", REWINDABLE_ACTIONS + horizon + 1)
    states = sorted({id(m): m for m in line + story}.values(), key=attrgetter("index"))
    rows = {id(past): row for row, past in enumerate(states)}
    columns = {link: [rows.get(id(getattr(m, link))) for m in states] for link in _LINKS}

    shortened: dict[int, UserMessage] = {}
    kept = [
        replace(past, persistent=_NO_PERSISTENT)
        if id(past) in rewindable
        else _as_history(past, shortened)
        for past in states[:-1]
    ] + [state]
    # States share most of their values, so each is written once and referred to by number.
    pools = []
    for names in _COLUMNS.values():
        cells = {name: list(map(attrgetter(name), kept)) for name in names}
        distinct = {id(value): value for column in cells.values() for value in column}
        numbers = {key: number for number, key in enumerate(distinct)}
        columns |= {name: [numbers[id(value)] for value in cells[name]] for name in names}
        pools.append(list(distinct.values()))
    return {"pools": msgspec.to_builtins(pools), "columns": columns}


def read(snapshot: JsonObject, initial: DialogueState) -> DialogueState:
    columns = snapshot["columns"]
    cells: dict[str, Iterable[Any]] = {"defaults": repeat(initial.defaults)}
    for (shape, names), stored in zip(_COLUMNS.items(), snapshot["pools"], strict=True):
        pool = msgspec.convert(stored, shape)
        cells |= {name: [pool[number] for number in columns[name]] for name in names}
    states: list[DialogueState] = []
    # The links are followed as the rows are read, and point only at earlier rows.
    cells |= {link: (None if n is None else states[n] for n in columns[link]) for link in _LINKS}
    for row in zip(*(cells[name] for name in DialogueState.__struct_fields__), strict=False):
        states.append(DialogueState(*row))
    return states[-1]


def _chain(state: DialogueState, link: str, length: int) -> list[DialogueState]:
    chain = [state]
    for past in islice(chain, length - 1):
        if earlier := getattr(past, link):
            chain.append(earlier)
    return chain


def _as_history(state: DialogueState, shortened: dict[int, UserMessage]) -> DialogueState:
    """Keep only what its situations are made of. `shortened` shares the shortened messages."""
    for message in (state.visible_message, state.story_message):
        if id(message) not in shortened:
            shortened[id(message)] = replace(message, parse_data=None)
    return replace(
        state,
        history_only=True,
        persistent=_NO_PERSISTENT,
        message=shortened[id(state.visible_message)],
        visible_message=shortened[id(state.visible_message)],
        story_message=shortened[id(state.story_message)],
        stack=tuple(replace(frame, data=_EMPTY) for frame in state.stack),
        filled=_EMPTY,
        carried=_EMPTY,
        session_notes=_EMPTY,
    )
