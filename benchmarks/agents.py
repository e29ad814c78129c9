"""Calls, prompt sizes and concurrency of an LLM agent, beside COTA, on one scripted model.

    python benchmarks/agents.py [--cota-python PYTHON] [--bot FOLDER]

PYTHON is an interpreter (3.12 or later) with cota==1.1.1. FOLDER is a COTA bot with prompts of its
own and a form `Weather(city, time)`; a copy of it is pointed at the scripted model.
"""

import argparse
import asyncio
import json
import re
import shutil
import statistics
import sys
import tempfile
import time
import uuid
from contextlib import asynccontextmanager
from pathlib import Path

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


def agent_file(own_prompts):
    """COTA cannot run on its default prompts, so only bothost is measured without these."""
    slots = {name: {"description": text} for name, text in SLOTS.items()}
    executer = {"url": "http://service/Weather"}
    actions = {"Weather": {"description": "Get a forecast", "slots": slots, "executer": executer}}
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
    text = json.dumps({**said, "text": "Here is a short sentence for you.", **values})
    return text, SLOW_SECONDS if last == SLOW_QUESTION else 0


async def start_bothost(folder):
    from bothost import Incoming
    from bothost.bot import Bot, connect_store
    from bothost.model import ready_model
    from bothost.project import Source, read_project

    project = read_project(Source(folder))
    model = await asyncio.to_thread(ready_model, project)
    bot = await Bot(model, connect_store(model.context)).__aenter__()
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
        "calls for a question": question["calls"],
        "calls for a three-turn form": sum(turn["calls"] for turn in form),
        "prompt characters at turn 20": long[19]["characters"],
        "prompt characters at turn 100": long[99]["characters"],
        "CPU ms at turns 91 to 100": round(statistics.median(t["cpu"] for t in long[90:]) * 1e3, 1),
        f"{crowd} conversations at once": f"{many:.2f} s, {many / one:.2f} times one",
    }


def write_bot(folder, source, own_prompts, model, service):
    folder.mkdir()
    if source and own_prompts:
        shutil.copytree(source, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        text = (folder / "agent.yml").read_text("utf-8")
    else:
        text = agent_file(own_prompts)
    text = re.sub(r'(url"?: "?)https?://[^/]+', rf"\g<1>{service}", text)
    (folder / "agent.yml").write_text(text, "utf-8")
    llm = {"model": "scripted", "apibase": model, "key": "none", "max_concurrent": 0}
    endpoints = {"llms": {"main": llm}, "base_store": {"type": "Memory"}}
    (folder / "endpoints.yml").write_text(json.dumps(endpoints))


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
    runs = [("bothost", sys.executable, False, 200, 5), ("bothost", sys.executable, True, 200, 5)]
    # COTA takes turns one after another, so 200 would only take longer to show the same.
    runs += [("cota", options.cota_python, True, 8, 1)] if options.cota_python else []
    async with ScriptedLlm(respond=respond) as llm, TestServer(app) as service:
        for engine, python, own_prompts, crowd, repeats in runs:
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch) / "bot"
                write_bot(folder, options.bot, own_prompts, llm.url, service.make_url(""))
                async with driven(python, engine, folder, llm) as take:
                    figures = await measure(take, crowd, repeats)
            print(f"{engine}, with {'supplied' if own_prompts else 'built-in'} prompts")
            print(*(f"  {name:<32} {value}" for name, value in figures.items()), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--cota-python", metavar="PYTHON")
    parser.add_argument("--bot", metavar="FOLDER", type=Path)
    parser.add_argument("--drive", help=argparse.SUPPRESS)
    options = parser.parse_args()
    starters = {"bothost": start_bothost, "cota": start_cota}
    asyncio.run(drive(starters[options.drive], options.bot) if options.drive else compare(options))
