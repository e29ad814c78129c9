"""The contract between the host and its plugins.

A plugin is a module named by an entry point in the group `bothost`. Its hooks are synchronous and
run once, when the host first needs parts of that kind. Each returns a mapping from the name that
bots use to the class that does the work. Give `"module:Class"` in place of the class and the module
is imported only for a bot that uses it. docs/hooks.md lists these hooks and the bundled plugins'.
"""

# mypy: disable-error-code="empty-body"

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

import pluggy

if TYPE_CHECKING:
    from importlib.abc import MetaPathFinder

    import click
    import typing_extensions

    from bothost.action import Action
    from bothost.channel import Api, Channel
    from bothost.graph.nodes import Component
    from bothost.policy import Policy
    from bothost.project import Layout
    from bothost.services import ChatModel, Embedder, Knowledge
    from bothost.services.values import ReadValues
    from bothost.store import Store
    from bothost.turn import Tracker

    T = typing_extensions.TypeVar("T", covariant=True, default=Callable[..., object] | Path)
else:
    T = TypeVar("T")

hookspec = pluggy.HookspecMarker("bothost")
hookimpl = pluggy.HookimplMarker("bothost")


class Offer(NamedTuple, Generic[T]):
    """A part, with more to say about it than its class."""

    target: T | str
    default: bool = False
    """Use it in a bot that does not ask for it. A channel is then on, on loopback only."""


Offers = Mapping[str, T | str | Offer[T]]
"""Names, each with a class, a `"module:attribute"` string or an `Offer` of either.

Write `Offers[type[Policy]]` to have the classes checked too.
"""

ANY_CLASS = "module.Class"
"""Under this name, offer a function that makes a class for any dotted name that no plugin has."""


@hookspec
def register_channels() -> Offers["type[Channel]"]:
    """Offer `bothost.Channel` classes, which carry messages in and replies out."""


@hookspec
def register_apis() -> Offers["type[Api]"]:
    """Offer `bothost.channel.Api` classes. `--enable-api` mounts them all, behind its token."""


@hookspec
def register_trackers() -> Offers["type[Tracker]"]:
    """Offer `bothost.Tracker` classes, which fold events into state."""


@hookspec
def register_policies() -> Offers["type[Policy]"]:
    """Offer `bothost.Policy` classes, which propose the next action or abstain."""


@hookspec
def register_actions() -> Offers["type[Action]"]:
    """Offer `bothost.Action` classes: single actions, or kinds of action with settings."""


@hookspec
def register_stores() -> Offers["type[Store]"]:
    """Offer `bothost.Store` classes, which keep conversations."""


@hookspec
def register_knowledge() -> Offers["type[Knowledge]"]:
    """Offer `bothost.Knowledge` classes, which index sources and search them."""


@hookspec
def register_components() -> Offers["type[Component]"]:
    """Offer `bothost.Component` classes, the steps of understanding a message."""


@hookspec
def register_models() -> Offers["type[ChatModel | Embedder]"]:
    """Offer `bothost.services.ChatModel` and `bothost.services.Embedder` classes."""


@hookspec
def register_value_readers() -> Offers["ReadValues"]:
    """Offer a function that finds numbers and dates in answers. The default one is used."""


@hookspec
def register_layouts() -> Offers["type[Layout]"]:
    """Offer `bothost.project.Layout` classes. Each is shown every bot, so keep its module light."""


@hookspec
def register_commands() -> Offers["click.Command"]:
    """Offer `click` commands. `bothost --help` imports them all, so keep their modules light."""


@hookspec
def register_command_wrappers() -> Offers["click.Command"]:
    """Offer commands that `--help` does not list, and that run in place of any of their name."""


@hookspec
def register_templates() -> Offers["Path"]:
    """Offer folders, as `pathlib.Path`, for `bothost init` to copy."""


@hookspec
def register_finders() -> Offers["MetaPathFinder"]:
    """Offer import finders for a bot's own code. They are asked for what is not installed."""


@hookspec
def register_hookspecs() -> object:
    """Return a module or class of further `@hookspec`s, for other plugins to implement.

    What a hook named `register_<kind>` offers is found with `registry.load("<kind>", name)`.
    """
