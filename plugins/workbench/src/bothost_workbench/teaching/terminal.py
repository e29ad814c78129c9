"""Teaching as questions and answers in the terminal."""

import asyncio
from contextlib import AsyncExitStack

import click

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost.project import Project
from bothost.turn import Model
from bothost_workbench.reports.terminal import printable
from bothost_workbench.results import spell
from bothost_workbench.teaching.session import Session
from bothost_workbench.teaching.workspace import Workspace

HELP = """\
Type a message. Then press Enter to confirm each decision, or type a correction:
  an action's name, or an intent's name or number
  = the message with its [entities](name) marked, alone or after the intent
At any time: :undo  :save (examples and stories)  :test (save as a test)  :new  :quit"""


def teach_in_terminal(project: Project, model: Model) -> None:
    # The loop runs only between lines, so that reading one can block and be interrupted.
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        lesson = _TerminalSession(
            runner.run(stack.enter_async_context(Workspace.open(project, model)))
        )
        click.echo(HELP)
        try:
            while not lesson.is_over:
                line = _read(lesson.ask())
                try:
                    runner.run(lesson.answer(line))
                except BotError as error:
                    click.echo(f"Error: {error}", err=True)
        finally:
            runner.run(stack.aclose())


class _TerminalSession:
    def __init__(self, workspace: Workspace) -> None:
        self.is_over = False
        self._workspace = workspace
        self._session = Session(workspace)
        self._shown: list[str] = []
        self._is_warned = False

    def ask(self) -> str:
        """Print what is new, and return the prompt."""
        view = self._session.view()
        lines = [line for card in view["cards"] for line in _summary_lines(card)]
        for line in lines:
            if line in self._shown:
                self._shown.remove(line)
            else:
                click.echo(printable(line))
        self._shown = lines
        if not (question := view["question"]):
            return "You"
        if question["kind"] == "action":
            won = next(row for row in question["proposals"] if row["won"])
            return printable(f"Next: {question['action']} ({won['policy']}: {won['reason']})")
        for number, guess in enumerate(question["guesses"], 1):
            click.echo(printable(f"  [{number}] {guess['name']} {guess['confidence']:.2f}"))
        return printable(f"Understood '{question['annotated']}' as {question['intent']}")

    async def answer(self, line: str | None) -> None:
        session, view = self._session, self._session.view()
        was_warned, self._is_warned = self._is_warned, False
        if line in (":quit", ":new") and view["unsaved"] and not was_warned:
            self._is_warned = True
            click.echo(f"The corrections are not saved. Type :save, or {line} again.")
        elif line in (":quit", None):
            self.is_over = True
            if line is None and view["unsaved"]:
                click.echo("The corrections were not saved.", err=True)
        elif line == ":new":
            self._session = Session(self._workspace)
        elif line == ":undo":
            session.undo()
        elif line == ":test":
            click.echo(f"Wrote {await session.save_test()}")
        elif line == ":save":
            for note in (await session.save())["notes"]:
                click.echo(printable(note))
        elif view["question"]:
            await self._decide(view["question"], line or "")
        elif line:
            await session.say(line, stepping=True)

    async def _decide(self, question: JsonObject, line: str) -> None:
        if question["kind"] == "action":
            await self._session.confirm_action(line)
            return
        numbered = {str(n): guess["name"] for n, guess in enumerate(question["guesses"], 1)}
        intent, _, annotated = (part.strip() for part in line.partition("="))
        await self._session.confirm_intent(numbered.get(intent, intent), annotated)


def _summary_lines(card: JsonObject) -> list[str]:
    lines = []
    for step in card["steps"]:
        if step["status"] != "ran":
            lines.append(f"  {step['action']} {step['status']}")
        for verdict in step["verdicts"]:
            lines.append(f"  {verdict['slot']}: {spell(verdict['given'])} {verdict['outcome']}")
        lines += (f"  slot {slot['name']} = {spell(slot['value'])}" for slot in step["slots"])
    for reply in card["replies"]:
        parts = {key: part for key, part in reply.items() if key != "text"}
        lines.append(f"Bot: {reply['text'] or ''} {spell(parts) if parts else ''}".strip())
    return lines


def _read(prompt: str) -> str | None:
    try:
        return input(f"{prompt}: ").strip()
    except (EOFError, KeyboardInterrupt):
        return None
