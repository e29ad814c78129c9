"""What an LLM agent's turns cost, and its calls and prompts beside COTA's, on a scripted model.

    python benchmarks/agents.py [--cota-python PYTHON] [--bot FOLDER]

PYTHON is an interpreter (3.12 or later) with cota==1.1.1. FOLDER is a COTA bot with prompts of its
own and a form `Weather(city, time)`; a copy of it is pointed at the scripted model.
"""

import argparse
import asyncio
import json
import re
import statistics
import sys
import tempfile
import time
import uuid
from contextlib import asynccontextmanager
from itertools import chain, product
from pathlib import Path

from harness import BOTHOST, copy_bot, cost_of, cpu_seconds, markdown, resident_megabytes, serving

ACTION_COUNTS = (5, 50, 500)
REPLY = "Here is an answer of two sentences, as a model might write it. Is there anything else?"
QUESTION, FORECAST = "Tell me something nice", "Dry and mild, 18 degrees"
FORM_TURNS = {
    "I need a forecast": {},
    "For Lisbon": {"city": "Lisbon"},
    "For next Friday": {"city": "Lisbon", "time": "Friday"},
}
WHOLE_FORM = "The forecast for Porto on Sunday"
VALUES = {**FORM_TURNS, WHOLE_FORM: {"city": "Porto", "time": "Sunday"}}
SLOW_QUESTION, SLOW_SECONDS = "Take your time", 0.5

SLOTS = {"city": "The city", "time": "The day"}
HISTORY = "The conversation:\n{{history_actions_with_thoughts}}\nAnswer in JSON, with "
OWN_PROMPTS = {
    "Selector": "Choose one of:\n{{action_descriptions}}\n" + HISTORY + "thought and action.",
    "BotUtter": "{{task_description}}\n" + HISTORY + "thought and text.",
    "Weather": "Fill in:\n{{current_form_slot_states}}\n" + HISTORY + "the slots as keys.",
}


def agent_file(own_prompts, forms=1):
    """COTA cannot run on its default prompts, so only bothost is measured without these."""
    slots = {name: {"description": text} for name, text in SLOTS.items()}
    executer = {"url": "http://service/Weather"}
    actions = {"Weather": {"description": "Get a forecast", "slots": slots, "executer": executer}}
    for number in range(1, forms):
        actions[f"Order{number}"] = {**actions["Weather"], "description": f"Order item {number}"}
    if own_prompts:
        for name, prompt in OWN_PROMPTS.items():
            actions.setdefault(name, {})["prompt"] = prompt
        for name, slot in slots.items():
            slot["prompt"] = f"Ask for the {name}. Answer in JSON, with text."
    return json.dumps({"policies": [{"type": "trigger"}], "actions": actions}, indent=2)


def answer(prompt):
    """One answer with the keys that any prompt asks for, from the last thing that happened."""
    last = max([QUESTION, SLOW_QUESTION, FORECAST, *VALUES], key=prompt.rfind)
    values = VALUES.get(last, {})
    action = "Weather" if last in VALUES else "BotUtter"
    said = {"thought": "This is what comes next.", "action": action, "slots": values}
    text = json.dumps({**said, "text": REPLY, **values})
    return text, SLOW_SECONDS if last == SLOW_QUESTION else 0


async def start_bothost(folder):
    from bothost import Incoming
    from bothost.app import connect_store, create_bot, read_project, ready_model
    from bothost.project import Source

    project = read_project(Source(folder))
    model = await asyncio.to_thread(ready_model, project)
    bot = await create_bot(model, connect_store(model.context)).__aenter__()
    return lambda who, text: bot.handle(Incoming(who, text, "benchmark")), bot.__aexit__


async def start_cota(folder):
    from cota.agent import Agent
    from cota.message.message import Message

    agent = Agent.load_from_path(str(folder))

    def say(who, text):
        message = Message(sender="user", sender_id=who, receiver="bot", session_id=who, text=text)
        return agent.create_processor().handle_message(message)

    return say, lambda: asyncio.sleep(0)


async def drive(start, folder):
    """In a process of its own: take a batch of turns at once for each line, and time it."""
    say, stop = await start(folder)
    while line := await asyncio.to_thread(sys.stdin.readline):
        clock, cpu = time.perf_counter(), time.process_time()
        await asyncio.gather(*(say(who, text) for who, text in json.loads(line)))
        print("took", time.perf_counter() - clock, time.process_time() - cpu, flush=True)
    await stop()


@asynccontextmanager
async def driven(python, engine, folder, llm):
    from bothost.testing.llm import prompt_of

    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        python, __file__, "--drive", engine, "--bot", folder, stdin=pipe, stdout=pipe
    )

    async def take(*turns):
        llm.requests.clear()
        process.stdin.write(json.dumps(turns).encode() + b"\n")
        while not (line := await process.stdout.readline()).startswith(b"took "):
            assert line, f"{engine} has stopped"
        seconds, cpu = map(float, line.split()[1:])
        size = sum(len(prompt_of(request)) for request in llm.requests)
        return {"calls": len(llm.requests), "characters": size, "seconds": seconds, "cpu": cpu}

    try:
        yield take
    finally:
        process.stdin.close()
        await process.wait()


