"""PostgreSQL, through psycopg."""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import groupby
from operator import itemgetter
from typing import Any

import sqlalchemy as sa

from bothost_stores.outage import TIMEOUT_SECONDS, require_driver
from bothost_stores.sql.database import Compiled, Step
from bothost_stores.sql.server import Server, ServerConnection, outcomes_of

_TOO_LARGE = "54000"
_USES_BEFORE_PREPARING = 5
_CHANGE_LOCKS = (
    "SELECT ARRAY(SELECT k FROM unnest(%s::bigint[]) k WHERE pg_try_advisory_lock(k)), "
    "(SELECT count(pg_advisory_unlock(k)) FROM unnest(%s::bigint[]) k)"
)


class _PostgreSqlConnection(ServerConnection):
    # A plan made while the table of jobs was empty would go on scanning it after a burst. Without
    # the last setting, the penalty on scanning would have the one-row table's statements compiled.
    begin = (
        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL enable_seqscan = off; SET LOCAL jit = off"
    )
    end_if_client_vanishes = (
        f"SET tcp_keepalives_idle = {TIMEOUT_SECONDS}; SET tcp_keepalives_interval = 1; "
        f"SET tcp_user_timeout = {2_000 * TIMEOUT_SECONDS}"
    )

    def __init__(self, driver: Any, compiled: Compiled) -> None:
        super().__init__(driver, compiled)
        # A pooler makes up a process id, and may send a statement where it was not prepared.
        own = driver.dbapi_connection
        if self.run_text("SELECT pg_backend_pid()") == [(own.info.backend_pid,)]:
            own.prepare_threshold = _USES_BEFORE_PREPARING

    def run(self, steps: Sequence[Step]) -> list[Any]:
        cursors = []
        with self._driver.pipeline() if len(steps) > 1 else nullcontext():
            for name, alike in groupby(steps, itemgetter(0)):
                # As text, times would be rounded on a server that sets extra_float_digits.
                cursors.append(cursor := self._driver.cursor(binary=True))
                if len(rows := [values for _, values in alike]) == 1:
                    cursor.execute(self._statements[name], rows[0])
                else:
                    cursor.executemany(self._statements[name], rows, returning=True)
        return [outcome for cursor in cursors for outcome in outcomes_of(cursor)]

    def _change_locks(self, release: list[int], take: list[int]) -> set[int]:
        [(taken, _)] = self._cursor.execute(_CHANGE_LOCKS, (take, release)).fetchall()
        return set(taken)


class PostgreSql(Server):
    product = "PostgreSQL"
    default_port = 5432
    connection_type = _PostgreSqlConnection
    list_databases = "SELECT datname FROM pg_database"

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
        super().__init__(url, login_db, prepare_threshold=None)

    def blames_data(self, error: Exception) -> bool:
        return getattr(error, "sqlstate", None) == _TOO_LARGE or super().blames_data(error)

    def _waiting_for_lock(self, key: int) -> sa.ColumnElement[Any]:
        return sa.func.pg_advisory_xact_lock(key)
