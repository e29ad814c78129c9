"""Stand between a model's parts and their callers, in this process alone.

A part keeps its identity, because other parts hold on to it and ask for its class.
"""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, Concatenate, TypeVar

from bothost import Proposal, Turn, View
from bothost.events import Event
from bothost.parts import Part

P = TypeVar("P", bound=Part)
Run = Callable[[Turn], Awaitable[Sequence[Event]]]
Ask = Callable[[View], Awaitable[Proposal | None]]


def intercept(
    part: P, method: str, interceptor: Callable[Concatenate[P, Any, ...], Awaitable[Any]]
) -> None:
    """Have `interceptor(part, real method, *arguments)` answer each call of an async method."""
    setattr(part, method, partial(interceptor, part, getattr(part, method)))
