"""Jinja for responses and conditions: sandboxed, lenient about unknown names, loaded on use."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from bothost import BotError

if TYPE_CHECKING:
    from jinja2 import Environment, Template

Escape = Callable[[Any], str]


def render(text: str, values: Mapping[str, Any], escape: Escape = str) -> str:
    with _explained():
        return template(text, escape).render(values)


@cache
def template(text: str, escape: Escape = str) -> "Template":
    with _explained():
        return _sandbox(escape).from_string(text)


def expression(text: str) -> Callable[[Mapping[str, Any]], Any]:
    with _explained():
        return _sandbox(str).compile_expression(text)


@cache
def _sandbox(escape: Escape) -> "Environment":
    from jinja2 import ChainableUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    return ImmutableSandboxedEnvironment(undefined=ChainableUndefined, finalize=escape)


@contextmanager
def _explained() -> Iterator[None]:
    from jinja2 import TemplateError

    try:
        yield
    except TemplateError as error:
        raise BotError(f"The Jinja is wrong: {str(error).rstrip('.')}.") from None
