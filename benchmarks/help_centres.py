"""Ask a bot with default settings the questions of a help centre's customers.

    python benchmarks/help_centres.py FOLDER questions.jsonl

FOLDER has a folder of pages for each centre. A question is one line:

    {"centre": "shop", "before": ["can i return it"], "question": "how long do i have",
     "answers": [{"file": "returns.md", "pattern": "30 days"}]}

A text answers if it is from a file whose path contains `file`, and has a match of `pattern`.
A question with no `answers` should be refused.
"""

import argparse
import asyncio
import json
import re
import time
from collections import Counter
from contextlib import asynccontextmanager
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import markdown

from bothost import Incoming
from bothost.app import create_bot, read_project, ready_model
from bothost.project import Source
from bothost.testing import MemoryStore
from bothost.testing.bots import write_files
from bothost.testing.llm import ScriptedLlm


def answers(case, source, text):
    return any(a["file"] in source and re.search(a["pattern"], text) for a in case["answers"])


@asynccontextmanager
async def bot_in(folder, pages, more=""):
    language = "zh" if is_chinese(pages) else "en"
    base = json.dumps({"help": {"sources": [str(pages.resolve())]}})
    write_files(folder, {"bot.yml": f"language: {language}\nknowledge: {base}\n{more}"})
    model = await asyncio.to_thread(ready_model, read_project(Source(folder)))
    async with create_bot(model, MemoryStore()) as bot:
        yield bot


def is_chinese(pages):
    text = "".join(path.read_text(errors="ignore") for path in pages.rglob("*.*"))
    return len(re.findall("[一-鿿]", text)) > len(text) / 10


async def ask(bot, user, case):
    """The reply to the question, and the passages that were found for it."""
    for text in case["before"]:
        await bot.handle(Incoming(user, text, "test"))
    start = len(await bot.store.events(user))
    [reply] = await bot.handle(Incoming(user, case["question"], "test"))
    found = [e for e in (await bot.store.events(user))[start:] if e["event"] == "knowledge.found"]
    return reply, found[-1]["passages"] if found else []


async def measure(folder, pages, cases, verbose):
    counts = Counter(questions=len(cases), answerable=sum(bool(c["answers"]) for c in cases))
    async with bot_in(folder, pages) as bot:
        for n, case in enumerate(cases):
            started = time.process_time()
            reply, quoted = await ask(bot, str(n), case)
            counts["seconds"] += (time.process_time() - started) / (1 + len(case["before"]))
            if cited := reply.metadata.get("citations"):
                holds_answer = any(answers(case, p["source"], p["text"]) for p in quoted)
                outcome = "right" if holds_answer else "wrong"
                counts["pairs"] += len(cited) > 1
            else:
                outcome = "refused" if case["answers"] else "right"
            counts[outcome] += 1
            if verbose and outcome != "right":
                print(outcome, case["before"], case["question"], repr(reply.text[:400]), "\n")

    def respond(request):
        """It completes a follow-up crudely, by putting the earlier questions before it."""
        is_rewrite = request["messages"][0]["content"].startswith("Rewrite")
        return " ".join([*case["before"], case["question"]]) if is_rewrite else "An answer."

    async with ScriptedLlm(respond=respond) as llm, bot_in(folder, pages, llm.config) as bot:
        for n, case in enumerate(cases):
            _, passages = await ask(bot, str(n), case)
            counts["shown"] += (
                shown := any(answers(case, p["source"], p["text"]) for p in passages)
            )
            if verbose and case["answers"] and not shown:
                print("not shown", case["before"], case["question"])
    return counts


def row(name, counts):
    shares = [counts[outcome] / counts["questions"] for outcome in ("right", "wrong", "refused")]
    shares.append(counts["pairs"] / counts["questions"])
    shares.append(counts["shown"] / counts["answerable"])
    milliseconds = f"{1e3 * counts['seconds'] / counts['questions']:.0f}"
    return [name, counts["questions"], *(f"{share:.0%}" for share in shares), milliseconds]


async def main(centres, questions, bots, verbose):
    cases = [json.loads(line) for line in questions.read_text("utf-8").splitlines()]
    cases.sort(key=lambda case: case["centre"])
    results = {
        name: await measure(bots / name, centres / name, list(asked), verbose)
        for name, asked in groupby(cases, key=lambda case: case["centre"])
    }
    results["All"] = sum(results.values(), Counter())
    header = ["Centre", "Questions", "No model: right", "Wrong", "Refused in error"]
    header += ["Two passages quoted", "A model is shown the answer", "CPU ms a turn, no model"]
    print(markdown(header, [row(*result) for result in results.items()]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("centres", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the indexes")
    parser.add_argument("-v", "--verbose", action="store_true", help="print each miss")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        asyncio.run(
            main(given.centres, given.questions, given.keep or Path(scratch), given.verbose)
        )
