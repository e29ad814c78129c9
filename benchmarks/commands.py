"""Time the commands that a bot's author runs, small and at ten times the size.

    python benchmarks/commands.py BENCH_FOLDER

The folder holds `bot/` and `utterances.jsonl`. Tests and past conversations are made from the
utterances, each used once. Every command is a process of its own, with the model already trained.
"""

import argparse
import asyncio
import json
import random
import re
import string
import tempfile
import time
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from harness import BOTHOST, Cost, copy_bot, cost_of, markdown, serving

Row = dict[str, Any]

SIZES = (400, 4_000)
TURNS = 4
REPEATS = 5
EXTRACTORS = ("RegexEntityExtractor", "CRFEntityExtractor", "DucklingEntityExtractor")


def apart(work: Callable[..., Coroutine[Any, Any, Any]], *arguments: object) -> Any:
    """A command's peak memory starts at that of this process, so no bot is loaded here."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(_run, work, *arguments).result()


def _run(work: Callable[..., Coroutine[Any, Any, Any]], *arguments: object) -> Any:
    return asyncio.run(work(*arguments))


def figures(cost: Cost) -> list[str]:
    return [f"{cost.seconds:.2f}", f"{cost.peak_megabytes:.0f}"]


def quick_commands(folder: Path) -> Iterator[list[str]]:
    for command in ("--help", "plugins", "init"):
        costs = [
            cost_of([*BOTHOST, command], Path(tempfile.mkdtemp(dir=folder))) for _ in range(REPEATS)
        ]
        yield [f"`{command}`", *figures(sorted(costs)[REPEATS // 2])]


def in_groups(rows: list[Row], size: int) -> list[list[Row]]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def test_files(rows: list[Row]) -> dict[str, Row]:
    def told(row: Row) -> list[Row]:
        return [
            {"user": row["text"], "intent": row["intent"]},
            {"action": f"utter_{row['intent']}"},
        ]

    def scripted(row: Row) -> Row:
        """Any intent passes, since a conversation stops at its first failure."""
        return {"user": row["text"], "bot_excludes": {"contains": "something went wrong"}}

    groups = list(enumerate(in_groups(rows, TURNS)))
    stories = [{"story": f"s{n}", "steps": [s for r in g for s in told(r)]} for n, g in groups]
    scripts = [{"conversation": f"c{n}", "steps": [*map(scripted, g)]} for n, g in groups]
    examples = [{"intent": row["intent"], "examples": f"- {row['text']}"} for row in rows]
    return {
        "stories": {"stories": stories},
        "conversations": {"conversations": scripts},
        "NLU": {"nlu": examples},
    }


async def record(bot_folder: Path, rows: list[Row], folder: Path) -> None:
    """Write the messages as the trackers of many short conversations, and of one long one."""
    from bothost.testing import open_bot

    async with open_bot(bot_folder) as bot:
        for name, turns in [("short", TURNS), ("long", len(rows))]:
            lines = []
            for number, group in enumerate(in_groups(rows, turns)):
                user = f"{name}-{number}"
                for row in group:
                    await bot.say(row["text"], user, channel="rest")
                lines.append(json.dumps({"sender_id": user, "events": await bot.events(user)}))
            await asyncio.to_thread((folder / f"{name}.jsonl").write_text, "\n".join(lines))


def sized_commands(bench: Path, folder: Path, rows: list[Row]) -> dict[str, Cost]:
    def run(*arguments: str, may_fail: bool = False) -> Cost:
        cost = cost_of([*BOTHOST, *arguments], folder, check=not may_fail)
        if "Error" in (log := (folder / "command.log").read_text(encoding="utf-8")):
            raise SystemExit(log)
        return cost

    copy_bot(bench / "bot", folder)
    run("train")
    costs = {}
    for kind, tests in test_files(rows).items():
        (folder / "given.yml").write_text(json.dumps(tests, indent=1))
        costs[f"`test`, {kind}"] = run("test", "--tests", "given.yml", may_fail=True)
    apart(record, bench / "bot", rows, folder)
    return costs | {
        "`import`": run("import", "--from", "short.jsonl"),
        "`replay` of the store": run("replay", "--from", "store"),
        "`replay --recorded-parses`": run("replay", "--from", "store", "--recorded-parses"),
        "`replay` of one conversation": run("replay", "--from", "long.jsonl"),
    }


def inspector_milliseconds(folder: Path, row: Row) -> dict[str, float]:
    """With the conversations that were imported. `row` is a message that the bot has not seen."""
    calls = {
        "A chat message": ("/chat/say", {"text": row["text"]}),
        "A search that finds nothing": ("/bot/conversations", {"text": "zzz"}),
        "The messages to review": ("/bot/unsure", {}),
        "The graphs": ("/bot/graphs", {}),
        "Teaching an example": ("/bot/label", row),
    }
    with serving([*BOTHOST, "inspect", "--no-browser"], folder) as server:
        [token] = re.findall(r"\?token=\S+", (folder / "serve.log").read_text(encoding="utf-8"))

        def call(path: str, body: Row) -> float:
            started = time.perf_counter()
            with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
                connection.request("POST", path + token, json.dumps(body))
                if (response := connection.getresponse()).status != 200:
                    raise SystemExit(response.read().decode())
                response.read()
            return 1000 * (time.perf_counter() - started)

        call("/bot/conversations", {})  # it loads the database's driver
        return {name: call(*arguments) for name, arguments in calls.items()}


async def extraction_milliseconds(extractor: str, entries: int, characters: int) -> float:
    from bothost.testing import open_bot

    chance = random.Random(0)
    cities = ["".join(chance.choices(string.ascii_lowercase, k=8)) for _ in range(entries)]
    trips = "".join(f"- fly to [{city}](city) today\n" for city in cities[:30])
    table = "".join(f"- {city}\n" for city in cities)
    bot_file = {
        "pipeline": [{"name": extractor}],
        "nlu": [{"intent": "fly", "examples": trips}, {"lookup": "city", "examples": table}],
    }
    wishes = (f"fly to {city} on May {n % 28 + 1} for ${n}" for n, city in enumerate(cities[-999:]))
    text = ", ".join(wishes)[:characters]
    async with open_bot({"bot.yml": json.dumps(bot_file)}) as bot:
        await bot.parse(text[:100])
        started = time.process_time()
        for _ in range(REPEATS):
            await bot.parse(text)
        return 1000 * (time.process_time() - started) / REPEATS


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the commands that a bot's author runs.")
    parser.add_argument("bench", type=Path, help="the folder with bot/ and utterances.jsonl")
    bench = parser.parse_args().bench
    if not (bench / "utterances.jsonl").is_file():
        parser.error(f"there is no utterances.jsonl in {bench}")
    rows = [*map(json.loads, (bench / "utterances.jsonl").read_bytes().splitlines())]

    with tempfile.TemporaryDirectory() as scratch:
        print(markdown(["Command", "Seconds", "Peak MB"], quick_commands(Path(scratch))))
        small, large = (sized_commands(bench, Path(scratch, str(n)), rows[:n]) for n in SIZES)
        few, many = (inspector_milliseconds(Path(scratch, str(n)), rows[-1]) for n in SIZES)
    header = [f"{size:,} messages, {unit}" for size in SIZES for unit in ("s", "peak MB")]
    lines = ([name, *figures(small[name]), *figures(large[name])] for name in small)
    print(f"\n{markdown(['Command', *header], lines)}")
    header = [f"{size // TURNS:,} conversations" for size in SIZES]
    lines = ([name, f"{few[name]:,.0f}", f"{many[name]:,.0f}"] for name in few)
    print(f"\n{markdown(['The inspector, ms', *header], lines)}")

    sizes = [(10_000, 2_000), (10_000, 20_000), (100_000, 20_000)]
    header = [f"{characters:,} characters, {entries:,} entries" for entries, characters in sizes]
    lines = (
        [name, *(f"{apart(extraction_milliseconds, name, *size):.0f}" for size in sizes)]
        for name in EXTRACTORS
    )
    print(f"\n{markdown(['A message with a lookup table, CPU ms', *header], lines)}")


if __name__ == "__main__":
    main()
