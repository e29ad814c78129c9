"""Stand in for a service that does not exist yet."""

import sys

import click

from bothost import BotError, Turn
from bothost.jsonio import JsonObject
from bothost_llm.executers import Executer, ExecuterSettings, Outcome
from bothost_llm.names import SHELL_CHANNEL

ANY_TEXT = "<text>"


class MockSettings(ExecuterSettings):
    output: list[str] = []


class MockExecuter(Executer):
    settings: MockSettings

    async def execute(self, slots: JsonObject, turn: Turn) -> Outcome:
        if not self.settings.output:
            raise BotError("A mock needs at least one 'output'.")
        is_attended = turn.channel == SHELL_CHANNEL and sys.stdin.isatty()
        return Outcome(self._ask() if is_attended else self.settings.output[0], {"mock": True})

    def _ask(self) -> str:
        """It may block: the shell has no other conversation."""
        outputs = self.settings.output
        for number, output in enumerate(outputs, 1):
            click.echo(f"  [{number}] {output}")
        kind = click.IntRange(1, len(outputs))
        chosen: str = outputs[click.prompt(f"Result of {self.name}", default=1, type=kind) - 1]
        return chosen.replace(ANY_TEXT, click.prompt(ANY_TEXT)) if ANY_TEXT in chosen else chosen
