"""Print how well the default pipeline understands public data sets.

    python benchmarks/nlu.py DATA_FOLDER [NAME ...]

Each folder in DATA_FOLDER holds `nlu.yml` and `test.jsonl`. A test line is
`{"text", "intent", "entities"}`; the intent is null for a text that is out of scope.
A folder's name may end in the bot's language, as `xsid-de` does.
"""

import argparse
import asyncio
import json
import os
import random
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness import SERVER_CORE, markdown

from bothost.testing import open_bot

Row = dict[str, Any]

FALLBACK = "nlu_fallback"
COLUMNS = (
    "Data set",
    "Top intent",
    "Right with fallback",
    "Out of scope refused",
    "Mistyped examples",
    "Calibration error",
    "Entity span F1",
    "Training, CPU s",
    "A message, CPU ms",
)


def top_intent(parsed: Row) -> Row:
    """The classifier's choice, before any fallback."""
    ranking = [i for i in parsed.get("intent_ranking", []) if i["name"] != FALLBACK]
    return ranking[0] if ranking else parsed["intent"]


def percent(outcomes: list[bool]) -> str:
    return f"{100 * sum(outcomes) / len(outcomes):.1f}" if outcomes else ""


def calibration_error(pairs: list[tuple[Row, Row]]) -> str:
    """The gap between confidence and accuracy, over ten bands of confidence and all tests."""
    gaps = [0.0] * 10
    for test, parsed in pairs:
        top = top_intent(parsed)
        band = min(int(top["confidence"] * 10), 9)
        gaps[band] += top["confidence"] - (top["name"] == test["intent"])
    return f"{sum(map(abs, gaps)) / len(pairs):.3f}"


def span_f1(pairs: list[tuple[Row, Row]]) -> str:
    wanted, found = (
        {
            (number, entity["entity"], entity["start"], entity["end"])
            for number, row in enumerate(rows)
            for entity in row.get("entities", [])
        }
        for rows in zip(*pairs, strict=True)
    )
    return f"{200 * len(wanted & found) / (len(wanted) + len(found)):.1f}" if wanted else ""


def mistyped(examples: Sequence[Any]) -> list[tuple[str, str]]:
    """Texts and intents of 300 examples, each with one letter dropped, or swapped with the next."""
    chance, found = random.Random(0), []
    for example in chance.choices(examples, k=300):
        text = example.text
        if places := [pair.start() for pair in re.finditer("(?=[a-zA-Z]{2})", text)]:
            at = chance.choice(places)
            slip = chance.choice([text[at], text[at + 1], text[at + 1] + text[at]])
            found.append((text[:at] + slip + text[at + 2 :], example.intent))
    return found


async def measure(folder: Path) -> list[str]:
    tests = [json.loads(line) for line in (folder / "test.jsonl").read_bytes().splitlines()]
    language = re.search("-([a-z]{2})$", folder.name)
    files = {
        "config.yml": f"language: {language[1] if language else 'en'}",
        "domain.yml": 'version: "3.1"',
        "data/nlu.yml": (folder / "nlu.yml").read_text(encoding="utf-8"),
    }
    started = time.process_time()
    async with open_bot(files) as bot:
        trained = time.process_time()
        parses = await asyncio.gather(*(bot.parse(test["text"]) for test in tests))
        parsing = time.process_time() - trained
        typos = mistyped(bot.project.nlu.examples)
        understood = [(await bot.parse(text))["intent"]["name"] == intent for text, intent in typos]
    pairs = list(zip(tests, parses, strict=True))
    in_scope = [(test["intent"], parsed) for test, parsed in pairs if test["intent"]]
    return [
        folder.name,
        percent([top_intent(parsed)["name"] == intent for intent, parsed in in_scope]),
        percent([parsed["intent"]["name"] == intent for intent, parsed in in_scope]),
        percent([p["intent"]["name"] == FALLBACK for test, p in pairs if not test["intent"]]),
        percent(understood),
        calibration_error(pairs),
        span_f1(pairs),
        f"{trained - started:.1f}",
        f"{1000 * parsing / len(tests):.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the default pipeline's understanding.")
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("names", nargs="*", help="the data sets to measure; all by default")
    args = parser.parse_args()
    found = sorted(tests.parent.name for tests in args.data.glob("*/test.jsonl"))
    if not found or not set(args.names) <= set(found):
        parser.error(f"the data sets in {args.data} are: {', '.join(found) or 'none'}")
    os.sched_setaffinity(0, {SERVER_CORE})
    rows = [asyncio.run(measure(args.data / name)) for name in args.names or found]
    print(markdown(list(COLUMNS), rows))


if __name__ == "__main__":
    main()
