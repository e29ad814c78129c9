"""PostgreSQL, through psycopg."""

from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from bothost.errors import require_driver
from bothost_stores.outage import TIMEOUT_SECONDS
from bothost_stores.sql.schema import by_message
from bothost_stores.sql.server import Server

if TYPE_CHECKING:
    from bothost_stores.sql.leases import Leases

_TOO_LARGE = "54000"
_USES_BEFORE_PREPARING = 5
_SCHEMA_LOCK = int.from_bytes(b"bothost")
_PATIENCE_MS = 2_000 * TIMEOUT_SECONDS
_CHANGE_LOCKS = (
    "SELECT ARRAY(SELECT k FROM unnest(%s::bigint[]) k WHERE pg_try_advisory_lock(k)), "
    "(SELECT count(pg_advisory_unlock(k)) FROM unnest(%s::bigint[]) k)"
)


class PostgreSql(Server):
    product = "PostgreSQL"
    default_port = 5432
    list_databases = "SELECT datname FROM pg_database"
    end_if_client_stalls = f"SET LOCAL idle_in_transaction_session_timeout = {_PATIENCE_MS}"
    end_if_client_vanishes = (
        f"SELECT set_config('tcp_keepalives_idle', '{TIMEOUT_SECONDS}', false), "
        "set_config('tcp_keepalives_interval', '1', false), "
        f"set_config('tcp_user_timeout', '{_PATIENCE_MS}', false)"
    )

    def __init__(self, url: sa.URL, login_db: str | None) -> None:
        require_driver(self.product, "psycopg", "psycopg[binary]")
        # Without these, a server that has vanished would hold connections for many minutes.
        timeouts = {
            "connect_timeout": str(TIMEOUT_SECONDS),
            "keepalives_idle": str(TIMEOUT_SECONDS),
            "keepalives_interval": "1",
            "tcp_user_timeout": str(_PATIENCE_MS),
        }
        query = {**timeouts, **url.query}
        super().__init__(url.set(drivername="postgresql+psycopg", query=query), login_db)
        self._leases: Leases | None = None

    def is_data_error(self, error: sa.exc.DBAPIError) -> bool:
        return getattr(error.orig, "sqlstate", None) == _TOO_LARGE or super().is_data_error(error)

    def engine(self, *, autocommit: bool) -> sa.Engine:
        engine = super().engine(autocommit=autocommit)
        sa.event.listen(engine, "connect", _prepare_unless_pooled)
        return engine

    def exchange_locks(
        self, connection: sa.Connection, requests: list[tuple[set[int], set[int]]]
    ) -> list[set[int]]:
        if self._leases:
            return [self._leases.exchange(connection, *request) for request in requests]
        return super().exchange_locks(connection, requests)

    def _set_up(self, connection: sa.Connection) -> None:
        by_message.dialect_kwargs["postgresql_where"] = by_message.dialect_kwargs["sqlite_where"]
        super()._set_up(connection)
        if connection.info["is_pooled"]:
            from bothost_stores.sql import leases  # it loads the dialect, which SQLite can spare

            leases.set_up(connection)
            self._leases = leases.Leases()

    def _engine_options(self) -> dict[str, Any]:
        import psycopg

        def binary_cursor(*arguments: Any, **options: Any) -> Any:
            """As text, times would be rounded on a server that sets extra_float_digits."""
            cursor = psycopg.Cursor(*arguments, **options)
            cursor.format = psycopg.pq.Format.BINARY
            return cursor

        driver = {"prepare_threshold": None, "cursor_factory": binary_cursor}
        return {"isolation_level": "READ COMMITTED", "connect_args": driver}

    def _lock_schema(self, connection: sa.Connection) -> None:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SCHEMA_LOCK)))

    def _change_locks(
        self, connection: sa.Connection, release: list[int], take: list[int]
    ) -> set[int]:
        return set(connection.exec_driver_sql(_CHANGE_LOCKS, (take, release)).scalar_one())


def _prepare_unless_pooled(connection: Any, record: sa.pool.ConnectionPoolEntry) -> None:
    """A pooler makes up a process id, and may send a statement where it was not prepared."""
    (process,) = connection.execute("SELECT pg_backend_pid()").fetchone()
    record.info["is_pooled"] = process != connection.info.backend_pid
    if not record.info["is_pooled"]:
        connection.prepare_threshold = _USES_BEFORE_PREPARING
        # A plan made while a table was empty would go on scanning it after a burst.
        connection.execute("SET enable_seqscan = off")
        connection.execute("SET jit = off")  # or the penalty on scans would have them compiled
    connection.commit()
