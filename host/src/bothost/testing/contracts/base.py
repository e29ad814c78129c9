"""What all contract suites share."""

import asyncio
import functools
import inspect
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from types import SimpleNamespace
from typing import Any

from bothost.hookspecs import hookimpl
from bothost.parts import Spec
from bothost.project import Layout, Project
from bothost.store import Store
from bothost.testing.bots import BotHandle, BotSource, open_bot

ODD_TEXTS = ("", " ", "?!", "你好 🙂", "İİ {a} %s \\ ' \" <b> ( [ \0", "word " * 500)

SAMPLE_BOT = """
intents: [greet, order]
entities: [drink]
slots:
  drink: {type: text, mappings: [{type: from_entity, entity: drink}]}
responses:
  utter_greet: [{text: Hello.}]
  utter_order: [{text: "One {drink}."}]
nlu:
- intent: greet
  examples: |
    - hello
    - hi there
    - good morning
- intent: order
  examples: |
    - one [tea](drink) please
    - bring me a [coffee](drink)
    - i would like some [tea](drink)
- lookup: drink
  examples: |
    - tea
    - coffee
rules:
- rule: greet
  steps: [{intent: greet}, {action: utter_greet}]
stories:
- story: order
  steps: [{intent: order, entities: [{drink: tea}]}, {action: utter_order}]
pipeline: [{name: RegexMessageHandler}]
policies: [{name: RulePolicy}, {name: AugmentedMemoizationPolicy}]
"""


class Contract:
    """Subclass one of its kinds as `Test<Something>`, and set `part`.

    A test written with `async def` runs in a loop of its own, so it needs no pytest plugin.
    """

    part: str
    """The name under which the plugin offers the part."""
    settings: Mapping[str, Any] = {}
    plugins: Iterable[str] | None = None
    """The installed plugins to load, if not all."""
    extra: Mapping[str, object] = {}
    """Plugins that are not installed, by name."""

    def __init_subclass__(cls) -> None:
        for name, test in list(vars(cls).items()):
            if name.startswith("test") and inspect.iscoroutinefunction(test):
                setattr(cls, name, _blocking(test))

    @property
    def spec(self) -> Spec:
        return Spec(self.part, dict(self.settings))


class BotContract(Contract):
    """A suite that puts the part into a bot."""

    bot: BotSource = {"bot.yml": SAMPLE_BOT}
    messages: Sequence[str] = ('/order{"drink": "tea"}', "/greet", "/greet", "one coffee please")
    """A conversation with that bot."""

    def install(self, project: Project) -> None:
        """Add the part to the bot, once the bot has been read."""
        raise NotImplementedError

    def open_bot(self, store: Store | None = None) -> AbstractAsyncContextManager[BotHandle]:
        install = self.install

        class Installer(Layout):
            def complete(self) -> None:
                install(self.project)

        # An extra plugin's layout comes after the installed ones.
        plugin = SimpleNamespace(register_layouts=hookimpl(lambda: {"contract": Installer}))
        return open_bot(self.bot, self.plugins, {**self.extra, "contract": plugin}, store)


def _blocking(test: Callable[..., Coroutine[Any, Any, None]]) -> Callable[..., None]:
    @functools.wraps(test)
    def run(*arguments: Any, **fixtures: Any) -> None:
        asyncio.run(test(*arguments, **fixtures))

    return run
