"""What the store changes. The writes that wait together share one transaction."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import asdict

from bothost.errors import Conflict
from bothost.jsonio import JsonObject, dumps, loads
from bothost.store import Commit, Job, Summary
from bothost_stores.outage import MOVED_ON
from bothost_stores.sql.database import Connection, Step

_JOB_COLUMNS = Job.__struct_fields__


class Claim(NamedTuple):
    """Its result is `None` if other processes took all the jobs that it found."""

    kind: str
    now: float
    lease: float
    limit: int


Write = list[Step] | Claim | Callable[[Connection], Any]


def commit(commit: Commit) -> list[Step]:
    """It is encoded before it joins other writes, so that bad JSON fails alone."""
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
    cancelled = [cancel(owner, name) for name in commit.cancel]
    return [("append", row), *cancelled, *map(schedule, commit.schedule)]


def schedule(job: Job) -> Step:
    return "schedule job", _row(job)


def cancel(conversation_id: str, name: str) -> Step:
    return "cancel job", {"conversation_id": conversation_id, "name": name}


def finish(job: Job) -> Step:
    return "finish job", _row(job)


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
    """Claims take effect first, then steps, and then functions."""
    claims = {place: write for place, write in enumerate(writes) if isinstance(write, Claim)}
    found = dict(zip(claims, _find_jobs(connection, list(claims.values())), strict=True))
    steps = [("hide job", row) for rows in found.values() for row in rows]
    steps += (step for write in writes if isinstance(write, list) for step in write)
    changed = iter(_run_in_lock_order(connection, steps))
    results = {}
    for place, rows in found.items():
        # With no lease the caller is only looking, and loses nothing to another.
        jobs = [_job(row) for row in rows if next(changed) or not claims[place].lease]
        results[place] = jobs if jobs or not rows else None
    return [w(connection) if callable(w) else results.get(place) for place, w in enumerate(writes)]


def _find_jobs(connection: Connection, claims: list[Claim]) -> list[list[JsonObject]]:
    """Each claim's own jobs, as values for 'hide job'. Nothing is locked yet."""
    wanted, steps = Counter[str](), []
    for claim in claims:
        wanted[claim.kind] += claim.limit
        steps.append(("due jobs", {**claim._asdict(), "limit": wanted[claim.kind]}))
    shares, given = [], set[Sequence[str]]()
    for claim, rows in zip(claims, connection.run(steps), strict=True):
        share = [row for row in rows if row[:2] not in given][: claim.limit]
        if claim.lease:
            given.update(row[:2] for row in share)
        times = {"now": claim.now, "hidden_until": claim.now + claim.lease}
        shares.append([dict(zip(_JOB_COLUMNS, row, strict=True), **times) for row in share])
    return shares


def _run_in_lock_order(connection: Connection, steps: list[Step]) -> list[int]:
    """Every process changes jobs in the order of their keys, so that no two deadlock."""

    def key(step: Step) -> tuple[str, str]:
        values = step[1]
        return (values["name"], values["conversation_id"]) if "name" in values else ("", "")

    try:
        counts = connection.run_sorted(steps, key)
    except connection.IntegrityError:
        raise Conflict(MOVED_ON) from None
    if any(name == "append" and not count for (name, _), count in zip(steps, counts, strict=True)):
        raise Conflict(MOVED_ON)
    return counts


def _row(job: Job) -> JsonObject:
    return {**asdict(job), "payload": dumps(job.payload)}


def _job(row: JsonObject) -> Job:
    return Job(row["conversation_id"], row["name"], row["kind"], row["due"], loads(row["payload"]))
