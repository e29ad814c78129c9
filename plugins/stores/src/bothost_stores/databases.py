"""What differs between SQLite and PostgreSQL."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from bothost import BotError
from bothost_stores.attendance import Attendance
from bothost_stores.schema import migrate

READERS = 4
TIMEOUT_SECONDS = 5
_POOL = {"pool_size": READERS + 1, "pool_use_lifo": True, "hide_parameters": True}
_MIGRATION_LOCK = int.from_bytes(b"bothost")


class Database(ABC):
    """`str()` of it says where it is, with no secrets."""

    engine: sa.Engine

    @property
    def shared(self) -> bool:
        return True

    @abstractmethod
    def open(self) -> None:
        """Connect, and bring the tables up to date."""

    def close(self) -> None:
        self.engine.dispose()

    def reading(self) -> AbstractContextManager[sa.Connection]:
        return self.engine.connect()

    def writing(self) -> AbstractContextManager[sa.Connection]:
        return self.engine.begin()

    def blames_data(self, error: Exception) -> bool:
        """Whether the values were at fault, rather than the database."""
        too_large = getattr(getattr(error, "orig", None), "sqlstate", None) == "54000"
        return too_large or isinstance(error, sa.exc.DataError | sa.exc.IntegrityError)

    def explain(self, error: Exception) -> str:
        """The driver's own words, without the statement and its values."""
        cause = getattr(error, "orig", error)
        return str(cause).partition("\n")[0] or type(cause).__name__


class Sqlite(Database):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._attendance = Attendance(path.with_name(f"{path.name}-users"))
        url = sa.URL.create("sqlite", database=str(path))
        self.engine = sa.create_engine(url, connect_args={"timeout": TIMEOUT_SECONDS}, **_POOL)
        sa.event.listen(self.engine, "connect", self._make_durable)

    def __str__(self) -> str:
        return f"SQLite, {self._path}"

    @property
    def shared(self) -> bool:
        return not self._attendance.alone

    def open(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):  # SQLite gives its side files the same mode
            self._path.touch(0o600, exist_ok=False)
        # SQLite would find out too, but leave read-only side files that outlast the remedy.
        if not os.access(self._path, os.W_OK):
            raise BotError("The file is read-only.")
        with self._attendance.arriving(), self.writing() as connection:
            migrate(connection)

    def close(self) -> None:
        super().close()
        self._attendance.leave()

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        with self.engine.begin() as connection:
            # The driver would begin only at the first change, too late for what was read before.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @staticmethod
    def _make_durable(connection: Any, record: object) -> None:
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")


class PostgreSql(Database):
    def __init__(self, url: sa.URL, login_db: str | None) -> None:
        if not find_spec("psycopg"):
            raise BotError(
                'PostgreSQL needs its driver. Install it with: pip install "psycopg[binary]"'
            )
        self._login_db = login_db
        # Without these, a server that has vanished would hold turns for many minutes.
        patience = {
            "connect_timeout": str(TIMEOUT_SECONDS),
            "keepalives_idle": str(TIMEOUT_SECONDS),
            "keepalives_interval": "1",
            "tcp_user_timeout": str(2_000 * TIMEOUT_SECONDS),
        }
        url = url.set(drivername="postgresql+psycopg", query={**patience, **url.query})
        self.engine = sa.create_engine(url, pool_pre_ping=True, **_POOL)

    def __str__(self) -> str:
        url = self.engine.url
        return f"PostgreSQL, {url.host or 'localhost'}:{url.port or 5432}/{url.database or ''}"

    def open(self) -> None:
        if self._login_db:
            self._create_database()
        with self.writing() as connection:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            migrate(connection)

    def reading(self) -> AbstractContextManager[sa.Connection]:
        return self.engine.connect().execution_options(isolation_level="AUTOCOMMIT")

    def _create_database(self) -> None:
        name, login = self.engine.url.database, self.engine.url.set(database=self._login_db)
        engine = sa.create_engine(login, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
        with engine.connect() as connection:
            connection.execute(sa.select(sa.func.pg_advisory_lock(_MIGRATION_LOCK)))
            exists = sa.text("SELECT 1 FROM pg_database WHERE datname = :name")
            if name and not connection.scalar(exists, {"name": name}):
                quoted = engine.dialect.identifier_preparer.quote_identifier(name)
                connection.exec_driver_sql(f"CREATE DATABASE {quoted}")
