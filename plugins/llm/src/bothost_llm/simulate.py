"""`bothost simulate`: a model plays the user, and the runs can be kept as conversation tests."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bothost import BotError, stack
from bothost.cli.options import report, show_warnings, takes_bot
from bothost.events import followup
from bothost_llm.names import ASK_CONFIRMATION, RESULT, USER

if TYPE_CHECKING:
    from bothost.events import Event
    from bothost.parts import Spec
    from bothost.project import Project

_ONLY_TALK = ("llm_", "knowledge_answer")


@click.command()
@takes_bot
@click.option("--runs", default=1, show_default=True, type=click.IntRange(1))
@click.option("--rounds", type=click.IntRange(1), help="In place of max_proxy_step.")
@click.option("--save", type=click.Path(dir_okay=False, path_type=Path), help="A new test file.")
def simulate(project: "Project", runs: int, rounds: int | None, save: Path | None) -> None:
    """Let a model play the user."""
    import asyncio

    from bothost.app import connect_store, create_bot, ready_model
    from bothost.documents import yaml_text
    from bothost_llm.actions.proxy import ProxyUser

    if save and save.exists():
        raise BotError(f"{save} already exists. Choose another name.")
    store = connect_store(project.context())
    bot = create_bot(ready_model(project, report), store)
    show_warnings(project)
    if not isinstance(user := bot.model.actions.get(USER), ProxyUser):
        raise BotError("Only an agent can be simulated. Add 'llms' and 'agent' to bot.yml.")
    logs: list[list[Event]] = []

    async def run() -> None:
        async with bot:
            for number in range(1, runs + 1):
                report(f"Run {number}")
                logs.append(await store.events(await user.converse(click.echo, rounds)))

    try:
        asyncio.run(run())
    finally:  # the finished runs have been paid for
        if save and logs:
            tests = _as_tests(logs, bot.model.context.blueprint.actions)
            save.parent.mkdir(parents=True, exist_ok=True)
            save.write_text(yaml_text(tests), "utf-8")
            report(f"Wrote {save}")


def _as_tests(logs: "list[list[Event]]", actions: "dict[str, Spec]") -> dict[str, Any]:
    """A model's wording varies, so the tests check which actions ran. Executers are replayed."""
    executers = {s.settings["form"]: n for n, s in actions.items() if s.type == "llm_execute"}
    prompted = [n for n, s in actions.items() if s.type.startswith(_ONLY_TALK) and n != USER]
    conversations = [
        {"conversation": f"simulated run {number}", "steps": steps}
        for number, log in enumerate(logs, 1)
        if (steps := _steps(log, executers))
    ]
    stubs = {name: "real" for name in prompted if name not in executers.values()}
    return {"stubs": stubs, "conversations": conversations}


def _steps(log: "list[Event]", executers: dict[str, str]) -> list[dict[str, Any]]:
    steps: list[dict[str, Any]] = []
    loop = None
    for event in log:
        match event:
            case {"event": "user"}:
                steps.append({"user": event["text"], "actions": [], "active_loop": loop})
            case _ if not steps:
                pass
            case {"event": "action", "name": name} if name != "action_listen":
                steps[-1]["actions"].append(name)
            case {"event": "active_loop", "name": loop}:
                steps[-1]["active_loop"] = loop
            case {"action": form} if "metadata" in event and event["event"] == RESULT:
                _replay(steps[-1], executers[form], event)
            case {"kind": stack.CONFIRMATION, "data": {"name": form}}:
                _replay(steps[-1], executers[form], event, followup(ASK_CONFIRMATION))
    return steps


def _replay(step: dict[str, Any], action: str, *events: "Event") -> None:
    timeless = [{k: v for k, v in event.items() if k != "timestamp"} for event in events]
    step.setdefault("stubs", {})[action] = {"events": timeless}
