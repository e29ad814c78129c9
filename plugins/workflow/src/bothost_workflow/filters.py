"""A search node's collection filter. It may guard access, so no part of it is ignored."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost.services import Passage
from bothost_workflow.values import as_list, is_empty, parse

FILTER = "collectionFilterMatch"


@dataclass(frozen=True)
class Filter:
    allowed: JsonObject = field(default_factory=dict)
    """What a knowledge base can apply itself: the allowed values of metadata keys."""
    tags: list[Any] = field(default_factory=list)
    """What is left to check of each passage found. `None` stands for having no tag."""
    joiner: Callable[[Iterable[bool]], bool] = all

    def matches(self, passage: Passage) -> bool:
        values = (v for key, v in passage.metadata.items() if key.casefold() == "tags")
        own = {str(tag).casefold() for value in values for tag in as_list(value)}
        return self.joiner(not own if t is None else str(t).casefold() in own for t in self.tags)


def read_filter(raw: Any) -> Filter:
    wanted = parse(raw, raw) if isinstance(raw, str) else raw
    if is_empty(wanted):
        return Filter()
    if not isinstance(wanted, dict):
        raise BotError("The collection filter is not a JSON object.")
    allowed, every = dict(wanted), []
    if isinstance(tags := allowed.get("tags"), dict) and tags.keys() <= {"$and", "$or"}:
        every = as_list(tags.get("$and"))
        allowed["tags"] = every or as_list(tags.get("$or"))
    for key, value in allowed.items():
        items = [item for item in as_list(value) if item is not None or key != "tags"]
        is_plain = all(isinstance(item, str | int | float) for item in items)
        if key in ("createTime", "collectionIds") or value is None or not is_plain:
            advice = f"Give '{FILTER}' under the workflow's 'inputs', by source or metadata."
            raise BotError(f"The collection filter on '{key}' cannot be applied. {advice}")
    if None in (named := as_list(allowed.get("tags"))):
        del allowed["tags"]
        return Filter(allowed, named, all if every else any)
    return Filter(allowed | {"tags": every[:1]}, every) if len(every) > 1 else Filter(allowed)
