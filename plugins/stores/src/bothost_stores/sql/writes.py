"""What the store changes. The writes that wait together share one transaction."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from msgspec.structs import asdict

from bothost.errors import Conflict
from bothost.jsonio import JsonObject, dumps, loads
from bothost.store import Commit, Job, Summary
from bothost_stores.outage import MOVED_ON
from bothost_stores.sql.database import Connection, Step


class Change(NamedTuple):
    """It is encoded before it joins others, so that bad JSON fails alone."""

    append: Step | None = None
    on_jobs: Sequence[tuple[tuple[str, str], Step]] = ()
    """Each with its job's key."""
    last: Sequence[Step] = ()


class Claim(NamedTuple):
    kind: str
    now: float
    lease: float
    limit: int


Write = Change | Claim | Callable[[Connection], Any]


def commit(commit: Commit) -> Change:
    owner = commit.conversation_id
    row = {
        "conversation_id": owner,
        "from_version": commit.expected_version,
        "to_version": commit.expected_version + len(commit.events),
        "updated": commit.updated,
        "channel": commit.channel,
        "message_id": commit.message_id,
        "snapshot": None if commit.snapshot is None else dumps(commit.snapshot),
        "events": dumps(commit.events),
    }
    on_jobs = [
        ((owner, name), ("cancel job", {"owner": owner, "job": name})) for name in commit.cancel
    ]
    on_jobs += [_on_job("schedule job", job) for job in commit.schedule]
    return Change(("append", row), on_jobs)


def schedule(job: Job) -> Change:
    return Change(on_jobs=[_on_job("schedule job", job)])


def finish(job: Job) -> Change:
    return Change(on_jobs=[_on_job("finish job", job)])


def delete(conversation_id: str, connection: Connection) -> bool:
    existed = False
    # Again, for a commit that was under way, and which the statement waited for but did not see.
    while connection.run_one("delete commits", conversation_id=conversation_id):
        existed = True
    connection.run_one("delete jobs", conversation_id=conversation_id)
    return existed


def expire(summaries: list[Summary], connection: Connection) -> None:
    for found in summaries:
        key = {"conversation_id": found.conversation_id}
        # Once its last commit is locked, no other can follow.
        _, jobs, last = connection.run(
            [("lock last commit", key), ("any job", key), ("summary", key)]
        )
        if not jobs and last and Summary(*last[0]) == found:
            connection.run_one("delete commits", **key)


def write_all(connection: Connection, writes: list[Write]) -> list[Any]:
    _change(connection, [write for write in writes if isinstance(write, Change)])
    claims = {place: write for place, write in enumerate(writes) if isinstance(write, Claim)}
    results: dict[int, Any] = {}
    while claims:
        # One of each kind at a time, since two would be given the same jobs.
        places = {claim.kind: place for place, claim in reversed(claims.items())}.values()
        results.update(zip(places, _claim(connection, list(map(claims.pop, places))), strict=True))
    return [w(connection) if callable(w) else results.get(place) for place, w in enumerate(writes)]


def _change(connection: Connection, changes: list[Change]) -> None:
    appends = [change.append for change in changes if change.append]
    # By key, so that processes lock rows in one order and do not deadlock.
    on_jobs = sorted((step for change in changes for step in change.on_jobs), key=itemgetter(0))
    last = [step for change in changes for step in change.last]
    try:
        counts = connection.run([*appends, *(step for _, step in on_jobs), *last])
    except connection.IntegrityError:
        raise Conflict(MOVED_ON) from None
    if not all(counts[: len(appends)]):
        raise Conflict(MOVED_ON)


def _claim(connection: Connection, claims: list[Claim]) -> list[list[Job]]:
    # With no lease the caller is only looking, and must not miss a row that another scans.
    found = connection.run(
        [("due jobs that are free" if c.lease else "due jobs", c._asdict()) for c in claims]
    )
    connection.run(
        [
            ("hide job", {"owner": owner, "job": name, "hidden_until": claim.now + claim.lease})
            for claim, rows in zip(claims, found, strict=True)
            for owner, name, *_ in rows
        ]
    )
    return [[_job(*row) for row in rows] for rows in found]


def _job(conversation_id: str, name: str, kind: str, due: float, payload: bytes) -> Job:
    return Job(conversation_id, name, kind, due, loads(payload))


def _on_job(statement: str, job: Job) -> tuple[tuple[str, str], Step]:
    row: JsonObject = {**asdict(job), "payload": dumps(job.payload)}
    return (job.conversation_id, job.name), (statement, row)
