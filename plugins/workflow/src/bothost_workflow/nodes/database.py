"""The built-in that runs SQL on the workflow's `database`. A model often writes that SQL."""

import asyncio
import re
from typing import Any

import sqlalchemy as sa

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost_workflow.call import Call
from bothost_workflow.placeholders import PLACEHOLDER, UNKNOWN, fill
from bothost_workflow.surroundings import Database
from bothost_workflow.values import as_text

MAX_ROWS = 1_000
SECONDS = 60
_READ_ONLY = {
    "sqlite": ["PRAGMA query_only = ON"],
    "postgresql": ["SET TRANSACTION READ ONLY", f"SET statement_timeout = {SECONDS * 1000}"],
    "mysql": ["SET SESSION TRANSACTION READ ONLY"],
    "mariadb": ["SET SESSION TRANSACTION READ ONLY"],
}
_READS = re.compile(r"\s*\(?\s*(select|with|show|describe|desc|explain)\b", re.IGNORECASE)
_TOKENS = re.compile(rf"'((?:[^']|'')*)'|{PLACEHOLDER.pattern}|:")


async def query(call: Call) -> JsonObject:
    if (database := call.run.surroundings.settings.database) is None:
        raise BotError("Give the workflow a 'database' with a 'url'.")
    sql, values = _statement(call)
    sql = sql.strip().rstrip(";")
    if not database.writable and (";" in sql or not _READS.match(sql)):
        raise BotError("Only one statement that reads may run. The 'database' is not 'writable'.")
    return {"result": await asyncio.to_thread(_execute, database, sql, values)}


def _statement(call: Call) -> tuple[str, JsonObject]:
    """Values within the author's statement are bound. One that stands alone is the statement."""
    template = call.template("sql")
    if template is None or PLACEHOLDER.fullmatch(template.strip()):
        return re.sub(r"^\s*```\w*|```\s*$", "", call.text("sql")).replace(":", r"\:"), {}
    values: JsonObject = {}

    def bind(match: re.Match[str]) -> str:
        if not PLACEHOLDER.search(match[0]):
            return match[0].replace(":", r"\:")
        value: Any
        if match[1] is not None:
            value = fill(match[1].replace("''", "'"), call.scope.lookup)
        elif not isinstance(value := call.scope.lookup(match[2]), int | float):
            value = None if value is UNKNOWN else as_text(value)
        values[name := f"value{len(values)}"] = value
        return f":{name} "

    return _TOKENS.sub(bind, template), values


def _execute(database: Database, sql: str, values: JsonObject) -> Any:
    try:
        engine = sa.create_engine(database.url, poolclass=sa.NullPool)
        if not database.writable and engine.name not in _READ_ONLY:
            raise BotError(f"A {engine.name} database cannot be held read-only. Set 'writable'.")
        with engine.begin() as connection:
            for guard in () if database.writable else _READ_ONLY[engine.name]:
                connection.exec_driver_sql(guard)
            result = connection.execute(sa.text(sql), values)
            if not result.returns_rows:
                return {"affectedRows": result.rowcount}
            rows = result.mappings().fetchmany(MAX_ROWS + 1)
    except (sa.exc.SQLAlchemyError, ImportError) as error:
        raise BotError(f"The database failed: {getattr(error, 'orig', error)}") from None
    if len(rows) > MAX_ROWS:
        raise BotError(f"The query gives more than {MAX_ROWS:,} rows.")
    return [
        {k: v if isinstance(v, int | float | None) else str(v) for k, v in row.items()}
        for row in rows
    ]
