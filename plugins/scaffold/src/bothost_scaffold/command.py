"""`bothost new-plugin`: fill in the shared templates and those of one kind."""

import shlex
from pathlib import Path

import click

from bothost import BotError
from bothost_scaffold.names import HOOKS, Names, check_free

TEMPLATES = Path(__file__).with_name("templates")


@click.command()
@click.argument("kind", metavar="KIND", type=click.Choice(list(HOOKS), case_sensitive=False))
@click.argument("name")
@click.option("--folder", type=click.Path(path_type=Path), help="In place of ./bothost-NAME.")
def new_plugin(kind: str, name: str, folder: Path | None) -> None:
    """Write a plugin package to start from, with tests that pass.

    KIND is channel, tracker, policy, action, store, knowledge or component. NAME is what bots will
    call it.
    """
    names = Names.parse(kind, name)
    folder = folder or Path(names.distribution)
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise BotError(f"{folder} already exists. Choose another name, or another --folder.")
        check_free(names)
        for path, text in _render(names).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, "utf-8")
    except OSError as error:
        raise BotError(f"The plugin cannot be written to {folder}: {error.strerror}.") from error
    source = Path("src", names.package, f"{kind}.py")
    click.echo(f"Wrote the {kind} '{names.name}' to {folder}. Its code is in {source}. Next:\n")
    click.echo(f"  cd {shlex.quote(str(folder))}")
    click.echo("  pip install --no-deps -e .\n  pip install pytest\n  pytest")


def _render(names: Names) -> dict[str, str]:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    # A kind's file takes the place of a shared one, which it can extend as `shared/<path>`.
    own = FileSystemLoader([TEMPLATES / names.kind, TEMPLATES / "shared"])
    loader = FileSystemLoader([*own.searchpath, TEMPLATES])
    jinja = Environment(
        loader=loader, undefined=StrictUndefined, keep_trailing_newline=True, trim_blocks=True
    )
    files = {}
    for path in own.list_templates():
        target = path.removesuffix(".jinja").replace("PACKAGE", names.package)
        files[target] = jinja.get_template(path).render(vars(names))
    return files
