"""What workflows cost through each interface, and a chain of nodes beside LangGraph's.

    python benchmarks/workflows.py [--exports FOLDER] [--langgraph PYTHON]

FOLDER holds FastGPT exports, and PYTHON is an interpreter that has `langgraph`. The server gets one
core and the default store, SQLite; the users and the scripted model get another. Linux only.
"""

import argparse
import asyncio
import json
import os
import random
import string
import subprocess
import tempfile
import time
from contextlib import asynccontextmanager
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from uuid import uuid4

from aiohttp import ClientSession
from harness import BOTHOST, LOAD_CORE, cost_of, cpu_seconds, markdown, pinned, serving

from bothost.testing.llm import ScriptedLlm

USERS = 16
TURNS = 4
SECONDS = 2.5
LONG = 1_000
PEER_NODES = 20
INTERFACES = {
    "REST": None,
    "API": {},
    "API, streamed": {"stream": True},
    "API, streamed with detail": {"stream": True, "detail": True},
}
DONE = {"say": "Done: {{start.text}}"}
LANGGRAPH = f"""
import asyncio, time, typing
from langgraph.graph import END, START, StateGraph

async def append(state):
    return {{"text": state["text"] + "."}}

async def main():
    builder = StateGraph(typing.TypedDict("State", {{"text": str}}))
    names = [f"n{{number}}" for number in range({PEER_NODES})]
    for name in names:
        builder.add_node(name, append)
    for source, target in zip([START, *names], [*names, END]):
        builder.add_edge(source, target)
    graph = builder.compile()
    await graph.ainvoke({{"text": ""}})
    started = time.process_time()
    for _ in range(200):
        assert len((await graph.ainvoke({{"text": ""}}))["text"]) == len(names)
    print((time.process_time() - started) / 200 * 1000)

asyncio.run(main())
"""


def words(count):
    return " ".join("".join(random.choices(string.ascii_lowercase, k=6)) for _ in range(count))


def chain(size):
    """Each node but the start and the answer appends a character to the text of the one before."""
    ids = ["start", *(f"n{number}" for number in range(size - 2))]
    steps = [{"text": f"{{{{{a}.text}}}}.", "id": b} for a, b in pairwise(ids)]
    return {"steps": [*steps, {"say": f"Done: {{{{{ids[-1]}.text}}}}"}]}


def fan_out(size):
    return {"steps": [{"parallel": [[{"text": "{{start.text}}"}] for _ in range(size)]}, DONE]}


def loop(size):
    body = [{"text": "{{each_pass.item}} {{start.text}}", "id": "pair"}]
    each = {"each": words(size).split(), "id": "each", "do": body, "collect": "{{pair.text}}"}
    return {"steps": [each, DONE]}


