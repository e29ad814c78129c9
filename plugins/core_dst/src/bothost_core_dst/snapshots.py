"""Write down a state with as much of its history as policies and rewinds are likely to need."""

from collections.abc import Iterable
from itertools import islice, repeat
from operator import attrgetter
from typing import Any

import msgspec
from msgspec.structs import replace

from bothost.jsonio import JsonObject
from bothost_core_dst.state import Heard, Lasting, Moment

REWINDABLE_ACTIONS = 16
"""Going back further than this from a snapshot still works, by folding the whole log."""

_LINKS = ("before", "story_before")
_EMPTY: dict[str, Any] = {}
_NO_LASTING = Lasting()


def _columns_by_type() -> dict[Any, list[str]]:
    columns: dict[Any, list[str]] = {}
    for field in msgspec.structs.fields(Moment):
        if field.name not in ("defaults", *_LINKS):
            columns.setdefault(list[field.type], []).append(field.name)  # type: ignore[name-defined]
    return columns


_COLUMNS = _columns_by_type()


def write(state: Moment, horizon: int) -> JsonObject:
    """A column for each field, with a row for each moment."""
    line = _chain(state, "before", REWINDABLE_ACTIONS + horizon + 1)
    whole = {id(moment) for moment in line[:REWINDABLE_ACTIONS]}
    story = _chain(state, "story_before", REWINDABLE_ACTIONS + horizon + 1)
    moments = sorted({id(m): m for m in line + story}.values(), key=attrgetter("index"))
    rows = {id(moment): row for row, moment in enumerate(moments)}
    columns = {link: [rows.get(id(getattr(m, link))) for m in moments] for link in _LINKS}

    brief: dict[int, Heard] = {}
    kept = [
        replace(moment, lasting=_NO_LASTING) if id(moment) in whole else _seal(moment, brief)
        for moment in moments[:-1]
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


def read(snapshot: JsonObject, initial: Moment) -> Moment:
    columns = snapshot["columns"]
    cells: dict[str, Iterable[Any]] = {"defaults": repeat(initial.defaults)}
    for (shape, names), stored in zip(_COLUMNS.items(), snapshot["pools"], strict=True):
        pool = msgspec.convert(stored, shape)
        cells |= {name: [pool[number] for number in columns[name]] for name in names}
    moments: list[Moment] = []
    # The links are followed as the rows are read, and point only at earlier rows.
    cells |= {link: (None if n is None else moments[n] for n in columns[link]) for link in _LINKS}
    for row in zip(*(cells[name] for name in Moment.__struct_fields__), strict=False):
        moments.append(Moment(*row))
    return moments[-1]


def _chain(state: Moment, link: str, length: int) -> list[Moment]:
    chain = [state]
    for moment in islice(chain, length - 1):
        if earlier := getattr(moment, link):
            chain.append(earlier)
    return chain


def _seal(moment: Moment, brief: dict[int, Heard]) -> Moment:
    """Keep only what its situations are made of. `brief` shares the shortened messages."""
    for heard in (moment.heard, moment.story_heard):
        if id(heard) not in brief:
            brief[id(heard)] = replace(heard, parse_data=None)
    return replace(
        moment,
        sealed=True,
        lasting=_NO_LASTING,
        message=brief[id(moment.heard)],
        heard=brief[id(moment.heard)],
        story_heard=brief[id(moment.story_heard)],
        loop=moment.loop and replace(moment.loop, trigger_message=_EMPTY),
        filled=_EMPTY,
        carried=_EMPTY,
        passing_notes=_EMPTY,
    )
