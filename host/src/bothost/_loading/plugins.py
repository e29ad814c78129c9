"""Find the plugins and look up what they offer. A broken one is remembered, not fatal."""

import inspect
import os
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

import pluggy

from bothost import hookspecs
from bothost._loading.bundled import bundled_plugins
from bothost._loading.part_classes import describe_error
from bothost.errors import BotError
from bothost.hints import did_you_mean
from bothost.hookspecs import ANY_CLASS, Offer

_GUIDES = {"channels": "docs/write-a-channel.md", "policies": "docs/write-a-policy.md"}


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


class PluginRegistry:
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
        self._returned: list[tuple[Plugin, Any]] = []
        """What each plugin gave in the latest call of a hook."""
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
        if not claims and "." in name and ANY_CLASS in self._claims_of(kind):
            return self.load(kind, ANY_CLASS)(name)
        if not claims:
            guide = _GUIDES.get(kind, "docs/plugins.md")
            remedy = f"Remove it, install a plugin that offers it, or write one: {guide}"
            hint = did_you_mean(name, self.names(kind))
            otherwise = hint if hint.endswith("?") else f"{hint} {remedy}".strip()
            fault = f"No plugin offers '{name}' among its {kind.replace('_', ' ')}."
            raise BotError(f"{fault} {self.advice(kind, name, otherwise)}")
        if len(claims) > 1:
            rivals = " and ".join(str(claim.plugin) for claim in claims)
            for claim in claims:
                claim.plugin.failure = f"{rivals} both offer '{name}'"
            raise BotError(f"The plugins {rivals} both offer '{name}'. Uninstall one of them.")
        plugin, target = claims[0].plugin, claims[0].offer.target
        try:
            return self._resolve(target) if isinstance(target, str) else target
        except BotError:  # the module says what it lacks, such as a driver
            raise
        except (Exception, SystemExit) as error:
            plugin.failure = describe_error(error)
            raise BotError(
                f"'{name}' comes from the plugin {plugin}, which is broken: {plugin.failure}"
            ) from error

    def advice(self, kind: str, name: str | None, otherwise: str) -> str:
        """How to get the bundled plugin that has this part, or any of its kind, and what is off."""
        installed = {plugin.name for plugin in self.plugins}
        having = bundled_plugins(kind, name)
        lines = [having[plugin] for plugin in having if plugin not in installed]
        disabled = [plugin for plugin in self.plugins if plugin.disabled]
        needed = [plugin for plugin in disabled if plugin.name in having]
        lines += (f"The plugin {plugin} is disabled." for plugin in needed or disabled)
        if needed:
            lines.append("Take it out of 'disable_plugins' or BOTHOST_DISABLE_PLUGINS.")
        elif having.keys() <= installed:
            lines.insert(0, otherwise)
        return " ".join([*lines, *self.failures()])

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
            self._drop(plugin.name, describe_error(error))
            return
        for hook in vars(hookspecs).keys() & dir(loaded):
            if hook.startswith("register_") and not self._manager.parse_hookimpl_opts(loaded, hook):
                self._drop(plugin.name, f"{hook} needs the decorator @hookimpl")

    def _add_plugins_hooks(self) -> None:
        self._call("register_hookspecs")
        for plugin, namespace in reversed(self._returned):
            if plugin.name not in self._extended_by:
                self._extended_by.add(plugin.name)
                try:
                    self._manager.add_hookspecs(namespace)
                except (ValueError, pluggy.PluginValidationError) as error:
                    self._drop(plugin.name, describe_error(error))
        hooks = vars(self._manager.hook)
        specified = [name for name, hook in hooks.items() if hook.has_spec()]
        for name in hooks.keys() - specified:
            for implementation in hooks[name].get_hookimpls():
                if not implementation.optionalhook:
                    hint = did_you_mean(name, specified)
                    self._drop(implementation.plugin_name, f"there is no hook '{name}'. {hint}")

    def _call(self, hook: str) -> list[Any]:
        """Call a hook through pluggy. A plugin that fails is dropped, and the others count."""
        if (caller := getattr(self._manager.hook, hook, None)) is None:
            return []
        wrappers = []
        for implementation in caller.get_hookimpls():
            if implementation.wrapper or implementation.hookwrapper:
                wrappers.append(implementation)
            elif not isinstance(run := implementation.function, partial):
                implementation.function = partial(self._run, hook, implementation.plugin_name, run)
        try:
            return self._results(caller)
        except (Exception, SystemExit):
            # Only a wrapper can have failed. Put them on one by one, from the inside, to see which.
            functions = [wrapper.function for wrapper in wrappers]
            for wrapper in wrappers:
                wrapper.function = _pass_on
            for wrapper, function in zip(wrappers, functions, strict=True):
                wrapper.function = function
                try:
                    self._results(caller)
                except (Exception, SystemExit) as error:
                    self._drop(wrapper.plugin_name, f"{hook} raised {describe_error(error)}")
            return self._call(hook)

    def _results(self, caller: pluggy.HookCaller) -> list[Any]:
        self._returned = []
        results = caller()
        if not (isinstance(results, list) and all(_fits(caller.name, r) for r in results)):
            raise TypeError("a wrapper must return a list of dicts, as 'yield' gives it")
        return results

    def _run(self, hook: str, name: str, function: Callable[[], Any]) -> Any:
        if inspect.iscoroutinefunction(function):
            return self._drop(name, f"{hook} is async; write hooks with a plain 'def'")
        try:
            result = function()
        except (Exception, SystemExit) as error:
            return self._drop(name, f"{hook} raised {describe_error(error)}")
        if result is None:
            return None
        if not _fits(hook, result):
            return self._drop(name, f"{hook} must return a dict of names")
        self._returned.append((self._working[name], result))
        return dict(result) if isinstance(result, Mapping) else result  # a wrapper may change it

    def _claims_of(self, kind: str) -> dict[str, list[Claim]]:
        if kind not in self._claims:
            claims = self._claims[kind] = {}
            for plugin, name, target in self._offers(f"register_{kind}"):
                offer = target if isinstance(target, Offer) else Offer(target)
                claims.setdefault(name, []).append(Claim(plugin, offer))
        return self._claims[kind]

    def _offers(self, hook: str) -> list[tuple[Plugin, str, Any]]:
        """In the order in which the plugins were found, apart from `tryfirst` and `trylast`."""
        if not (results := self._call(hook)):
            return []
        hooks = getattr(self._manager.hook, hook).get_hookimpls()
        unmatched = [(p, k, v) for p, offers in self._returned for k, v in offers.items()]
        found: list[tuple[Plugin, str, Any]] = []
        for item in (item for offers in results for item in offers.items()):
            if original := next((offer for offer in unmatched if offer[1:] == item), None):
                unmatched.remove(original)
            # What no plugin returned is a wrapper's, and pluggy lists the outermost one last.
            found.append(original or (self._working[hooks[-1].plugin_name], item[0], item[1]))
        ranks = {h.plugin_name: h.trylast - h.tryfirst for h in hooks}
        return sorted(found, key=lambda f: (ranks.get(f[0].name, 0), self.plugins.index(f[0])))

    def _drop(self, name: str, failure: str) -> None:
        self._working[name].failure = failure
        if self._manager.has_plugin(name):
            self._manager.unregister(name=name)


def _pass_on() -> Generator[None, object, object]:
    return (yield)


def _fits(hook: str, result: object) -> bool:
    return hook == "register_hookspecs" or isinstance(result, Mapping)
