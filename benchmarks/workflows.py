"""The CPU time of a chain of nodes, beside LangGraph's, and how it grows with the chain.

    pip install langgraph
    python benchmarks/workflows.py

Each node appends one character to a text. bothost's figure is a whole turn: the tracker, the
policy, the workflow and a commit to a store in memory. LangGraph runs with no store.
"""

import asyncio
import json
import time
from importlib.util import find_spec
from typing import TypedDict

from bothost.testing import open_bot

SIZES = (20, 200, 2_000)
NODES_IN_A_ROUND = 4_000
ROUNDS = 7


def chain(size):
    """An export of `size` nodes, with its start and its answer."""
    nodes = [{"nodeId": "0", "flowNodeType": "workflowStart"}]
    for number in range(1, size):
        earlier = "{{$0.userChatInput$}}" if number == 1 else f"{{{{${number - 1}.system_text$}}}}"
        is_last = number == size - 1
        kind, key = ("answerNode", "text") if is_last else ("textEditor", "system_textareaInput")
        inputs = [{"key": key, "value": f"{earlier}.", "valueType": "string"}]
        nodes.append({"nodeId": str(number), "flowNodeType": kind, "inputs": inputs})
    edges = [{"source": str(n), "target": str(n + 1)} for n in range(size - 1)]
    return json.dumps({"nodes": nodes, "edges": edges})


async def cpu_time(run, size):
    """Milliseconds for one run, in the best round."""
    runs, best = max(1, NODES_IN_A_ROUND // size), float("inf")
    for _ in range(ROUNDS):
        started = time.process_time()
        for _ in range(runs):
            assert await run() == "." * size
        best = min(best, (time.process_time() - started) / runs)
    return best * 1000


async def measure_bothost(size):
    files = {"flow.json": chain(size), "bot.yml": "workflows: {flow: {file: flow.json}}"}
    async with open_bot(files) as bot:

        async def run():
            return (await bot.say("."))[0]

        return await cpu_time(run, size)


async def measure_langgraph(size):
    from langgraph.graph import END, START, StateGraph

    class State(TypedDict):
        text: str

    async def append(state):
        return {"text": state["text"] + "."}

    builder, names = StateGraph(State), [f"n{number}" for number in range(size)]
    for name in names:
        builder.add_node(name, append)
    for source, target in zip([START, *names], [*names, END], strict=True):
        builder.add_edge(source, target)
    graph = builder.compile()

    async def run():
        return (await graph.ainvoke({"text": ""}))["text"]

    return await cpu_time(run, size)


async def main():
    ours = {size: await measure_bothost(size) for size in SIZES}
    for size, ms in ours.items():
        print(f"bothost   {size:>5} nodes  {ms:7.3f} ms  {ms / size * 1000:5.1f} µs a node")
    if not find_spec("langgraph"):
        print("Install langgraph to compare with it.")
        return
    size = SIZES[0]
    theirs = await measure_langgraph(size)
    print(f"LangGraph {size:>5} nodes  {theirs:7.3f} ms  {theirs / ours[size]:.1f} times as much")


if __name__ == "__main__":
    asyncio.run(main())
