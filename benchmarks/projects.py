"""Time custom actions and whole Rasa projects, and print the figures as Markdown.

    python benchmarks/projects.py SAMPLES

SAMPLES holds the projects `rasa-demo` and `perfectfit-nl`. Their custom actions are replaced by
ones that do nothing, in-process. The server gets one core, and the load and the action server
another. It needs rasa-sdk. Linux only.
"""

import argparse
import asyncio
import itertools
import os
import random
import re
import statistics
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import aiohttp
from harness import (
    BOTHOST,
    LOAD_CORE,
    copy_bot,
    cost_of,
    markdown,
    resident_megabytes,
    serving,
)

from bothost.app import read_project
from bothost.documents import yaml_text
from bothost.project import Project, Source
from bothost.training_data import UserStep

SESSION_TURNS = (20, 200)
USERS = 32
LOAD_SECONDS = 2
REFUSAL = "Try again."

CALLING_BOT = """
intents: [none, events]
slots: {count: {type: any, initial_value: 0, mappings: []}}
actions: [action_events]
responses: {utter_none: Done.}
rules:
- {rule: none, steps: [intent: none, action: utter_none]}
- {rule: events, steps: [intent: events, action: action_events]}
"""
CALLED_ACTIONS = """
from rasa_sdk import Action
from rasa_sdk.events import SlotSet

class Events(Action):
    def name(self):
        return "action_events"

    def run(self, dispatcher, tracker, domain):
        dispatcher.utter_message("Done.")
        return [SlotSet("count", sum(event["event"] == "user" for event in tracker.events))]
"""
STAND_INS = """
from rasa_sdk import Action, FormValidationAction
from rasa_sdk.events import ActionExecuted, SessionStarted, SlotSet

def nothing(self, dispatcher, tracker, domain):
    is_start = self.name() == "action_session_start"
    return [SessionStarted(), ActionExecuted("action_listen")] if is_start else []

async def refuse(self, dispatcher, tracker, domain):
    dispatcher.utter_message({refusal!r})
    return [SlotSet(name, None) for name in tracker.slots_to_validate()]

def stand_in(name):
    if name.startswith("validate_"):
        methods = {{"name": lambda self: name, "get_validation_events": refuse}}
        return type(name, (FormValidationAction,), {{**methods, "__module__": __name__}})
    return type(name, (Action,), {{"name": lambda self: name, "run": nothing}})

ACTIONS = [stand_in(name) for name in {names!r}]
"""


class Client:
    def __init__(self, http: aiohttp.ClientSession, port: int) -> None:
        self._http = http
        self._url = f"http://127.0.0.1:{port}/webhooks/rest/webhook"

    async def say(self, sender: str, text: str) -> list[str | None]:
        body = {"sender": sender, "message": text}
        async with self._http.post(self._url, json=body, raise_for_status=True) as response:
            said = [reply.get("text") for reply in await response.json()]
        if any("went wrong on my side" in str(text) for text in said):
            sys.exit(f"The turn {text!r} failed.")
        return said

    async def rate(self, scripts: list[list[str]]) -> float:
        """Turns a second, while many users go through the scripts."""
        waiting, started, turns = itertools.cycle(scripts), time.perf_counter(), 0

        async def user() -> None:
            nonlocal turns
            for script in waiting:
                sender = uuid.uuid4().hex
                for text in script:
                    if time.perf_counter() > started + LOAD_SECONDS:
                        return
                    await self.say(sender, text)
                    turns += 1

        await asyncio.gather(*(user() for _ in range(USERS)))
        return turns / (time.perf_counter() - started)


async def call_latencies(port: int) -> list[list[float]]:
    """For each kind of turn, its median milliseconds in a session of each length."""
    kinds = ("/none", "/events")
    times: dict[tuple[str, int], list[float]] = {}
    async with aiohttp.ClientSession() as http:
        client = Client(http, port)
        for sender in (uuid.uuid4().hex for _ in range(8)):
            for turn in range(SESSION_TURNS[-1] + 6):
                near = next((length for length in SESSION_TURNS if -6 <= turn - length < 6), 0)
                text, started = kinds[turn % 2 if near else 0], time.perf_counter()
                if await client.say(sender, text) != ["Done."]:
                    sys.exit(f"The turn {text!r} got another answer.")
                times.setdefault((text, near), []).append((time.perf_counter() - started) * 1000)
    return [[statistics.median(times[kind, n]) for n in SESSION_TURNS] for kind in kinds]


def action_table(folder: Path) -> str:
    (folder / "bot.yml").write_text(CALLING_BOT)
    (folder / "actions.py").write_text(CALLED_ACTIONS)
    with serving([*BOTHOST, "serve", "--actions", "actions"], folder) as server:
        none, in_process = asyncio.run(call_latencies(server.port))
    with ExitStack() as stack:
        sdk = ["taskset", "-c", LOAD_CORE, sys.executable, "-m", "rasa_sdk", "--actions", "actions"]
        url = f"http://127.0.0.1:{stack.enter_context(serving(sdk, folder)).port}/webhook"
        (folder / "endpoints.yml").write_text(f"action_endpoint: {{url: '{url}'}}")
        server = stack.enter_context(serving([*BOTHOST, "serve"], folder))
        _, remote = asyncio.run(call_latencies(server.port))
    rows = {
        "No custom action": none,
        "In-process": in_process,
        "On the SDK's server": remote,
    }
    return markdown(
        ["Median turn (ms)", *(f"At turn {length}" for length in SESSION_TURNS)],
        ([label, *(f"{value:.2f}" for value in values)] for label, values in rows.items()),
    )


