"""What the store needs of a database."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import sqlalchemy as sa

from bothost_stores.sql.migrations import migrate


class Database(ABC):
    """`str()` of it says where it is, with no secrets."""

    url: sa.URL
    end_if_client_stalls: ClassVar[str | None] = None
    """A statement that keeps a frozen process from holding its transaction's locks for long."""

    @property
    def shared(self) -> bool:
        return True

    def engine(self, *, autocommit: bool) -> sa.Engine:
        """It keeps one connection."""
        options = self._engine_options()
        if autocommit:
            options |= {"isolation_level": "AUTOCOMMIT", "skip_autocommit_rollback": True}
        return sa.create_engine(self.url, pool_size=1, hide_parameters=True, **options)

    def open(self) -> None:
        """Bring the tables up to date."""
        engine = self.engine(autocommit=False)
        try:
            with engine.begin() as connection:
                self._lock_schema(connection)
                self._set_up(connection)
        finally:
            engine.dispose()

    def close(self) -> None:  # noqa: B027
        """Undo `open`."""

    def verify(self) -> None:  # noqa: B027
        """Raise `OSError` if a restart would not find what was just committed."""

    def erase_deleted(self) -> bool:
        """Try to remove deleted rows from the files, and say whether nothing is left to do."""
        return True

    def is_data_error(self, error: sa.exc.DBAPIError) -> bool:
        """Whether the values were at fault, rather than the database."""
        return isinstance(error, sa.exc.DataError | sa.exc.IntegrityError)

    def is_transient(self, error: Exception) -> bool:
        """Whether it is worth trying again at once, on a new connection."""
        return False

    def _set_up(self, connection: sa.Connection) -> None:
        migrate(connection)

    @abstractmethod
    def _engine_options(self) -> dict[str, Any]: ...

    @abstractmethod
    def _lock_schema(self, connection: sa.Connection) -> None:
        """Keep other starting processes waiting, until this connection is closed."""
