"""The pytest plugin. It has no hooks and no options, and imports nothing until a test asks."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import pytest

from bothost import testing

if TYPE_CHECKING:
    from bothost.testing.blocking import Background


@pytest.fixture
def _bothost_background() -> "Iterator[Background]":
    from bothost.testing.blocking import Background

    with Background() as background:
        yield background


@pytest.fixture
def start_bot(_bothost_background: "Background") -> "Callable[..., testing.BlockingBot]":
    """Start a bot for this test. It takes the arguments of `bothost.testing.open_bot`."""

    def start(source: "testing.BotSource", **options: Any) -> testing.BlockingBot:
        handle = _bothost_background.enter(testing.open_bot(source, **options))
        return testing.BlockingBot(handle, _bothost_background)

    return start


@pytest.fixture
def scripted_llm(_bothost_background: "Background") -> "Callable[..., testing.ScriptedLlm]":
    """Start a model that gives these answers in order. Put its `config` into the bot's file."""

    def start(*script: Any, **options: Any) -> testing.ScriptedLlm:
        return _bothost_background.enter(testing.ScriptedLlm(*script, **options))

    return start