def generated_bot(topics: int) -> dict[str, object]:
    """Each topic has a form of two slots, two rules, and three stories of `yes` and `no`."""
    rng = random.Random(0)
    bot: dict = {"intents": ["yes", "no"], "actions": [], "rules": [], "stories": []}
    bot |= {"slots": {}, "forms": {}, "responses": {}}

    def answer(name: str) -> dict[str, str]:
        bot["responses"][f"utter_{name}"] = f"About {name}."
        return {"action": f"utter_{name}"}

    for topic in range(topics):
        form, slots = f"form_{topic}", [f"first_{topic}", f"second_{topic}"]
        bot["intents"] += [f"order_{topic}", f"ask_{topic}"]
        bot["actions"].append(f"validate_{form}")
        bot["forms"][form] = slots
        for slot in slots:
            bot["slots"][slot] = {"influence_conversation": False}
            answer(f"ask_{slot}")
        start = [{"intent": f"order_{topic}"}, {"action": form}, {"active_loop": form}]
        end = [{"action": form}, {"active_loop": None}, answer(f"ordered_{topic}")]
        bot["rules"].append({"rule": f"start {form}", "steps": start})
        bot["rules"].append({"rule": f"end {form}", "condition": start[-1:], "steps": end})
        for number in range(3):
            steps = [{"intent": f"ask_{topic}"}, answer(f"offer_{topic}")]
            for depth in range(rng.randint(1, 4)):
                reply = rng.choice(["yes", "no"])
                steps += [{"intent": reply}, answer(f"{reply}_{depth}_{topic}")]
            bot["stories"].append({"story": f"{topic} {number}", "steps": steps})
    return bot


def projects(samples: Path, scratch: Path) -> Iterator[tuple[str, Path]]:
    for name in ("rasa-demo", "perfectfit-nl"):
        config = copy_bot(samples / name, scratch / name) / "config.yml"
        # Without its url, Duckling's work is done in-process.
        config.write_bytes(re.sub(rb"(?m)^ +url:.*\n", b"", config.read_bytes()))
        yield name, config.parent
    for name, topics in [("generated", 100), ("ten times that", 1_000)]:
        (folder := scratch / str(topics)).mkdir()
        (folder / "bot.yml").write_text(yaml_text(generated_bot(topics)))
        yield name, folder


def story_scripts(project: Project) -> list[list[str]]:
    """The messages of each story and rule, as `/intent`."""
    stories = [*project.stories, *project.rules]
    random.Random(0).shuffle(stories)
    told = ([s.intent for s in story.steps if isinstance(s, UserStep)] for story in stories)
    return [[f"/{intent}" for intent in intents] for intents in told if intents and all(intents)]


async def served(port: int, scripts: list[list[str]], started: float) -> tuple[float, ...]:
    """Seconds until the first reply, then turns a second along the stories and inside forms."""
    async with aiohttp.ClientSession() as http:
        client = Client(http, port)
        await client.say("first", scripts[0][0])
        first_reply = time.perf_counter() - started
        in_forms = []
        for opener in [*dict.fromkeys(script[0] for script in scripts)][:60]:
            await client.say(opener, opener)
            if REFUSAL in await client.say(opener, "/nlu_fallback"):
                in_forms.append([opener, *["/nlu_fallback"] * 19])
        if not in_forms:
            sys.exit("No intent opens a form.")
        return first_reply, await client.rate(scripts), await client.rate(in_forms)


def measure(folder: Path) -> dict[str, str]:
    project = read_project(Source(folder))
    custom = [name for name, spec in project.blueprint.actions.items() if spec.type == "custom"]
    (folder / "stand_ins.py").write_text(STAND_INS.format(names=custom, refusal=REFUSAL))
    (folder / "endpoints.yml").write_text("action_endpoint: {actions_module: stand_ins}")
    domain, scripts = project.blueprint.domain, story_scripts(project)
    counts = map(len, [project.stories, project.rules, domain.slots, domain.forms])
    figures = {"Stories, rules, slots, forms": " / ".join(f"{count:,}" for count in counts)}
    for label, command in [
        ("`validate` (s)", "validate"),
        ("`train` (s)", "train"),
        ("`train`, nothing changed (s)", "train"),
    ]:
        figures[label] = f"{cost_of([*BOTHOST, command], folder).seconds:.2f}"
    started = time.perf_counter()
    with serving([*BOTHOST, "serve"], folder) as (port, pid):
        first_reply, stories, forms = asyncio.run(served(port, scripts, started))
        return figures | {
            "Start to first reply (s)": f"{first_reply:.2f}",
            "Resident memory (MB)": f"{resident_megabytes(pid):,.0f}",
            "Turns a second along the stories, as `/intent`": f"{stories:,.0f}",
            "Turns a second in a form, with a validator": f"{forms:,.0f}",
        }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("samples", type=Path, metavar="SAMPLES")
    samples = parser.parse_args().samples
    if not (samples / "rasa-demo").is_dir():
        parser.error(f"there is no rasa-demo in {samples}")
    os.sched_setaffinity(0, {LOAD_CORE})
    with tempfile.TemporaryDirectory() as folder:
        print(action_table(Path(folder)), end="\n\n", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        results = {name: measure(path) for name, path in projects(samples, Path(folder))}
    labels = next(iter(results.values()))
    rows = ([label, *(figures[label] for figures in results.values())] for label in labels)
    print(markdown(["", *results], rows))


if __name__ == "__main__":
    main()