def big_variable(size):
    """It is set in a conversation's first turn, and a small variable changes in every turn."""
    rows = [{"id": number, "text": words(12)} for number in range(size // 100)]
    fill = {"if": "rows isEmpty", "then": [{"set": {"rows": "{{source}}"}}]}
    steps = [fill, {"set": {"last": "{{start.text}}"}}, DONE]
    return {"variables": {"rows": [], "last": ""}, "steps": steps, "fixed": {"source": rows}}


def script(language, code):
    return {"steps": [{language: code, "with": {"text": "{{start.text}}"}}, DONE]}


CHAT = {"steps": [{"chat": "Be brief."}, DONE]}
CASES = {
    "One answer": {"steps": [DONE]},
    f"Chain of {PEER_NODES} nodes": chain(PEER_NODES),
    "Chain of 200 nodes": chain(200),
    "Fan-out of 20": fan_out(20),
    "Fan-out of 200": fan_out(200),
    "Loop of 100 items": loop(100),
    "Loop of 1,000 items": loop(1_000),
    "Variable of 20 kB": big_variable(20_000),
    "Variable of 200 kB": big_variable(200_000),
    "Pause or resume": {"steps": [{"form": "Done?", "fields": {"wish": "Done?"}}, DONE]},
    "JavaScript": script("js", "function main({text}) { return {n: text.split(' ').length} }"),
    "Python": script("python", "def main(text):\n  return {'n': len(text.split())}"),
    "Chat node": CHAT,
}


@asynccontextmanager
async def served(flow, llm):
    """Yield a function that takes a turn, and one that reads the server's CPU time."""
    flow = dict(flow)
    entry = {"file": "flow.yml", "max_items": 1_000, "variables": flow.pop("fixed", {})}
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).joinpath("flow.yml").write_text(json.dumps(flow))
        (folder / "bot.yml").write_text(f"{llm.config}workflows: {json.dumps({'flow': entry})}")
        with serving([*BOTHOST, "serve"], folder) as server:
            async with ClientSession(f"http://127.0.0.1:{server.port}") as http:

                async def say(chat, options=None):
                    text = words(6)
                    path, body = "/webhooks/rest/webhook", {"sender": chat, "message": text}
                    if options is not None:
                        path, messages = "/api/v1/chat/completions", [{"role": "user"}]
                        messages[0]["content"] = text
                        body = {"chatId": chat, "messages": messages, **options}
                    async with http.post(path, json=body) as response:
                        answer = await response.read()
                    assert b"Done" in answer and b"Sorry" not in answer, answer[:500]

                await say("first")
                yield say, lambda: cpu_seconds(server.pid)


async def turn_costs(say, cpu):
    """The server's CPU milliseconds a turn. The interfaces alternate, as the machine drifts."""

    async def converse(options):
        chat = uuid4().hex
        for _ in range(TURNS):
            await say(chat, options)

    spent, turns, deadline = dict.fromkeys(INTERFACES, 0), 0, time.monotonic() + SECONDS
    while time.monotonic() < deadline:
        for name, options in INTERFACES.items():
            before = cpu()
            await asyncio.gather(*(converse(options) for _ in range(USERS)))
            spent[name] += cpu() - before
        turns += USERS * TURNS
    return [seconds / turns * 1000 for seconds in spent.values()]


async def interfaces(llm):
    costs = {}
    for name, flow in CASES.items():
        async with served(flow, llm) as (say, cpu):
            costs[name] = await turn_costs(say, cpu)
        llm.requests.clear()
    return costs


async def growth(llm):
    """Turns of a chat node, which reads the history, in a long conversation and in new ones."""
    async with served(CHAT, llm) as (say, cpu):

        async def cost(chats, turns):
            before = cpu()
            for _ in range(turns):
                for chat in chats:
                    await say(chat, {})
            return (cpu() - before) / (turns * len(chats)) * 1000

        short = [f"short {number}" for number in range(60)]
        await cost(["long"], LONG)
        await cost(short, 7)
        rounds = [(await cost(short, 1), await cost(["long"], len(short))) for _ in range(7)]
    early, late = map(fmean, zip(*rounds, strict=True))
    header = ["CPU ms of a chat turn", "Around turn 10", f"After turn {LONG:,}", "Ratio"]
    return markdown(header, [["API", f"{early:.2f}", f"{late:.2f}", f"{late / early:.2f}"]])


def enlarged(path, times):
    """Copies of an export side by side, each with ids of its own."""
    export = json.loads(path.read_bytes())
    export = export.get("workflow", export)
    whole = {**export, "nodes": [], "edges": []}
    for number in range(times):
        text = json.dumps({key: export[key] for key in ("nodes", "edges")})
        for node in export["nodes"]:
            text = text.replace(node["nodeId"], f"{node['nodeId']}x{number}")
        for key, added in json.loads(text).items():
            whole[key] += added
    return json.dumps(whole)


def starts(exports):
    *_, second, largest = sorted(exports.glob("*.json"), key=lambda path: path.stat().st_size)
    texts = {path.stem: path.read_text(encoding="utf-8") for path in (second, largest)}
    texts[f"{largest.stem}, 10 times"] = enlarged(largest, 10)
    rows = []
    for name, text in texts.items():
        with tempfile.TemporaryDirectory() as temporary:
            (folder := Path(temporary)).joinpath("flow.json").write_text(text, encoding="utf-8")
            validating = cost_of([*BOTHOST, "validate", "flow.json"], folder).cpu_seconds
            with serving([*BOTHOST, "serve", "flow.json"], folder) as server:
                starting = cpu_seconds(server.pid)
        size = len(text.encode()) / 1000
        rows.append([name, f"{size:,.0f}", f"{validating:.2f}", f"{starting:.2f}"])
    return markdown(["Export", "kB", "`validate` (CPU s)", "Start (CPU s)"], rows)


def beside_langgraph(python, ours):
    theirs = float(subprocess.check_output(pinned(python, "-c", LANGGRAPH)))
    rows = [
        ["bothost: a whole REST turn, stored", f"{ours:.2f}"],
        ["LangGraph: the graph alone, with no store", f"{theirs:.2f}"],
    ]
    return markdown([f"Chain of {PEER_NODES} nodes", "CPU ms"], rows)


async def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--exports", type=Path, metavar="FOLDER")
    parser.add_argument("--langgraph", type=Path, metavar="PYTHON")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {LOAD_CORE})
    async with ScriptedLlm(respond=lambda request: words(12)) as llm:
        costs = await interfaces(llm)
        rows = [
            [name, *(f"{ms:.2f}" for ms in times), f"{times[0] / max(times[1:]):.2f}"]
            for name, times in costs.items()
        ]
        header = [f"CPU ms a turn, {USERS} users", *INTERFACES, "Slowest API's rate against REST's"]
        tables = [markdown(header, rows), await growth(llm)]
    if arguments.exports:
        tables.append(starts(arguments.exports))
    if arguments.langgraph:
        ours = costs[f"Chain of {PEER_NODES} nodes"][0]
        tables.append(beside_langgraph(arguments.langgraph.absolute(), ours))
    print("\n\n".join(tables))


if __name__ == "__main__":
    asyncio.run(main())
