"""Read Rasa's or bothost's tables, and change nothing."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sa

from bothost import BotError
from bothost.jsonio import loads
from bothost_stores.sql import reads
from bothost_stores.sql.address import parse_url
from bothost_stores.sql.schema import commits
from bothost_workbench.history.recording import ConversationFilter, Recording

IDS_AT_ONCE = 500

_rasa = sa.table("events", sa.column("id"), sa.column("sender_id"), sa.column("data"))
_RASA_EVENTS = (
    sa.select(_rasa.c.data).where(_rasa.c.sender_id == sa.bindparam("who")).order_by(_rasa.c.id)
)


def url_of(given: str | Path) -> sa.URL:
    """A path is that of an SQLite file."""
    if isinstance(given, Path):
        return sa.URL.create("sqlite", database=str(given.absolute()))
    url = parse_url(given)
    return url_of(Path(url.database or "")) if url.get_backend_name() == "sqlite" else url


def read_database(
    url: sa.URL, wanted: ConversationFilter, own_tables: bool = False
) -> Iterator[Recording]:
    """Rasa's conversations if it has them, unless `own_tables`.

    Each query is short, so that a running bot is not kept from writing.
    """
    name = url.set(query={}).render_as_string()
    try:
        engine = _engine(url)
        try:
            with engine.connect() as connection:
                ids, age, read = _choose_tables(connection, name, own_tables)
                for conversation_id in _ids(connection, ids, age, wanted):
                    yield read(connection, conversation_id)
                    connection.rollback()
        finally:
            engine.dispose()
    except ImportError as error:
        raise BotError(f"{name} needs a driver. Install '{error.name}' with pip.") from None
    except (sa.exc.SQLAlchemyError, msgspec.DecodeError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise BotError(f"{name} cannot be read: {cause}") from None


def _engine(url: sa.URL) -> sa.Engine:
    backend = url.get_backend_name()
    if backend == "sqlite":
        if not (path := Path(url.database or "")).is_file():
            raise BotError(f"There is no database at {path}.")
        read_only = {"mode": "ro", "uri": "true"}
        return sa.create_engine(
            sa.URL.create("sqlite", database=path.resolve().as_uri(), query=read_only)
        )
    if backend in ("postgres", "postgresql"):
        engine = sa.create_engine(url.set(drivername="postgresql+psycopg"))
        return engine.execution_options(postgresql_readonly=True)
    if backend in ("mysql", "mariadb"):
        read_only = {"init_command": "SET SESSION TRANSACTION READ ONLY"}
        return sa.create_engine(url.set(drivername="mysql+pymysql"), connect_args=read_only)
    return sa.create_engine(url)


def _choose_tables(
    connection: sa.Connection, name: str, own_tables: bool
) -> tuple[sa.ColumnElement[Any], sa.ColumnElement[Any], Callable[[sa.Connection, str], Recording]]:
    has_table = sa.inspect(connection).has_table
    if has_table(_rasa.name) and not own_tables:
        return _rasa.c.sender_id, _rasa.c.id, _from_rasa
    if has_table(commits.name):
        return commits.c.conversation_id, commits.c.updated, _from_bothost
    if has_table(_rasa.name):
        raise BotError(f"{name} has only Rasa's conversations. Give its URL to read those.")
    raise BotError(f"{name} has neither Rasa's table 'events' nor bothost's tables.")


def _ids(
    connection: sa.Connection,
    ids: sa.ColumnElement[Any],
    age: sa.ColumnElement[Any],
    wanted: ConversationFilter,
) -> Iterator[str]:
    query = sa.select(ids).group_by(ids)
    if wanted.ids:
        query = query.where(ids.in_(wanted.ids))
    if wanted.latest:
        yield from connection.scalars(
            query.order_by(sa.func.max(age).desc()).limit(wanted.latest)
        ).all()
        return
    page = query = query.order_by(ids).limit(IDS_AT_ONCE)
    while found := connection.scalars(page).all():
        yield from found
        page = query.where(ids > found[-1])


def _from_rasa(connection: sa.Connection, sender: str) -> Recording:
    rows = connection.scalars(_RASA_EVENTS, {"who": sender}).all()
    try:
        return Recording.checked(sender, [loads(row or "") for row in rows])
    except (ValueError, RecursionError) as error:
        return Recording(sender, [], problem=f"an event is not valid JSON: {error}")


def _from_bothost(connection: sa.Connection, conversation_id: str) -> Recording:
    summary = reads.summary(conversation_id, connection)
    log = reads.events(conversation_id, 0, connection)
    return Recording(conversation_id, log, summary.channel if summary else None)
