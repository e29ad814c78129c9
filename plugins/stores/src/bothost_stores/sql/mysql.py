"""MySQL and MariaDB, through PyMySQL."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from bothost import BotError
from bothost_stores.outage import TIMEOUT_SECONDS, require_driver
from bothost_stores.sql.database import Step
from bothost_stores.sql.server import Server, ServerConnection, outcomes_of

_PACKET_TOO_LARGE = 1153
_CHARACTERS_AT_ONCE = 500_000


class _MySqlConnection(ServerConnection):
    begin = "BEGIN"
    end_if_client_vanishes = f"SET SESSION wait_timeout = {2 * TIMEOUT_SECONDS}"

    def run(self, steps: Sequence[Step]) -> list[Any]:
        scripts: list[list[str]] = []
        room = 0
        for name, values in steps:
            statement = self._cursor.mogrify(self._statements[name], values)
            if len(statement) > room:  # the server limits the size of a request
                scripts.append([])
                room = _CHARACTERS_AT_ONCE
            scripts[-1].append(statement)
            room -= len(statement)
        outcomes: list[Any] = []
        for script in scripts:
            self._cursor.execute(";".join(script))
            outcomes += outcomes_of(self._cursor)
        return outcomes

    def _change_locks(self, release: list[int], take: list[int]) -> set[int]:
        calls = [f"GET_LOCK('bothost {key:d}', 0)" for key in take]
        calls += (f"RELEASE_LOCK('bothost {key:d}')" for key in release)
        # One text with a digit for each call, since the number of columns is limited.
        digits = ", ".join(f"IFNULL({call}, 0)" for call in calls) or "0"
        [(answers,)] = self.run_text(f"SELECT CONCAT({digits})")
        return {key for key, answer in zip(take, answers, strict=False) if answer == "1"}


class MySql(Server):
    product = "MySQL"
    default_port = 3306
    connection_type = _MySqlConnection
    list_databases = "SHOW DATABASES"

    def __init__(self, url: sa.URL, login_db: str | None) -> None:
        require_driver(self.product, "pymysql", "pymysql[rsa]")
        from pymysql import converters
        from pymysql.constants import CLIENT, FIELD_TYPE

        if not url.database:
            raise BotError("MySQL needs 'db', the name of the database.")
        query = {"connect_timeout": str(TIMEOUT_SECONDS), **url.query, "charset": "utf8mb4"}
        super().__init__(
            url.set(drivername="mysql+pymysql", username=url.username or "root", query=query),
            login_db,
            # A lax server would cut a long value short, or pick an engine without transactions.
            sql_mode="STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION",
            init_command="SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
            client_flag=CLIENT.MULTI_STATEMENTS | CLIENT.FOUND_ROWS,
            conv={**converters.conversions, FIELD_TYPE.VAR_STRING: _as_text},
        )

    def blames_data(self, error: Exception) -> bool:
        return error.args[:1] == (_PACKET_TOO_LARGE,) or super().blames_data(error)

    def _waiting_for_lock(self, key: int) -> sa.ColumnElement[Any]:
        return sa.func.get_lock(f"bothost {key}", 24 * 60 * 60)


def _as_text(value: str | bytes) -> str:
    """Ids are kept as bytes; see `schema`."""
    return value if isinstance(value, str) else value.decode()
