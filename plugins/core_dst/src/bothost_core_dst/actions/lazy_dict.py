"""A JSON object whose values are decoded when they are first read."""

from collections.abc import Iterator, Mapping, MutableMapping
from typing import TYPE_CHECKING, Any

from msgspec import Raw

from bothost.jsonio import loads


class LazyDict(dict[str, Any]):
    """Built from `Raw` values. Every way to read one leads through `__getitem__`."""

    def __getitem__(self, key: str) -> Any:
        if isinstance(value := super().__getitem__(key), Raw):
            value = self[key] = loads(value)
        return value

    def __iter__(self) -> Iterator[str]:
        return super().__iter__()  # with a method of its own, `dict(self)` takes no shortcut

    def pop(self, key: str, *default: Any) -> Any:
        self.get(key)
        return super().pop(key, *default)

    def __repr__(self) -> str:
        return repr(dict(self))

    if not TYPE_CHECKING:  # these are written in terms of `__getitem__`, unlike a dict's
        get, items, values = Mapping.get, Mapping.items, Mapping.values
        setdefault, popitem = MutableMapping.setdefault, MutableMapping.popitem
        __eq__, __ne__ = Mapping.__eq__, object.__ne__
