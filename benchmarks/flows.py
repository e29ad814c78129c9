"""The CPU time of a flow's turn beside a form's, and with 500 flows beside 5.

    python benchmarks/flows.py

Both ask for the same three slots, with typed answers, no NLU and no LLM. A typed start runs the
encoder. The store is in memory, so that it does not hide the difference.
It exits with 1 if a ratio is over its limit.
"""

import asyncio
import sys
import time
from contextlib import AsyncExitStack

from harness import markdown

from bothost.documents import yaml_text
from bothost.testing import open_bot

ROUNDS = 15
CONVERSATIONS = 40
ANSWERS = {"name": "Ann", "guests": "4", "email": "ann@example.org"}
CHECKS = {"name": {}, "guests": {"type": "integer", "max": 12}, "email": {"type": "email"}}
DONE = "Booked for Ann."
LIMITS = [("5 flows", "a form", 1.5), ("500 flows", "5 flows", 2)]
LIMITS += [("a typed start, 500 flows", "a typed start, 5 flows", 2)]
REQUESTS = 20


def form_bot():
    start = [{"intent": "book0"}, {"action": "booking"}, {"active_loop": "booking"}]
    finish = [{"action": "booking"}, {"active_loop": None}, {"action": "utter_done"}]
    return {
        "intents": ["book0"],
        "slots": dict.fromkeys(ANSWERS, "any"),
        "forms": {"booking": {"required_slots": list(ANSWERS), "validate": CHECKS}},
        "responses": {f"utter_ask_{slot}": f"{slot}?" for slot in ANSWERS}
        | {"utter_done": "Booked for {name}."},
        "policies": [{"name": "RulePolicy"}],
        "rules": [
            {"rule": "start", "steps": start},
            {"rule": "finish", "condition": [{"active_loop": "booking"}], "steps": finish},
        ],
    }


def flow_bot(count):
    def flow(n):
        steps = [{"collect": f"{s}{n}", "ask": f"{s}?", **CHECKS[s]} for s in ANSWERS]
        return {
            "description": f"Book table {n}",
            "nlu_trigger": [{"intent": f"book{n}"}],
            "run_pattern_completed": False,
            "steps": [*steps, {"say": f"Booked for {{name{n}}}."}],
        }

    return {"flows": {f"booking{n}": flow(n) for n in range(count)}}


async def milliseconds_a_turn(bot, round_number):
    texts = ["/book0", *ANSWERS.values()]
    started = time.process_time()
    for number in range(CONVERSATIONS):
        for text in texts:
            said = await bot.say(text, f"{round_number}-{number}")
        assert said == [DONE], said
    return (time.process_time() - started) * 1000 / (CONVERSATIONS * len(texts))


async def milliseconds_a_start(bot, round_number):
    started = time.process_time()
    for number in range(REQUESTS):
        assert await bot.say("could we reserve a table tonight", f"start-{round_number}-{number}")
    return (time.process_time() - started) * 1000 / REQUESTS


async def measure():
    """The least of many rounds, taken in turns, since other work only ever adds time."""
    files = {"a form": form_bot(), "5 flows": flow_bot(5), "500 flows": flow_bot(500)}
    async with AsyncExitStack() as stack:
        bots = {
            name: await stack.enter_async_context(open_bot({"bot.yml": yaml_text(file)}))
            for name, file in files.items()
        }
        times = {name: [] for name in bots}
        for number in range(ROUNDS):
            for name, bot in bots.items():
                times[name].append(await milliseconds_a_turn(bot, number))
                if name != "a form":
                    taken = await milliseconds_a_start(bot, number)
                    times.setdefault(f"a typed start, {name}", []).append(taken)
    return {name: min(taken) for name, taken in times.items()}


def main():
    cost = asyncio.run(measure())
    rows = []
    for one, other, limit in LIMITS:
        figures = cost[one], cost[other], cost[one] / cost[other]
        rows.append([f"{one} beside {other}", *(f"{figure:.2f}" for figure in figures), limit])
    print(markdown(["A turn with", "CPU ms", "CPU ms of the other", "Ratio", "Limit"], rows))
    sys.exit(any(cost[one] > limit * cost[other] for one, other, limit in LIMITS))


if __name__ == "__main__":
    main()
