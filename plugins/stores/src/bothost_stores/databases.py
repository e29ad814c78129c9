"""What differs between SQLite, PostgreSQL and MySQL."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

import sqlalchemy as sa

from bothost import BotError
from bothost_stores.attendance import Attendance
from bothost_stores.outage import TIMEOUT_SECONDS, require_driver
from bothost_stores.schema import migrate

READERS = 4
_POOL = {"pool_use_lifo": True, "hide_parameters": True}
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
        self.locks_path = path.with_name(f"{path.name}-locks")
        self._attendance = Attendance(path.with_name(f"{path.name}-users"))
        self.engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            connect_args={"timeout": TIMEOUT_SECONDS},
            pool_size=READERS + 1,
            **_POOL,
        )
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
        self.locks_path.touch(0o600)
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
        connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON"
        )


class Server(Database):
    """A database with locks of its own, which last as long as the connection that took them."""

    product: ClassVar[str]
    default_port: ClassVar[int]
    list_databases: ClassVar[str]
    end_if_client_vanishes: ClassVar[str]

    def __init__(self, url: sa.URL, login_db: str | None, **options: Any) -> None:
        self._login_db = login_db
        options |= _POOL
        self.engine = sa.create_engine(
            url, isolation_level="READ COMMITTED", pool_size=1, **options
        )
        # A pool of its own, since changing a connection's mode would cost round trips.
        self._autocommitting = sa.create_engine(
            url,
            isolation_level="AUTOCOMMIT",
            pool_size=READERS + 1,
            pool_reset_on_return=None,
            **options,
        )

    def __str__(self) -> str:
        url = self.engine.url
        server = f"{url.host or 'localhost'}:{url.port or self.default_port}"
        return f"{self.product}, {server}/{url.database or ''}"

    @abstractmethod
    def exchange_locks(
        self, connection: sa.Connection, release: list[int], take: list[int]
    ) -> set[int]:
        """Return those of `take` that were free."""

    @abstractmethod
    def _wait_for_lock(self, connection: sa.Connection, key: int) -> None: ...

    def open(self) -> None:
        if self._login_db:
            self._create_database()
        with self._alone_in(self.engine.url), self.writing() as connection:
            migrate(connection)

    def close(self) -> None:
        super().close()
        self._autocommitting.dispose()

    def reading(self) -> sa.Connection:
        return self._autocommitting.connect()

    @contextmanager
    def _alone_in(self, url: sa.URL) -> Iterator[sa.Connection]:
        engine = sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
        with engine.connect() as connection:
            self._wait_for_lock(connection, _MIGRATION_LOCK)
            yield connection

    def _create_database(self) -> None:
        name = self.engine.url.database
        with self._alone_in(self.engine.url.set(database=self._login_db)) as connection:
            if name and name not in connection.exec_driver_sql(self.list_databases).scalars():
                quoted = connection.dialect.identifier_preparer.quote_identifier(name)
                connection.exec_driver_sql(f"CREATE DATABASE {quoted}")


class PostgreSql(Server):
    product = "PostgreSQL"
    default_port = 5432
    list_databases = "SELECT datname FROM pg_database"
    end_if_client_vanishes = (
        f"SET tcp_keepalives_idle = {TIMEOUT_SECONDS}; SET tcp_keepalives_interval = 1; "
        f"SET tcp_user_timeout = {2_000 * TIMEOUT_SECONDS}"
    )

    def __init__(self, url: sa.URL, login_db: str | None) -> None:
        require_driver(self.product, "psycopg", "psycopg[binary]")
        # Without these, a server that has vanished would hold connections for many minutes.
        patience = {
            "connect_timeout": str(TIMEOUT_SECONDS),
            "keepalives_idle": str(TIMEOUT_SECONDS),
            "keepalives_interval": "1",
            "tcp_user_timeout": str(2_000 * TIMEOUT_SECONDS),
        }
        url = url.set(drivername="postgresql+psycopg", query={**patience, **url.query})
        super().__init__(url, login_db)

    def exchange_locks(
        self, connection: sa.Connection, release: list[int], take: list[int]
    ) -> set[int]:
        statement = (
            "SELECT ARRAY(SELECT k FROM unnest(%s::bigint[]) k WHERE pg_try_advisory_lock(k)), "
            "ARRAY(SELECT pg_advisory_unlock(k) FROM unnest(%s::bigint[]) k)"
        )
        return set(connection.exec_driver_sql(statement, (take, release)).one()[0])

    def _wait_for_lock(self, connection: sa.Connection, key: int) -> None:
        connection.execute(sa.select(sa.func.pg_advisory_lock(key)))


class MySql(Server):
    product = "MySQL"
    default_port = 3306
    list_databases = "SHOW DATABASES"
    end_if_client_vanishes = f"SET SESSION wait_timeout = {2 * TIMEOUT_SECONDS}"
    _PACKET_TOO_LARGE = 1153

    def __init__(self, url: sa.URL, login_db: str | None) -> None:
        require_driver(self.product, "pymysql", "pymysql[rsa]")
        if not url.database:
            raise BotError("MySQL needs 'db', the name of the database.")
        query = {"connect_timeout": str(TIMEOUT_SECONDS), "charset": "utf8mb4", **url.query}
        url = url.set(drivername="mysql+pymysql", username=url.username or "root", query=query)
        # A lax server would cut a long value short, or pick an engine without transactions.
        strict = {"sql_mode": "STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION"}
        super().__init__(url, login_db, connect_args=strict)

    def blames_data(self, error: Exception) -> bool:
        code = getattr(error, "orig", error).args[:1]
        return code == (self._PACKET_TOO_LARGE,) or super().blames_data(error)

    def exchange_locks(
        self, connection: sa.Connection, release: list[int], take: list[int]
    ) -> set[int]:
        calls = [f"GET_LOCK('bothost {key:d}', 0)" for key in take]
        calls += (f"RELEASE_LOCK('bothost {key:d}')" for key in release)
        # One text with a digit for each call, since the number of columns is limited.
        digits = ", ".join(f"IFNULL({call}, 0)" for call in calls) or "0"
        answers = connection.exec_driver_sql(f"SELECT CONCAT({digits})").scalar_one()
        return {key for key, answer in zip(take, answers, strict=False) if answer == "1"}

    def _wait_for_lock(self, connection: sa.Connection, key: int) -> None:
        connection.execute(sa.select(sa.func.get_lock(f"bothost {key}", 24 * 60 * 60)))
