"""`bothost knowledge`: sync, search and list."""

import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Any

import click

from bothost import BotError
from bothost.cli.options import takes_bot
from bothost.hints import did_you_mean

if TYPE_CHECKING:
    from bothost.project import Project

_base = click.option("--base", "name", metavar="NAME", help="Only this knowledge base.")
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group()
def knowledge() -> None:
    """Index and search a bot's documents."""


@knowledge.command()
@takes_bot
@_base
def sync(project: "Project", name: str | None) -> None:
    """Bring the index up to date with the documents."""
    from bothost_knowledge.base import Documents

    started = time.perf_counter()
    bases = []

    async def contents_of(base: Any) -> Any:
        bases.append(base)
        return await _contents(base)

    for base, contents in _of_each_base(project, name, contents_of).items():
        chunks = sum(document["chunks"] for document in contents)
        skipped = sum(bool(document["problem"]) for document in contents)
        click.echo(f"{base}: {len(contents):,} documents, {chunks:,} chunks, {skipped:,} skipped")
    for checked in bases:
        if isinstance(checked, Documents):
            checked.check_sync()
    click.echo(f"Up to date ({time.perf_counter() - started:.1f} s)")


@knowledge.command("list")
@takes_bot
@_base
@_json
def list_documents(project: "Project", name: str | None, as_json: bool) -> None:
    """List the documents, each with its number of chunks."""
    found = _of_each_base(project, name, _contents)
    if as_json:
        return _print_json(found)
    for base, contents in found.items():
        click.secho(base, bold=True)
        for document in contents:
            notes = [] if document["origin"] == "file" else [f"taught {document['origin']}"]
            notes += [f"skipped: {document['problem']}"] if document["problem"] else []
            click.echo("  ".join([f"{document['chunks']:>7,}", document["name"], *notes]))
    return None


@knowledge.command()
@click.argument("query")
@takes_bot
@_base
@click.option("--limit", default=5, show_default=True, type=click.IntRange(1))
@click.option("--mode", type=click.Choice(["mixed", "embedding", "fulltext"]))
@click.option("--filter", "tests", metavar="KEY=VALUE", multiple=True, help="May be repeated.")
@click.option("--max-tokens", type=click.IntRange(1))
@click.option("--min-relevance", default=0.0, type=click.FloatRange(0, 1))
@_json
def search(
    project: "Project", name: str | None, tests: list[str], as_json: bool, **options: Any
) -> None:
    """Show the passages that fit QUERY best."""
    filters: dict[str, list[str]] = {}
    for key, equals, value in (test.partition("=") for test in tests):
        if not equals:
            raise BotError(f"Write the filter '{key}' as KEY=VALUE.")
        filters.setdefault(key, []).append(value)
    found = _of_each_base(project, name, lambda base: base.search(filters=filters, **options))
    if as_json:
        return _print_json(found)
    for base, passages in found.items():
        click.secho(base if passages else f"{base}: nothing found", bold=True)
        for rank, passage in enumerate(passages, 1):
            click.echo(f"{rank}. {passage.citation} (relevance {passage.relevance:.2f})")
            lines = [passage.metadata.get("question"), *passage.text.splitlines()]
            click.echo("".join(f"   {line}\n" for line in lines if line))
    return None


async def _contents(base: Any) -> Any:
    from bothost_knowledge.base import Documents

    return await base.contents() if isinstance(base, Documents) else []


def _print_json(found: object) -> None:
    from bothost.jsonio import dumps

    click.echo(dumps(found).decode())


def _of_each_base(
    project: "Project", name: str | None, ask: Callable[[Any], Awaitable[Any]]
) -> dict[str, Any]:
    """Sync first, with what was taught too, so that the answer is that of the running bot."""
    import asyncio

    from bothost.app import connect_store
    from bothost_knowledge.base import Documents

    context = project.context()
    bases, store = context.services("knowledge"), connect_store(context)
    project.problems.raise_errors()
    if not bases:
        advice = "Add 'knowledge: {handbook: {sources: [docs/]}}' to its bot.yml."
        raise BotError(f"The bot has no knowledge. {advice}")
    if name and name not in bases:
        raise BotError(f"There is no knowledge base '{name}'. {did_you_mean(name, bases)}")

    async def run() -> dict[str, Any]:
        answers = {}
        async with AsyncExitStack() as stack:
            stack.push_async_callback(context.client.close)
            await store.start()
            stack.push_async_callback(store.stop)
            for base in [bases[name]] if name else bases.values():
                stack.push_async_callback(base.stop)
                if isinstance(base, Documents):
                    base.follow(store)
                await base.sync()
                answers[base.name] = await ask(base)
        return answers

    return asyncio.run(run())
