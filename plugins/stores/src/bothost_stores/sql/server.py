"""What PostgreSQL and MySQL share."""

from abc import abstractmethod
from typing import ClassVar

import sqlalchemy as sa

from bothost import BotError
from bothost_stores.sql.database import Database


class Server(Database):
    product: ClassVar[str]
    default_port: ClassVar[int]
    list_databases: ClassVar[str]
    end_if_client_vanishes: ClassVar[str]
    """A statement for the connection that holds the locks."""

    def __init__(self, url: sa.URL, login_db: str | None) -> None:
        self.url, self._login_db = url, login_db

    def __str__(self) -> str:
        server = f"{self.url.host or 'localhost'}:{self.url.port or self.default_port}"
        return f"{self.product}, {server}/{self.url.database or ''}"

    def open(self) -> None:
        try:
            if self._login_db:
                self._create_database()
            super().open()
        except (TypeError, ValueError, sa.exc.ArgumentError) as error:
            raise BotError(f"The driver refuses a connection parameter: {error}") from None

    def is_transient(self, error: Exception) -> bool:
        """As a deadlock is, or a connection that died while it was idle."""
        return isinstance(error, sa.exc.OperationalError | sa.exc.InterfaceError)

    def exchange_locks(
        self, connection: sa.Connection, requests: list[tuple[set[int], set[int]]]
    ) -> list[set[int]]:
        """Answer each `locks.Exchange`. The locks last no longer than the connection does."""
        if "locks" not in connection.info:
            connection.exec_driver_sql(self.end_if_client_vanishes)
        held: set[int] = connection.info.setdefault("locks", set())
        answers = []
        for release, take in requests:
            # A server counts how often a lock is taken, so it is asked only for changes.
            held |= self._change_locks(connection, list(release & held), list(take - held))
            held -= release
            answers.append(take & held)
        return answers

    @abstractmethod
    def _change_locks(
        self, connection: sa.Connection, release: list[int], take: list[int]
    ) -> set[int]:
        """Return those of `take` that were free."""

    def _create_database(self) -> None:
        name, url = self.url.database, self.url.set(database=self._login_db)
        engine = sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT")
        with engine.begin() as guard, engine.connect() as connection:
            guard.exec_driver_sql("BEGIN")  # the lock's, since CREATE DATABASE can be in none
            self._lock_schema(guard)
            if name and name not in connection.exec_driver_sql(self.list_databases).scalars():
                quoted = connection.dialect.identifier_preparer.quote_identifier(name)
                connection.exec_driver_sql(f"CREATE DATABASE {quoted}")
