"""Write down a state with as much of its history as policies and rewinds are likely to need."""

from itertools import count, islice
from typing import Any

import msgspec
from msgspec.structs import replace

from bothost.jsonio import JsonObject
from bothost_core_dst.state import Heard, Lasting, Moment

REWINDABLE_ACTIONS = 16
"""Going back further than this from a snapshot still works, by folding the whole log."""

_LINKS = ("before", "story_before")
_FIELDS = [f for f in msgspec.structs.fields(Moment) if f.name not in ("defaults", *_LINKS)]
_NO_LASTING = Lasting()
_EMPTY: dict[str, Any] = {}


def write(state: Moment, horizon: int) -> JsonObject:
    line = _chain(state, "before", REWINDABLE_ACTIONS + horizon + 1)
    whole = {id(moment) for moment in line[:REWINDABLE_ACTIONS]}
    story = _chain(state, "story_before", REWINDABLE_ACTIONS + horizon + 1)
    moments = sorted({id(m): m for m in line + story}.values(), key=lambda m: m.index)
    rows = {id(moment): row for row, moment in enumerate(moments)}

    # States share most of their values, so each is written once and referred to by number.
    values: dict[int, tuple[int, Any]] = {}
    numbers = count()
    brief: dict[int, Heard] = {}

    def number(value: Any) -> int:
        if id(value) not in values:
            values[id(value)] = next(numbers), value
        return values[id(value)][0]

    table = []
    for moment in moments:
        links = [rows.get(id(getattr(moment, link))) for link in _LINKS]
        kept = moment if id(moment) in whole else _seal(moment, brief)
        if moment is not state:
            kept = replace(kept, lasting=_NO_LASTING)
        table.append([*links, *(number(getattr(kept, field.name)) for field in _FIELDS)])
    plain = msgspec.to_builtins([value for _, value in values.values()])
    return {"values": plain, "moments": table}


def read(snapshot: JsonObject, initial: Moment) -> Moment:
    stored = snapshot["values"]
    values: dict[tuple[int, object], Any] = {}
    moments: list[Moment] = []
    for row in snapshot["moments"]:
        links = zip(_LINKS, row, strict=False)
        fields: JsonObject = {link: None if n is None else moments[n] for link, n in links}
        for field, number in zip(_FIELDS, row[len(_LINKS) :], strict=True):
            if (number, field.type) not in values:
                values[number, field.type] = msgspec.convert(stored[number], field.type)
            fields[field.name] = values[number, field.type]
        moments.append(replace(initial, **fields))
    return moments[-1]


def _chain(state: Moment, link: str, length: int) -> list[Moment]:
    chain = [state]
    for moment in islice(chain, length - 1):
        if earlier := getattr(moment, link):
            chain.append(earlier)
    return chain


def _seal(moment: Moment, brief: dict[int, Heard]) -> Moment:
    """Keep only what its situations are made of."""

    def shorten(heard: Heard) -> Heard:
        if id(heard) not in brief:
            brief[id(heard)] = replace(heard, parse_data=None)
        return brief[id(heard)]

    return replace(
        moment,
        sealed=True,
        message=shorten(moment.heard),
        heard=shorten(moment.heard),
        story_heard=shorten(moment.story_heard),
        loop=moment.loop and replace(moment.loop, trigger_message=_EMPTY),
        filled=_EMPTY,
        carried=_EMPTY,
        passing_notes=_EMPTY,
    )
