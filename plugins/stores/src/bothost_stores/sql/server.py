"""What PostgreSQL and MySQL share."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, ClassVar

import sqlalchemy as sa

from bothost import BotError
from bothost_stores.sql.database import Compiled, Connection, Database, outcome_of
from bothost_stores.sql.schema import metadata, schema
from bothost_stores.sql.statements import compile_for

_MIGRATION_LOCK = int.from_bytes(b"bothost")
_BAD_PARAMETER = "The driver refuses a connection parameter: {}"


def outcomes_of(cursor: Any) -> Iterator[Any]:
    yield outcome_of(cursor)
    while cursor.nextset():
        yield outcome_of(cursor)


class ServerConnection(Connection):
    """It can hold locks, which last no longer than it does."""

    end_if_client_vanishes: ClassVar[str]

    def __init__(self, driver: Any, compiled: Compiled) -> None:
        super().__init__(driver, compiled)
        self._held: set[int] | None = None

    def exchange_locks(self, release: set[int], take: set[int]) -> set[int]:
        """Return those of `take` that are now held."""
        if self._held is None:
            self.run_text(self.end_if_client_vanishes)
            self._held = set()
        # A server counts how often a lock is taken, so it is asked only for changes.
        taken = self._change_locks(list(release & self._held), list(take - self._held))
        self._held = (self._held - release) | taken
        return take & self._held

    @abstractmethod
    def _change_locks(self, release: list[int], take: list[int]) -> set[int]:
        """Return those of `take` that were free."""


class Server(Database):
    product: ClassVar[str]
    default_port: ClassVar[int]
    connection_type: ClassVar[type[ServerConnection]]
    list_databases: ClassVar[str]

    def __init__(self, url: sa.URL, login_db: str | None, **driver_options: Any) -> None:
        self._login_db = login_db
        self._driver_options = driver_options
        try:
            self._engine = self._engine_for(url)
        except (ValueError, sa.exc.ArgumentError) as error:
            raise BotError(_BAD_PARAMETER.format(error)) from None
        self.driver = self._engine.dialect.loaded_dbapi

    def __str__(self) -> str:
        server = f"{self.url.host or 'localhost'}:{self.url.port or self.default_port}"
        return f"{self.product}, {server}/{self.url.database or ''}"

    @property
    def url(self) -> sa.URL:
        return self._engine.url

    def connect(self) -> ServerConnection:
        return self.connection_type(self._engine.raw_connection(), self.compiled)

    def open(self) -> None:
        try:
            if self._login_db:
                self._create_database()
            with self._alone_in(self._engine):
                self.compiled = compile_for(self._engine.dialect)  # it now knows the version
                with closing(self.connect()) as connection:
                    self._migrate(connection)
        except sa.exc.DBAPIError as error:
            raise error.orig or error from None
        except TypeError as error:
            raise BotError(_BAD_PARAMETER.format(error)) from None

    def may_pass(self, error: Exception) -> bool:
        """As a deadlock does, or a connection that died while it was idle."""
        return isinstance(error, self.driver.OperationalError | self.driver.InterfaceError)

    @abstractmethod
    def _waiting_for_lock(self, key: int) -> sa.ColumnElement[Any]: ...

    def _engine_for(self, url: sa.URL) -> sa.Engine:
        return sa.create_engine(
            url,
            isolation_level="AUTOCOMMIT",
            poolclass=sa.NullPool,
            pool_reset_on_return=None,
            connect_args=self._driver_options,
        )

    def _has_schema_table(self, connection: Connection) -> bool:
        return sa.inspect(self._engine).has_table(schema.name)

    def _create_tables(self, connection: Connection) -> None:
        metadata.create_all(self._engine)

    @contextmanager
    def _alone_in(self, engine: sa.Engine) -> Iterator[None]:
        with engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")  # a pooler's session would outlast this connection
            connection.execute(sa.select(self._waiting_for_lock(_MIGRATION_LOCK)))
            yield
            connection.exec_driver_sql("COMMIT")

    def _create_database(self) -> None:
        name, engine = self.url.database, self._engine_for(self.url.set(database=self._login_db))
        with self._alone_in(engine), engine.connect() as connection:
            if name and name not in connection.exec_driver_sql(self.list_databases).scalars():
                quoted = connection.dialect.identifier_preparer.quote_identifier(name)
                connection.exec_driver_sql(f"CREATE DATABASE {quoted}")
