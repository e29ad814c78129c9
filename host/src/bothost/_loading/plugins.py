"""Find the plugins and look up what they offer. A broken one is remembered, not fatal."""

import inspect
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

import pluggy

from bothost import hookspecs
from bothost.errors import BotError
from bothost.hints import did_you_mean
from bothost.hookspecs import Offer


@dataclass
class Plugin:
    name: str
    distribution: str = ""
    version: str = ""
    failure: str | None = None
    disabled: bool = False

    def __str__(self) -> str:
        return f"{self.name} ({self.distribution})" if self.distribution else self.name


@dataclass(frozen=True)
class Claim:
    plugin: Plugin
    offer: Offer


class Registry:
    """The plugins of one bot.

    `only` limits the installed plugins to those named. `extra` adds modules or objects that are not
    installed, by name; each stands in for an installed plugin of that name.
    """

    def __init__(
        self, only: Iterable[str] | None = None, extra: Mapping[str, object] | None = None
    ) -> None:
        self.plugins: list[Plugin] = []
        self._working: dict[str, Plugin] = {}
        self._claims: dict[str, dict[str, list[Claim]]] = {}
        self._extended_by: set[str] = set()
        self._resolve = cache(resolve_name)
        self._manager = pluggy.PluginManager("bothost")
        self._manager.add_hookspecs(hookspecs)

        disabled = os.environ.get("BOTHOST_DISABLE_PLUGINS", "").replace(",", " ").split()
        wanted = None if only is None else set(only)
        for point in sorted(entry_points(group="bothost"), key=lambda point: point.name):
            if (wanted is None or point.name in wanted) and point.name not in (extra or ()):
                origin = (point.dist.name, point.dist.version) if point.dist else ()
                plugin = Plugin(point.name, *origin)
                if point.name in disabled:
                    self.plugins.append(replace(plugin, disabled=True))
                else:
                    self._register(plugin, point.value)
        for name, module in (extra or {}).items():
            self._register(Plugin(name), module)
        self._add_plugins_hooks()

    def add(self, name: str, module: object) -> Plugin:
        plugin = Plugin(name)
        self._register(plugin, module)
        self._add_plugins_hooks()
        self._claims.clear()
        return plugin

    def disable(self, name: str) -> None:
        for plugin in self.plugins:
            if plugin.name == name:
                plugin.disabled, plugin.failure = True, None
        if self._manager.has_plugin(name):
            self._manager.unregister(name=name)
        self._claims.clear()

    @property
    def kinds(self) -> list[str]:
        """What can be offered: `channels`, `policies` and so on, with the plugins' own kinds."""
        hooks = [name for name, hook in vars(self._manager.hook).items() if hook.has_spec()]
        kinds = {name.removeprefix("register_") for name in hooks if name.startswith("register_")}
        return sorted(kinds - {"hookspecs"})

    def names(self, kind: str) -> list[str]:
        return list(self._claims_of(kind))

    def defaults(self, kind: str) -> list[str]:
        return [name for name, claims in self._claims_of(kind).items() if claims[0].offer.default]

    def offered_by(self, plugin: Plugin, kind: str) -> list[str]:
        claims = self._claims_of(kind)
        return [name for name in claims if any(claim.plugin is plugin for claim in claims[name])]

    def load(self, kind: str, name: str) -> Any:
        """Import what is offered under `name`, or say why that cannot be done."""
        claims = self._claims_of(kind).get(name)
        if not claims:
            raise BotError(self._explain_missing(kind, name))
        if len(claims) > 1:
            rivals = " and ".join(str(claim.plugin) for claim in claims)
            for claim in claims:
                claim.plugin.failure = f"{rivals} both offer '{name}'"
            raise BotError(f"The plugins {rivals} both offer '{name}'. Uninstall one of them.")
        plugin, target = claims[0].plugin, claims[0].offer.target
        try:
            return self._resolve(target) if isinstance(target, str) else target
        except (Exception, SystemExit) as error:
            plugin.failure = _describe(error)
            raise BotError(
                f"'{name}' comes from the plugin {plugin}, which is broken: {plugin.failure}"
            ) from error

    def failures(self) -> list[str]:
        return [f"The plugin {p} is broken: {p.failure}" for p in self.plugins if p.failure]

    def _register(self, plugin: Plugin, module: object) -> None:
        self.plugins.append(plugin)
        if rival := self._working.get(plugin.name):
            plugin.failure = f"its name is taken by {rival}"
            return
        self._working[plugin.name] = plugin
        try:
            loaded = resolve_name(module) if isinstance(module, str) else module
            self._manager.register(loaded, plugin.name)
        except (Exception, SystemExit) as error:
            self._drop(plugin.name, _describe(error))
            return
        for hook in vars(hookspecs).keys() & dir(loaded):
            if hook.startswith("register_") and not self._manager.parse_hookimpl_opts(loaded, hook):
                self._drop(plugin.name, f"{hook} needs the decorator @hookimpl")

    def _add_plugins_hooks(self) -> None:
        for plugin, namespace in self._call("register_hookspecs"):
            if plugin.name not in self._extended_by:
                self._extended_by.add(plugin.name)
                try:
                    self._manager.add_hookspecs(namespace)
                except (ValueError, pluggy.PluginValidationError) as error:
                    self._drop(plugin.name, _describe(error))
        hooks = vars(self._manager.hook)
        specified = [name for name, hook in hooks.items() if hook.has_spec()]
        for name in hooks.keys() - specified:
            for implementation in hooks[name].get_hookimpls():
                if not implementation.optionalhook:
                    hint = did_you_mean(name, specified)
                    self._drop(implementation.plugin_name, f"there is no hook '{name}'. {hint}")

    def _call(self, hook: str) -> list[tuple[Plugin, Any]]:
        """Call each implementation by itself, so that one that raises does not stop the others."""
        results = []
        caller = getattr(self._manager.hook, hook, None)
        for implementation in caller.get_hookimpls() if caller else []:
            name = implementation.plugin_name
            if inspect.iscoroutinefunction(implementation.function):
                self._drop(name, f"{hook} is async; write hooks with a plain 'def'")
                continue
            try:
                result = implementation.function()
            except Exception as error:
                self._drop(name, f"{hook} raised {_describe(error)}")
                continue
            if result is not None:
                results.append((self._working[name], result))
        return results

    def _claims_of(self, kind: str) -> dict[str, list[Claim]]:
        if kind not in self._claims:
            claims = self._claims[kind] = {}
            for plugin, offers in self._call(f"register_{kind}"):
                if not isinstance(offers, Mapping):
                    self._drop(plugin.name, f"register_{kind} must return a dict of names")
                    continue
                for name, target in offers.items():
                    offer = target if isinstance(target, Offer) else Offer(target)
                    claims.setdefault(name, []).append(Claim(plugin, offer))
        return self._claims[kind]

    def _drop(self, name: str, failure: str) -> None:
        self._working[name].failure = failure
        if self._manager.has_plugin(name):
            self._manager.unregister(name=name)

    def _explain_missing(self, kind: str, name: str) -> str:
        lines = [f"No plugin offers '{name}' among its {kind.replace('_', ' ')}."]
        lines.append(did_you_mean(name, self.names(kind)) or "Install one that does.")
        lines += (f"The plugin {plugin} is disabled." for plugin in self.plugins if plugin.disabled)
        return " ".join([*lines, *self.failures()])


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
