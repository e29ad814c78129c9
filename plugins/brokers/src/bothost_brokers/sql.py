"""Events as the rows of a table."""

import json
from contextlib import AsyncExitStack
from functools import partial

import sqlalchemy as sa
from sqlalchemy.dialects.mysql import LONGTEXT

from bothost import BotError, Settings
from bothost.jsonio import loads
from bothost.outbox import Rejected
from bothost.threads import Worker
from bothost_brokers.broker import Broker
from bothost_brokers.messages import Message

_DRIVERS = {
    "mariadb": "mysql+pymysql",
    "mysql": "mysql+pymysql",
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
}
_EVENTS = sa.Table(
    "events",
    sa.MetaData(),
    sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("sender_id", sa.String(255)),
    sa.Column("data", sa.Text().with_variant(LONGTEXT, "mysql")),
    mysql_charset="utf8mb4",
)


class SqlSettings(Settings):
    dialect: str = "sqlite"
    url: str | None = None
    """A whole URL, or else the server's host name."""
    port: int | None = None
    db: str = "events.db"
    username: str | None = None
    password: str | None = None


class SqlBroker(Broker):
    settings: SqlSettings

    def prepare(self) -> None:
        try:
            self._engine = sa.create_engine(self._url(), hide_parameters=True, pool_pre_ping=True)
        except ImportError as error:
            raise BotError(f"The broker needs a driver. Install '{error.name}' with pip.") from None
        except sa.exc.NoSuchModuleError:
            raise BotError("The broker's dialect should be sqlite, postgresql or mysql.") from None
        except (ValueError, sa.exc.ArgumentError):
            raise BotError(
                "The broker's 'url' should be a host name or dialect://user:password@host:port/db, "
                "with any @ in the password written as %40. SQLite takes only 'db'."
            ) from None

    async def connect(self, stack: AsyncExitStack) -> None:
        self._thread = Worker()
        stack.callback(self._thread.retire)
        stack.callback(self._thread.run, self._engine.dispose)
        await self._thread.run(partial(_EVENTS.create, self._engine, checkfirst=True))

    async def publish(self, messages: list[Message]) -> None:
        await self._thread.run(partial(self._insert, messages))

    def _insert(self, messages: list[Message]) -> None:
        # Escaped to ASCII, which a table that Rasa made holds whatever its character set.
        rows = [{"sender_id": m.sender_id, "data": json.dumps(loads(m.body))} for m in messages]
        try:
            with self._engine.begin() as connection:
                connection.execute(_EVENTS.insert(), rows)
        except sa.exc.DataError as error:
            raise Rejected(str(error.orig)) from None

    def _url(self) -> sa.URL:
        """What a whole URL leaves out is taken from the other settings."""
        settings, given = self.settings, self.settings.url or ""
        url = sa.make_url(given if "://" in given else f"{settings.dialect.lower()}://{given}")
        if "@" in f"{url.host}{url.database}":  # part of a password would be shown as the host
            raise ValueError
        database = url.database or settings.db
        if url.get_backend_name() == "sqlite":
            return url.set(database=str(self.context.root / database))
        return url.set(
            drivername=_DRIVERS.get(url.get_backend_name(), url.drivername),
            username=url.username or settings.username,
            password=url.password or settings.password,
            port=url.port or settings.port,
            database=database,
        )
