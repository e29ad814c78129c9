"""What the store needs of a database and of a connection to it."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from msgspec import Struct

from bothost import BotError
from bothost.jsonio import JsonObject

if TYPE_CHECKING:
    import sqlalchemy as sa

Step = tuple[str, JsonObject]
"""A statement's name in `statements`, and its values."""


class Compiled(Struct):
    """The store's SQL in one dialect."""

    statements: dict[str, str]
    creation: list[str]
    migrations: list[str]
    checks: list[str]
    """They fail if a table is missing or damaged."""


class Connection(ABC):
    """Outside `begin` and COMMIT, each statement is committed by itself."""

    begin: ClassVar[str]

    def __init__(self, driver: Any, compiled: Compiled) -> None:
        self._driver = driver
        self.IntegrityError: type[Exception] = driver.IntegrityError
        self._cursor = driver.cursor()
        self._statements = compiled.statements

    @abstractmethod
    def run(self, steps: Sequence[Step]) -> list[Any]:
        """Run them in order, in few round trips, and return each one's rows or count of changes."""

    def run_sorted(self, steps: Sequence[Step], key: Callable[[Step], Any]) -> list[Any]:
        """The outcomes still come in the order of `steps`."""
        order = sorted(range(len(steps)), key=lambda place: key(steps[place]))
        outcomes = dict(zip(order, self.run([steps[place] for place in order]), strict=True))
        return [outcomes[place] for place in range(len(steps))]

    def run_one(self, name: str, **values: Any) -> Any:
        return self.run([(name, values)])[0]

    def run_text(self, statement: str) -> Any:
        self._cursor.execute(statement)
        return outcome_of(self._cursor)

    def close(self) -> None:
        self._driver.close()


def outcome_of(cursor: Any) -> Any:
    return cursor.fetchall() if cursor.description else cursor.rowcount


class Database(ABC):
    """`str()` of it says where it is, with no secrets."""

    compiled: Compiled
    driver: Any
    """The DB-API module."""

    @property
    def shared(self) -> bool:
        return True

    @property
    @abstractmethod
    def url(self) -> "sa.URL": ...

    @abstractmethod
    def connect(self) -> Connection: ...

    @abstractmethod
    def open(self) -> None:
        """Bring the tables up to date."""

    def close(self) -> None:  # noqa: B027
        """Undo `open`."""

    @abstractmethod
    def _has_schema_table(self, connection: Connection) -> bool: ...

    def blames_data(self, error: Exception) -> bool:
        """Whether the values were at fault, rather than the database."""
        return isinstance(error, self.driver.DataError | self.driver.IntegrityError)

    def may_pass(self, error: Exception) -> bool:
        """Whether it is worth trying again at once, on a new connection."""
        return False

    def _create_tables(self, connection: Connection) -> None:
        for statement in self.compiled.creation:
            connection.run_text(statement)

    def _migrate(self, connection: Connection) -> None:
        latest = len(self.compiled.migrations) + 1
        connection.run_text(connection.begin)
        # MySQL commits each new table at once, so a start that was cut off may have left some.
        if not (self._has_schema_table(connection) and connection.run_one("version")):
            self._create_tables(connection)
            identity = uuid.uuid4().hex
            connection.run_one("add schema", version=latest, identity=identity, broadcasts=0)
        [(found,)] = connection.run_one("version")
        if found > latest:
            raise BotError(
                f"It has schema version {found}, and this bothost knows versions up to "
                f"{latest}. Upgrade bothost-stores."
            )
        for statement in [*self.compiled.migrations[found - 1 :], *self.compiled.checks]:
            connection.run_text(statement)
        connection.run_one("set version", version=latest)  # notices a read-only database
        connection.run_text("COMMIT")
