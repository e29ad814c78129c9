"""Train and serve one bot with bothost and with Rasa, and print the figures as Markdown.

    python benchmarks/serving.py BENCH --rasa rasa-env/bin/rasa

BENCH holds `bot/` and `load.py`. Each server gets one core and keeps its conversations in SQLite;
the load gets another core. Linux only.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from harness import (
    BOTHOST,
    LOAD_CORE,
    START_SECONDS,
    copy_bot,
    cost_of,
    markdown,
    resident_megabytes,
    serving,
)

LONG = 1_000
# A misread question can open the bot's form, and all later turns would then be of another kind.
FORM_ANSWERS = {"From which account?": "from my savings account", "Who gets the money?": "Kim"}

# The label, the format, and whether more is better. `None` is for rows that have no ratio.
ROWS = {
    "rate": ("Turns a second, 32 users", ",.0f", True),
    "latency": ("Median latency, one user (ms)", ",.2f", False),
    "early": ("Latency around turn 10 (ms)", ",.2f", False),
    "late": ("Latency at the end of a long conversation (ms)", ",.2f", False),
    "length": ("Turns that the long conversation reached", ",.0f", None),
    "growth": ("Its end against turn 10", ".2f", None),
    "right": ("`right`", ".3f", None),
    "errors": ("Errors", ",.0f", None),
    "start": ("Start to first reply (s)", ",.2f", False),
    "memory": ("Resident memory (MB)", ",.0f", False),
    "training": ("Training (s)", ",.1f", False),
}


@dataclass
class Product:
    name: str
    program: list[str]
    serve: list[str]


def say(connection: HTTPConnection, sender: str, text: str) -> float:
    """Take one turn, and return its milliseconds."""
    body = json.dumps({"sender": sender, "message": text}).encode()
    started = time.perf_counter()
    connection.request("POST", "/webhooks/rest/webhook", body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    content = response.read()
    elapsed = time.perf_counter() - started
    if response.status != 200:
        raise ConnectionError(f"no reply to {text!r}: {response.status} {content!r}")
    for reply in json.loads(content)[-1:]:
        if answer := FORM_ANSWERS.get(reply.get("text")):
            say(connection, sender, answer)
    return elapsed * 1000


def load(bench: Path, port: int, **options: float) -> dict[str, float]:
    flags = [f"--{name}={value}" for name, value in options.items()]
    command = [sys.executable, str(bench / "load.py"), f"--port={port}", *flags]
    return json.loads(subprocess.check_output(command))


def growth(port: int, texts: list[str], seconds: float) -> dict[str, float]:
    """Send the same texts, in alternation, to a long conversation and to ones around turn 10.

    So neither the texts nor the machine's drift can pass for the cost of a long conversation.
    """
    with closing(HTTPConnection("127.0.0.1", port, START_SECONDS)) as connection:
        length, deadline = 0, time.monotonic() + seconds
        while length < LONG and time.monotonic() < deadline:
            say(connection, "long", texts[length % len(texts)])
            length += 1
        early, late = [], []
        for number in range(10):
            for turn, text in enumerate(texts[-20 * (number + 1) :][:15]):
                if turn < 5:
                    say(connection, f"short {number}", text)
                    continue
                # Who goes first alternates, in case a server remembers the text.
                order = [(early, f"short {number}"), (late, "long")][:: 1 if turn % 2 else -1]
                for times, sender in order:
                    times.append(say(connection, sender, text))
    first, last = statistics.median(early), statistics.median(late)
    return {"early": first, "late": last, "length": length, "growth": last / first}


def measure(product: Product, bench: Path, folder: Path, seconds: float) -> dict[str, float]:
    def report(step: str) -> None:
        print(f"{product.name}: {step}", file=sys.stderr)

    copy_bot(bench / "bot", folder)
    (folder / "endpoints.yml").write_text("tracker_store: {type: SQL, dialect: sqlite, db: a.db}")
    lines = (bench / "utterances.jsonl").read_text(encoding="utf-8").splitlines()
    texts = [json.loads(line)["text"] for line in lines]

    report("training")
    figures = {"training": cost_of([*product.program, "train"], folder).seconds}

    report("starting")
    started = time.perf_counter()
    with serving([*product.program, *product.serve], folder) as (port, pid):
        with closing(HTTPConnection("127.0.0.1", port, START_SECONDS)) as connection:
            say(connection, "first", texts[0])
        figures["start"] = time.perf_counter() - started
        report("32 users")
        busy = load(bench, port, users=32, conversations=10**7, seconds=seconds)
        figures |= {"rate": busy["turns_per_s"], "right": busy["right"]}
        figures["memory"] = resident_megabytes(pid)
        report("one user")
        idle = load(bench, port, users=1, seconds=seconds)
        figures |= {"latency": idle["p50_ms"], "errors": busy["errors"] + idle["errors"]}
        report("a long conversation")
        return figures | growth(port, texts, 20 * seconds)


def table(results: dict[str, dict[str, float]]) -> str:
    compared = len(results) > 1
    rows = []
    for key, (label, style, more_is_better) in ROWS.items():
        values = [figures[key] for figures in results.values()]
        rows.append([label, *(format(value, style) for value in values)])
        if compared:
            ours, theirs = values if more_is_better else reversed(values)
            rows[-1].append("" if more_is_better is None else f"{ours / theirs:,.1f}x")
    return markdown(["", *results, *["bothost's advantage"] * compared], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bench", type=Path, metavar="BENCH")
    parser.add_argument("--rasa", type=Path, help="Rasa's executable; without it, bothost alone")
    parser.add_argument(
        "--seconds", type=float, default=30, help="of each load; the long conversation gets 20x"
    )
    arguments = parser.parse_args()
    if not (arguments.bench / "load.py").is_file():
        parser.error(f"there is no load.py in {arguments.bench}")
    products = [Product("bothost", BOTHOST, ["serve"])]
    if arguments.rasa:
        if not shutil.which(arguments.rasa.absolute()):
            parser.error(f"{arguments.rasa} is not an executable")
        run = ["run", "--interface", "127.0.0.1"]
        products.append(Product("Rasa", [str(arguments.rasa.absolute())], run))
    os.sched_setaffinity(0, {LOAD_CORE})  # load.py inherits it
    results = {}
    for product in products:
        with tempfile.TemporaryDirectory() as folder:
            results[product.name] = measure(
                product, arguments.bench, Path(folder), arguments.seconds
            )
    print(table(results))


if __name__ == "__main__":
    main()
