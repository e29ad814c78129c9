"""Test a bot or a plugin in-process. The contract suites are in `bothost.testing.contracts`.

pytest imports this package in every project on the machine, so its names load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bothost.testing.blocking import BlockingBot
    from bothost.testing.bots import BotHandle, BotSource, open_bot, write_files
    from bothost.testing.llm import Answer, ScriptedLlm
    from bothost.testing.memory import MemoryStore

__all__ = [
    "Answer",
    "BlockingBot",
    "BotHandle",
    "BotSource",
    "MemoryStore",
    "ScriptedLlm",
    "open_bot",
    "write_files",
]

_HOMES = {
    "blocking": ["BlockingBot"],
    "bots": ["BotHandle", "BotSource", "open_bot", "write_files"],
    "llm": ["Answer", "ScriptedLlm"],
    "memory": ["MemoryStore"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
