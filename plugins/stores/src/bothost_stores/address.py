"""From the settings, as Rasa spells them or as one URL, to a database."""

from pathlib import Path
from urllib.parse import urlsplit

import sqlalchemy as sa

from bothost import BotError
from bothost.hints import did_you_mean
from bothost.parts import Context
from bothost_stores.databases import Database, MySql, PostgreSql, Sqlite
from bothost_stores.settings import StoreSettings

DEFAULT_FILE = "conversations.db"


class SqlSettings(StoreSettings):
    dialect: str = "sqlite"
    url: str | None = None
    """A whole URL, or else the server's host name."""
    host: str | None = None
    port: int | None = None
    db: str | None = None
    username: str | None = None
    password: str | None = None
    query: dict[str, str] | None = None
    login_db: str | None = None
    """A database to connect to in order to create `db`."""


def locate_database(settings: SqlSettings, context: Context) -> Database:
    url = _url(settings)
    match dialect := url.get_backend_name().lower():
        case "postgresql" | "postgres":
            return PostgreSql(url, settings.login_db)
        case "mysql" | "mariadb":
            return MySql(url, settings.login_db)
        case "sqlite":
            return Sqlite(_file(url, settings, context))
    hint = did_you_mean(dialect, ["sqlite", "postgresql", "mysql"])
    raise BotError(f"The SQL store does not support the dialect '{dialect}'. {hint}")


def _url(settings: SqlSettings) -> sa.URL:
    """What a whole URL leaves out is taken from the other settings."""
    given = settings.url or settings.host or ""
    try:
        if "://" in given:
            url = sa.make_url(given)
        else:
            server = urlsplit(f"//{given}")
            if server.username:
                raise ValueError
            host = given if given.startswith("/") else server.hostname
            url = sa.URL.create(settings.dialect, host=host, port=server.port)
        # The rest of a password with a bare @ would be shown as the host's name.
        if "@" in f"{url.host}{url.database}" and url.password:
            raise ValueError
    except (ValueError, sa.exc.ArgumentError):
        raise BotError(
            "The store's 'url' should be a host name or dialect://user:password@host:port/db, "
            "with any @ in the password written as %40."
        ) from None
    return url.set(
        username=url.username or settings.username,
        password=url.password or settings.password,
        port=url.port or settings.port,
        database=url.database or settings.db,
        query={**(settings.query or {}), **url.query},
    )


def _file(url: sa.URL, settings: SqlSettings, context: Context) -> Path:
    if url.host or url.port or url.username or url.password or url.query or settings.login_db:
        raise BotError(
            "SQLite takes only 'db', the name of a file. For a server, add 'dialect: postgresql'."
        )
    if url.database == ":memory:" or (settings.url and not url.database):
        raise BotError("A database in memory would lose conversations. Give 'db' a file's name.")
    if not url.database:
        return context.state_folder / DEFAULT_FILE
    return (context.root / Path(url.database).expanduser()).resolve()
