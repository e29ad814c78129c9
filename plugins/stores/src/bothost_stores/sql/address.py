"""From the settings, as Rasa spells them or as one URL, to a database."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import sqlalchemy as sa

from bothost import BotError
from bothost.hints import did_you_mean
from bothost.parts import Context
from bothost_stores.settings import ServerSettings, StoreSettings
from bothost_stores.sql.mysql import MySql
from bothost_stores.sql.postgresql import PostgreSql
from bothost_stores.sql.server import Server
from bothost_stores.sql.sqlite import Sqlite

DEFAULT_FILE = "conversations.db"
_BAD_URL = (
    "A database's URL should be a host name or dialect://user:password@host:port/db, "
    "with any @ in the password written as %40."
)


class SqlSettings(ServerSettings, StoreSettings):
    dialect: str = "sqlite"
    db: str | None = None
    query: dict[str, str] | None = None
    login_db: str | None = None
    """A database to connect to in order to create `db`."""


def locate_database(settings: SqlSettings, context: Context) -> Sqlite | Server:
    given = settings.url or settings.host or ""
    scheme, is_url, _ = given.partition("://")
    match dialect := (scheme if is_url else settings.dialect).partition("+")[0].lower():
        case "sqlite":
            return Sqlite(_file(given, settings, context))
        case "postgresql" | "postgres":
            return PostgreSql(_server_url(given, settings), settings.login_db)
        case "mysql" | "mariadb":
            return MySql(_server_url(given, settings), settings.login_db)
    hint = did_you_mean(dialect, ["sqlite", "postgresql", "mysql"])
    raise BotError(f"The SQL store does not support the dialect '{dialect}'. {hint}")


def parse_url(given: str) -> sa.URL:
    """Its error shows no part of a password."""
    with suppress(ValueError, sa.exc.ArgumentError):
        url = sa.make_url(given)
        # The rest of a password with a bare @ would be shown as the host's name.
        if not (url.password and "@" in f"{url.host}{url.database}"):
            return url
    raise BotError(_BAD_URL)


def _server_url(given: str, settings: SqlSettings) -> sa.URL:
    """What a whole URL leaves out is taken from the other settings."""
    if "://" in given:
        url = parse_url(given)
    elif given.startswith("/"):  # a socket's folder
        url = parse_url("sql://").set(host=given)
    elif "@" in given:
        raise BotError(_BAD_URL)
    else:
        url = parse_url(f"sql://{given}")
    return url.set(
        username=url.username or settings.username,
        password=url.password or settings.password,
        port=url.port or settings.port,
        database=url.database or settings.db,
        query={**(settings.query or {}), **url.query},
    )


def _file(given: str, settings: SqlSettings, context: Context) -> Path:
    _, is_url, place = given.partition("://")
    host, _, in_url = place.partition("/") if is_url else (given, "", "")
    for_server = settings.port, settings.username, settings.password, settings.login_db
    if host or "?" in in_url or any(for_server):
        raise BotError(
            "SQLite takes only 'db', the name of a file. For a server, add 'dialect: postgresql'."
        )
    if settings.query:
        store = context.connections.store
        context.problems.warning(
            store.where if store else None, "'query' has no effect with SQLite."
        )
    name = unquote(in_url) or settings.db
    if name == ":memory:" or (is_url and not name):
        raise BotError("A database in memory would lose conversations. Give 'db' a file's name.")
    if not name:
        return context.state_folder / DEFAULT_FILE
    return (context.root / Path(name).expanduser()).resolve()
