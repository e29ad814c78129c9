"""The commands for writing a bot: init, validate, train, plugins."""

import json
import shlex
import shutil
import time
from contextlib import chdir, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bothost._loading.plugins import PluginRegistry
from bothost.cli.options import report, show_warnings, takes_bot
from bothost.errors import BotError

if TYPE_CHECKING:
    from bothost.project import Project


@click.command()
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(path_type=Path))
@click.option("--template", metavar="NAME", help="`bothost plugins` lists them.")
def init(folder: Path, template: str | None) -> None:
    """Write a small bot to start from."""
    registry = PluginRegistry()
    source: Path = registry.load(
        "templates", template or [*registry.defaults("templates"), "basic"][0]
    )
    junk = shutil.ignore_patterns("__pycache__", ".bothost")
    names = sorted(path.name for path in source.iterdir())
    if taken := [n for n in names if (folder / n).exists() and n not in junk(source, names)]:
        raise BotError(f"{folder} already has {', '.join(taken)}. Choose another folder.")
    try:
        shutil.copytree(
            source, folder, ignore=junk, copy_function=shutil.copyfile, dirs_exist_ok=True
        )
    except OSError as error:
        raise BotError(f"The bot cannot be written to {folder}: {error}") from error
    click.echo(
        f"Wrote a bot to {folder}. Talk to it with: bothost shell {shlex.quote(str(folder))}"
    )


@click.command()
@takes_bot
@click.option("--offline", is_flag=True, help="Leave out the store, channels and action server.")
@click.option("--fail-on-warnings", is_flag=True, help="Count warnings as mistakes.")
def validate(project: "Project", offline: bool, fail_on_warnings: bool) -> None:
    """Report all of a bot's mistakes, without training it."""
    from bothost._http.server import connect_channels
    from bothost._runtime.model import BuiltModel
    from bothost.app import connect_store

    click.get_current_context().with_resource(chdir(project.root))
    problems = project.problems
    if offline:
        problems.downgrade_connection_errors("note")
    model = BuiltModel.load(project) if project.source.model else BuiltModel.plan(project, offline)
    if not project.source.model and not problems.of("error"):
        model.trainer(project).check()
    if not offline:
        connect_store(model.context)
        connect_channels(model.context, with_defaults=False)
    for note in problems.of("note"):
        click.echo(f"Note: {note}")
    show_warnings(project, limit=None)
    problems.raise_errors()
    if fail_on_warnings and problems.of("warning"):
        raise BotError("The bot has warnings, and --fail-on-warnings is set.")
    click.echo("No mistakes found.")


@click.command()
@takes_bot
@click.option("--force", is_flag=True, help="Use nothing from the cache.")
@click.option(
    "--graph", type=click.Choice(["train", "predict"]), help="Print a graph as Mermaid, and stop."
)
def train(project: "Project", force: bool, graph: str | None) -> None:
    """Train the parts of a bot that have changed, and index its documents."""
    import asyncio

    from bothost._graph.recipe import mermaid
    from bothost._runtime.model import BuiltModel

    if project.source.model and not graph:
        raise BotError("With --model nothing is trained. Leave it out, and copy the model after.")
    click.get_current_context().with_resource(chdir(project.root))
    started = time.perf_counter()
    project.problems.downgrade_connection_errors()
    model = (
        BuiltModel.load(project)
        if project.source.model
        else BuiltModel.plan(project, for_training=True)
    )
    project.problems.raise_errors()
    if graph:
        click.echo(mermaid(model.graphs[graph]))
        return
    outcome = model.trainer(project, report).train(force)
    for name in [] if outcome.written else outcome.cached:
        report(f"{name}: cached")
    asyncio.run(model.index())
    show_warnings(project)
    state = "Wrote" if outcome.written else "Nothing has changed in"
    counts = f"{len(outcome.trained)} trained, {len(outcome.cached)} cached"
    click.echo(f"{state} {project.model_path} ({counts}, {time.perf_counter() - started:.1f} s)")


@click.command()
@click.argument(
    "folder", metavar="[BOT]", default=".", type=click.Path(exists=True, path_type=Path)
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def plugins(folder: Path, as_json: bool) -> None:
    """List the plugins, a bot's own included, and what each provides."""
    from bothost._loading.project import open_project
    from bothost.project import Source

    registry = PluginRegistry()
    project = open_project(Source(folder), registry)
    for problem in project.problems.of("error"):
        click.echo(f"Error: {problem}", err=True)
    for kind in registry.kinds:
        for name in registry.names(kind):
            with suppress(BotError):  # loading it records any failure on its plugin
                registry.load(kind, name)
    listing = []
    for plugin in registry.plugins:
        provides = {k: names for k in registry.kinds if (names := registry.offered_by(plugin, k))}
        listing.append({**vars(plugin), "provides": provides})
        if not as_json:
            click.secho(f"{plugin} {plugin.version}", bold=True)
            if plugin.failure:
                click.secho(f"  broken: {plugin.failure}", fg="red")
            if plugin.disabled:
                click.echo("  disabled")
            for kind, names in provides.items():
                click.echo(f"  {kind}: {', '.join(names)}")
    if as_json:
        click.echo(json.dumps(listing, indent=2))
