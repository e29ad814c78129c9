"""The `bothost` command. Its modules import the rest of the host only when a command runs."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import click

from bothost._loading.bundled import bundled_plugins
from bothost._loading.plugins import PluginRegistry
from bothost.cli.authoring import init, plugins, train, validate
from bothost.cli.process import set_up_process
from bothost.cli.running import serve, shell
from bothost.errors import BotError


class _Commands(click.Group):
    """The host's commands, and those that plugins offer."""

    @cached_property
    def registry(self) -> PluginRegistry:
        return PluginRegistry()

    def list_commands(self, ctx: click.Context) -> list[str]:
        working = []
        for name in self.registry.names("commands"):
            with suppress(BotError):  # `bothost plugins` tells of a broken one
                self.registry.load("commands", name)
                working.append(name)
        return sorted({*self.commands, *working})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.commands and (
            cmd_name in self.registry.names("commands") or bundled_plugins("commands", cmd_name)
        ):
            self.add_command(self.registry.load("commands", cmd_name), cmd_name)
        return self.commands.get(cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in self.registry.names("command_wrappers") and not ctx.resilient_parsing:
            try:
                return args[0], self.registry.load("command_wrappers", args[0]), args[1:]
            except BotError as error:
                click.echo(f"Warning: {error}", err=True)
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        set_up_process()
        try:
            return super().invoke(ctx)
        except BotError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, commands=[init, validate, train, serve, shell, plugins])
@click.version_option(package_name="bothost", prog_name="bothost")
def main() -> None:
    """Train and serve chatbots."""