async def measure(take, crowd, repeats):
    async def at_once(count):
        batches = [
            [(uuid.uuid4().hex, SLOW_QUESTION) for _ in range(count)] for _ in range(repeats)
        ]
        return statistics.median([(await take(*batch))["seconds"] for batch in batches])

    question = await take(("question", QUESTION))
    form = [await take(("form", text)) for text in FORM_TURNS]
    long = [await take(("long", WHOLE_FORM)) for _ in range(100)]
    one, many = await at_once(1), await at_once(crowd)
    return {
        "Calls for a question": question["calls"],
        "Calls for a three-turn form": sum(turn["calls"] for turn in form),
        "Prompt characters at turn 20": long[19]["characters"],
        "Prompt characters at turn 100": long[99]["characters"],
        "CPU ms at turns 91 to 100": round(statistics.median(t["cpu"] for t in long[90:]) * 1e3, 1),
        "Time for many conversations against one": f"{many / one:.1f} ({crowd})",
    }


def connect(folder, llm, service):
    """Point a bot at the scripted model and service, and at nothing else."""
    text = (folder / "agent.yml").read_text("utf-8")
    text = re.sub(r'(url"?: "?)https?://[^/]+', rf"\g<1>{service.make_url('')}", text)
    (folder / "agent.yml").write_text(text, "utf-8")
    model = {"model": "scripted", "apibase": llm.url, "key": "none", "max_concurrent": 0}
    endpoints = {"llms": {"main": model}, "base_store": {"type": "Memory"}}
    (folder / "endpoints.yml").write_text(json.dumps(endpoints))


async def beside_cota(llm, service, options):
    runs = {
        "Built-in prompts": ("bothost", sys.executable, False, 200, 3),
        "The bot's own prompts": ("bothost", sys.executable, True, 200, 3),
    }
    if options.cota_python:  # it takes turns one after another, so 200 would only take longer
        runs["COTA"] = ("cota", options.cota_python, True, 8, 1)
    columns = []
    for engine, python, own_prompts, crowd, repeats in runs.values():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            if options.bot and own_prompts:
                copy_bot(options.bot, folder)
            else:
                (folder / "agent.yml").write_text(agent_file(own_prompts))
            connect(folder, llm, service)
            async with driven(python, engine, folder, llm) as take:
                columns.append(await measure(take, crowd, repeats))
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    return markdown(["Through `Bot.handle`", *runs], rows)


async def over_rest(http, who, text):
    async with http.post("/webhooks/rest/webhook", json={"sender": who, "message": text}) as sent:
        assert (await sent.json())[0]["text"] == REPLY


async def streamed(http, who, text):
    body = {"user": who, "stream": True, "messages": [{"role": "user", "content": text}]}
    async with http.post("/v1/chat/completions", json=body) as sent:
        assert (await sent.text()).count("data:") > len(REPLY) / 10


async def turn_costs(server, llm, say):
    """Milliseconds of the server's CPU a turn, around turn 10 and around turn 1,000."""
    from aiohttp import ClientSession

    async def cost(conversations, turns):
        before = cpu_seconds(server.pid)
        for number, who in product(turns, conversations):
            await say(http, f"{say.__name__}-{who}", f"{QUESTION}, number {number} for {who}")
            llm.requests.clear()
        return f"{(cpu_seconds(server.pid) - before) / len(turns) / len(conversations) * 1e3:.1f}"

    async with ClientSession(f"http://127.0.0.1:{server.port}") as http:
        await cost(range(20), range(5))
        await cost(["long"], range(900))
        return [await cost(range(20), range(5, 15)), await cost(["long"], range(900, 1100))]


async def through_http(llm, service):
    rows = []
    for count in ACTION_COUNTS:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "agent.yml").write_text(agent_file(own_prompts=False, forms=count))
            connect(folder, llm, service)
            cost_of([*BOTHOST, "train"], folder)
            with serving([*BOTHOST, "serve"], folder) as server:
                start = f"{cpu_seconds(server.pid):.2f}"
                costs = [await turn_costs(server, llm, say) for say in (over_rest, streamed)]
                rows.append([count, start, *chain(*costs), round(resident_megabytes(server.pid))])
    header = ["REST, turn 10, CPU ms", "Turn 1,000", "Streamed, turn 10", "Turn 1,000"]
    return markdown(["Actions", "Start, CPU s", *header, "Memory, MB"], rows)


async def compare(options):
    from aiohttp import web
    from aiohttp.test_utils import TestServer

    from bothost.testing.llm import Answer, ScriptedLlm, prompt_of

    async def forecast(request):
        return web.json_response({"text": FORECAST, "metadata": {}})

    def respond(request):
        text, delay = answer(prompt_of(request))
        return Answer(text, delay=delay)

    app = web.Application()
    app.router.add_get("/Weather", forecast)
    async with ScriptedLlm(respond=respond) as llm, TestServer(app) as service:
        print(await through_http(llm, service), end="\n\n", flush=True)
        print(await beside_cota(llm, service, options))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--cota-python", metavar="PYTHON")
    parser.add_argument("--bot", metavar="FOLDER", type=Path)
    parser.add_argument("--drive", help=argparse.SUPPRESS)
    options = parser.parse_args()
    starters = {"bothost": start_bothost, "cota": start_cota}
    asyncio.run(drive(starters[options.drive], options.bot) if options.drive else compare(options))
