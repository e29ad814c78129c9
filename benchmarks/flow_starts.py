"""How often a message starts the right flow with no LLM, and how often another is taken.

    python benchmarks/flow_starts.py FOLDER

FOLDER has CLINC150, BANKING77 and xSID as `nlu.yml` and `test.jsonl`. Each intent stands for a flow
that has its name as a description. The thresholds were set on the other half of CLINC150's intents.
"""

import asyncio
import json
import random
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

import yaml
from harness import markdown

from bothost.documents import yaml_text
from bothost.testing import open_bot

BOTS = 6
MESSAGES = 100
"""For each bot, of each kind."""
CASES = [
    ("clinc150-10", "en", 8, 0, True),
    ("clinc150-10", "en", 8, 3, True),
    ("clinc150-10", "en", 30, 3, True),
    ("clinc150-10", "en", 8, 3, False),
    ("banking77-10", "en", 8, 3, True),
    ("xsid-de", "de", 5, 3, True),
    ("xsid-nl", "nl", 5, 3, True),
    ("xsid-zh", "zh", 5, 3, True),
    ("xsid-zh", "zh", 5, 3, False),
]
OUTCOMES = ["right", "clarified", "wrong", "missed"]


def read(folder):
    listed = yaml.safe_load((folder / "nlu.yml").read_text())["nlu"]
    examples = {
        item["intent"]: re.sub(r"\[(.*?)\]\(.*?\)|^- ", r"\1", item["examples"], flags=re.M)
        for item in listed
        if "intent" in item
    }
    tests = defaultdict(list)
    for row in map(json.loads, (folder / "test.jsonl").read_text().splitlines()):
        tests[row["intent"]].append(row["text"])
    intents = sorted(name for name in examples if re.fullmatch(r"\w+", name))
    return intents[1::2] if "clinc" in folder.name else intents, examples, tests


async def outcome(bot, text, intent, conversation):
    await bot.say(text, conversation)
    commands = (await bot.state(conversation)).notes["commands.issued"]["commands"]
    offered = [name for c in commands for name in c.get("options") or [c.get("flow")] if name]
    if intent not in offered:
        return "wrong" if offered else "missed"
    return "right" if len(offered) == 1 else "clarified"


async def measure(folder, language, size, shown, has_encoder):
    intents, examples, tests = read(folder)
    chance, wanted, others = random.Random(1), Counter(), Counter()
    for _ in range(BOTS):
        chosen = chance.sample(intents, size)
        flows = {
            name: {
                "description": name.replace("_", " "),
                "examples": examples[name].splitlines()[:shown],
                "steps": [{"say": name}],
            }
            for name in chosen
        }
        pipeline = [] if has_encoder else [{"name": "Encoder", "enabled": False}]
        file = yaml_text({"language": language, "pipeline": pipeline, "flows": flows})
        async with open_bot({"bot.yml": file}) as bot:
            for count, names in (wanted, chosen), (others, [*{*intents} - {*chosen}, None]):
                pool = sorted(((text, name) for name in names for text in tests[name]), key=str)
                for text, name in chance.sample(pool, min(MESSAGES, len(pool))):
                    count[await outcome(bot, text, name, str(chance.random()))] += 1
    shares = [wanted[name] / wanted.total() for name in OUTCOMES]
    return [f"{share:.0%}" for share in (*shares, others["wrong"] / others.total())]


def main():
    rows = [
        [n, *case[1:], *asyncio.run(measure(Path(sys.argv[1], n), *case))] for n, *case in CASES
    ]
    print(markdown(["Data", "Flows", "Examples", "Encoder", *OUTCOMES, "Others taken"], rows))


if __name__ == "__main__":
    main()
