"""How many of the awkward conversations in conversations.yml end right.

    python benchmarks/conversations.py                    with no LLM
    python benchmarks/conversations.py --answers FILE     with an LLM's recorded answers

FILE has a line {"id", "text"} for each request. A request that it lacks is written to pending.jsonl
beside it, as {"id", "messages"}, and ends its conversation for this round. Have a model answer
those, add the answers to FILE, and run again until none is pending.
"""

import argparse
import asyncio
import hashlib
import json
import logging
import re
from collections import Counter
from datetime import date, timedelta
from importlib.resources import files
from pathlib import Path

from harness import markdown

from bothost.documents import read_yaml
from bothost.testing import Answer, ScriptedLlm, open_bot

EXAMPLES = Path(__file__).parent.parent / "examples"
INIT = Path(str(files("bothost_core_dst") / "templates" / "basic"))
CHANGING = re.compile(r"(\w+day, )?\d{4}-\d\d-\d\d|(?<=Ticket )[0-9A-F]{6}")
"""Dates and ids, which would make a request new in each round."""


class RecordedAnswers:
    def __init__(self, file):
        lines = file.read_text().splitlines() if file and file.exists() else []
        self.texts = {line["id"]: line["text"] for line in map(json.loads, filter(None, lines))}
        self.pending = {}
        self.misses = 0

    def __call__(self, request):
        messages = request["messages"]
        text = CHANGING.sub("", json.dumps(messages, ensure_ascii=False))
        key = hashlib.sha256(text.encode()).hexdigest()[:12]
        if key not in self.texts:
            self.pending[key] = messages
            self.misses += 1
        return Answer(self.texts.get(key, "cannot handle"))


def files_of(name, llms):
    folder = INIT if name == "init" else EXAMPLES / name
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    kept = (path for path in paths if not {".bothost", "__pycache__"} & {*path.parts})
    texts = {str(path): (folder / path).read_text() for path in kept}
    return texts | {"bot.yml": f"{texts['bot.yml']}\n{llms}"}


def dated(text):
    return re.sub(r"<\+(\d)>", lambda days: str(date.today() + timedelta(int(days[1]))), text)


def faults(case, turns, state):
    last, everything = "\n".join(turns[-1]), "\n".join(text for turn in turns for text in turn)
    found = [f"does not end with {t}" for t in map(dated, case.get("ends", ())) if t not in last]
    found += [f"never says {t}" for t in map(dated, case.get("along", ())) if t not in everything]
    found += [f"says {text}" for text in case.get("never", ()) if text in everything]
    slots = case.get("slots", {}).items()
    found += [f"{name} is {state.slots[name]!r}" for name, v in slots if state.slots[name] != v]
    status = "paused" if state.paused else "waiting" if state.stack else "idle"
    return found + [f"is {status}"] * (status != case.get("then", "idle"))


async def hold(bot, case, answers):
    """Return right, wrong or pending, and print a conversation that is wrong."""
    turns, misses = [], answers.misses
    for text in case["user"]:
        turns.append(await bot.say(text, case["name"]))
        if answers.misses > misses:
            return "pending"
    if found := faults(case, turns, await bot.state(case["name"])):
        print(f"\n{case['name']}: {'; '.join(found)}")
        for text, replies in zip(case["user"], turns, strict=True):
            print(f"  > {text}\n    {' | '.join(replies)}")
    return "wrong" if found else "right"


async def measure(conversations, answers, has_llm):
    outcomes = {}
    async with ScriptedLlm(respond=answers) as llm:
        for name, cases in conversations.items():
            async with open_bot(files_of(name, llm.config if has_llm else "")) as bot:
                outcomes[name] = Counter([await hold(bot, case, answers) for case in cases])
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--answers", type=Path, metavar="FILE")
    file = parser.parse_args().answers
    logging.basicConfig(level=logging.ERROR)
    answers = RecordedAnswers(file)
    conversations = read_yaml(Path(__file__).with_suffix(".yml"), "conversations.yml")
    outcomes = asyncio.run(measure(conversations, answers, file is not None))
    outcomes["all"] = total = sum(outcomes.values(), Counter())
    rows = [[name, n["right"], n["wrong"], n["pending"]] for name, n in outcomes.items()]
    print(f"\n{markdown(['Bot', 'Right', 'Wrong', 'Pending'], rows)}\n")
    print(f"{total['right']} of {total.total()} end right ({total['right'] / total.total():.0%}).")
    if file:
        pending = ({"id": key, "messages": each} for key, each in answers.pending.items())
        lines = (json.dumps(request, ensure_ascii=False) + "\n" for request in pending)
        file.with_name("pending.jsonl").write_text("".join(lines))
        print(f"{len(answers.pending)} requests are pending.")


if __name__ == "__main__":
    main()
