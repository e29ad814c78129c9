"""Test a bot or a plugin in-process. The contract suites are in `bothost.testing.contracts`."""

from bothost.testing.bots import BotHandle, BotSource, open_bot, write_files
from bothost.testing.memory import MemoryStore

__all__ = ["BotHandle", "BotSource", "MemoryStore", "open_bot", "write_files"]
