"""MySQL and MariaDB, through PyMySQL."""

from typing import Any

import sqlalchemy as sa

from bothost import BotError
from bothost.errors import require_driver
from bothost_stores.outage import TIMEOUT_SECONDS
from bothost_stores.sql.server import Server

_PACKET_TOO_LARGE = 1153


class MySql(Server):
    product = "MySQL"
    default_port = 3306
    list_databases = "SHOW DATABASES"
    end_if_client_stalls = end_if_client_vanishes = f"SET wait_timeout = {2 * TIMEOUT_SECONDS}"

    def __init__(self, url: sa.URL, login_db: str | None) -> None:
        require_driver(self.product, "pymysql", "pymysql[rsa]")
        if not url.database:
            raise BotError("MySQL needs 'db', the name of the database.")
        query = {"connect_timeout": str(TIMEOUT_SECONDS), **url.query, "charset": "utf8mb4"}
        url = url.set(drivername="mysql+pymysql", username=url.username or "root", query=query)
        super().__init__(url, login_db)

    def is_data_error(self, error: sa.exc.DBAPIError) -> bool:
        code = error.orig.args[:1] if error.orig else ()
        return code == (_PACKET_TOO_LARGE,) or super().is_data_error(error)

    def _engine_options(self) -> dict[str, Any]:
        # A lax server would cut a long value short, or pick an engine without transactions.
        driver = {
            "sql_mode": "STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION",
            "init_command": "SET default_storage_engine = InnoDB",
        }
        return {"isolation_level": "READ COMMITTED", "connect_args": driver}

    def _lock_schema(self, connection: sa.Connection) -> None:
        connection.execute(sa.select(sa.func.get_lock("bothost schema", 24 * 60 * 60)))

    def _change_locks(
        self, connection: sa.Connection, release: list[int], take: list[int]
    ) -> set[int]:
        calls = [f"GET_LOCK('bothost {key:d}', 0)" for key in take]
        calls += (f"RELEASE_LOCK('bothost {key:d}')" for key in release)
        # One text with a digit for each call, since the number of columns is limited.
        digits = ", ".join(f"IFNULL({call}, 0)" for call in calls) or "0"
        answers = connection.exec_driver_sql(f"SELECT CONCAT({digits})").scalar_one()
        return {key for key, answer in zip(take, answers, strict=False) if answer == "1"}
