"""A workflow as an action: a run, or the next step of a paused one, and its events."""

import logging
import re
from collections.abc import Callable
from typing import Any

from pydantic import PositiveInt

from bothost import Action, BotError, Settings, Turn, events
from bothost.events import LISTEN, Event
from bothost.jsonio import JsonObject
from bothost_workflow import history
from bothost_workflow.api.names import RESULT
from bothost_workflow.checks import Checks
from bothost_workflow.credentials import masked
from bothost_workflow.dispatch import new_flow
from bothost_workflow.formats import read_export
from bothost_workflow.graph import Graph
from bothost_workflow.layout import SURROUNDINGS
from bothost_workflow.questions import CANCEL, Interview, form_question
from bothost_workflow.run import Budget, Halt, Run
from bothost_workflow.scope import Scope
from bothost_workflow.surroundings import Surroundings, SurroundingsSettings
from bothost_workflow.values import UNSET, as_list, as_text, plain, storable, to_json
from bothost_workflow.variables import Variables

DEFAULT_STEPS = 500
APOLOGY = "utter_internal_error"
DEFAULT_APOLOGY = "Sorry, a step of this workflow failed."
_DOCUMENT_LINK = re.compile(
    r"https?://\S{1,2000}\.(?:pdf|docx|xlsx|csv|txt|md)(?:\?\S*)?(?!\S)", re.I
)

logger = logging.getLogger("bothost")


class WorkflowSettings(Settings):
    file: str
    export: Any
    children: dict[str, Any] = {}
    """The exports of its plugins and child apps, by id."""
    slots: dict[str, str] = {}
    max_steps: PositiveInt | None = None
    is_whole_bot: bool = False


class WorkflowAction(Action):
    settings: WorkflowSettings

    def prepare(self) -> None:
        context, settings = self.context, self.settings
        self.surroundings: Surroundings = context.services(SURROUNDINGS).get(
            self.name
        ) or Surroundings(self.name, SurroundingsSettings(), context, self.where)
        self.graph = self._read(settings.export)
        self.children = {key: self._read(export) for key, export in settings.children.items()}
        self.observers: list[Callable[[Run], None]] = []
        """Append a function to be shown each run, whose `reports` then hold every node's values."""
        graphs = [self.graph, *self.children.values()]
        self._steps = settings.max_steps or max(
            DEFAULT_STEPS, 2 * sum(len(g.nodes) for g in graphs)
        )
        self._exchanges = history.exchanges_needed(graphs)
        self._takes_files = any(
            output.key == "userFiles" for n in self.graph.entries for output in n.outputs.values()
        )
        self._pause_note = f"workflow.pause.{self.name}"
        self._answers_note = f"workflow.answers.{self.name}"
        self._memory_note = f"workflow.memory.{self.name}"
        Checks(self.surroundings, self.graph, self.children, settings.file, settings.slots).report()

    async def stop(self) -> None:
        await self.surroundings.stop()

    async def run(self, turn: Turn) -> list[Event]:
        run = Run(self.name, turn, self.surroundings, self.children, self._steps)
        run.debugs |= bool(self.observers)
        scope = Scope(run, self.graph, *self._message(run), [])
        variables = Variables(scope, self.settings.slots)
        paused = turn.state.notes.get(self._pause_note, {})
        if turn.state.active_loop != self.name or "question" not in paused:
            return await self._advance(scope, variables, {})
        if (said := self._hear(scope, paused)) is None:
            said = await self._advance(scope, variables, paused)
        else:  # a turn that runs no node still reports the variables
            variables.fill({}, {}, {})
            run.variables = variables.reported()
        return [{"event": history.ANSWERED}, *said]

    def _read(self, export: Any) -> Graph:
        graph = read_export(export, self.surroundings.settings.inputs)
        registry = self.context.registry
        offered = set(registry.names("workflow_nodes"))
        for node in graph.nodes.values():
            if node.type in offered:
                node.handler = registry.load("workflow_nodes", node.type)
            elif node.type == "agent":
                node.handler = _refuse_agent
        return graph

    def _message(self, run: Run) -> tuple[str, list[str]]:
        message = run.turn.state.latest_message
        metadata = message.get("metadata") or {}
        text = message.get("text") or ""
        if run.caller:
            return text, run.caller.files
        files = [*as_list(metadata.get("files")), *as_list(metadata.get("images"))]
        if self._takes_files:  # most channels cannot carry a file, but all can carry a link
            files += _DOCUMENT_LINK.findall(text)
        return text, list(map(as_text, files))

    def _hear(self, scope: Scope, paused: JsonObject) -> list[Event] | None:
        """Take the message as the answer to the pause, or else return what to say to it."""
        run = scope.run
        if scope.query.strip().lower() == CANCEL:
            ending = [*self._release(paused), *self._break_off(paused["interrupted"])]
            return [events.bot("Cancelled.", workflow={}), *ending]
        interview = Interview(paused["question"], self._recall(run, self._answers_note))
        run.answer = interview.hear(scope.query, scope.files)
        if run.answer is not UNSET:
            return None
        noted = self._note(run, self._answers_note, interview.answers)
        return [interview.ask(run.turn.channel), *noted]

    async def _advance(self, scope: Scope, variables: Variables, paused: JsonObject) -> list[Event]:
        """Run the nodes to the end, or to the next pause."""
        run, active_loop = scope.run, scope.run.turn.state.active_loop
        if self._exchanges:
            scope.history = await history.load(run.turn, self._exchanges, is_answer=bool(paused))
            scope.history += run.caller.history if run.caller else ()
        if paused:
            scope.restore(paused["scope"])
        opening_answers = run.answer if paused and paused["flow"] is None else {}
        variables.fill(self._given(run, variables), paused.get("undeclared", {}), opening_answers)
        run.memory = dict(self._recall(run, self._memory_note))
        if not (paused or run.caller) and (missing := variables.missing()):
            question, saved = form_question("", missing), None
        else:
            question, saved = await self._play(scope, paused.get("flow"))
        run.variables = variables.reported()
        for observe in self.observers:
            observe(run)

        done = [*self._replies(run), *variables.slot_events(), *variables.notes()]
        done += self._note(run, self._memory_note, run.memory, lasting=True)
        if run.caller or run.feedback:
            done.append(_result(run, variables))
        is_active = active_loop == self.name
        interrupted = paused.get("interrupted") if is_active else active_loop
        if question is None:
            done += self._release(paused) if is_active else ()
            return [*done, *(self._break_off(interrupted) if run.errors else ())]
        state = plain({"question": question, "flow": saved, "undeclared": variables.undeclared()})
        return [
            *done,
            Interview(state["question"]).ask(run.turn.channel),
            {"event": self._pause_note, "interrupted": interrupted, "scope": scope.save(), **state},
            *self._note(run, self._answers_note, {}),
            *([] if is_active else [events.active_loop(self.name)]),
        ]

    def _given(self, run: Run, variables: Variables) -> JsonObject:
        if run.caller:
            return run.caller.variables
        sent = run.turn.message and run.turn.message.metadata.get("variables")
        is_whole_bot = self.settings.is_whole_bot
        return variables.public(sent) if is_whole_bot and isinstance(sent, dict) else {}

    async def _play(self, scope: Scope, saved: JsonObject | None) -> tuple[Any, Any]:
        """Return the question and the saved flow, if it pauses."""
        run, flow = scope.run, new_flow(scope, Budget(self._steps))
        try:
            await flow.play(self.graph.entries, saved)
        except Halt as halt:
            logger.warning("%s in %r: %s", self.name, run.turn.conversation_id, halt)
            run.errors, run.apology = [str(halt), *flow.errors], str(halt)
            return None, None
        run.errors = flow.errors
        if self.settings.is_whole_bot and scope.result and not run.reply.text:
            run.reply.say(to_json(scope.result))
        return (flow.pause[1].question, flow.save()) if flow.pause else (None, None)

    def _replies(self, run: Run) -> list[Event]:
        said = [events.bot(plain(text))] if (text := run.reply.text).strip() else []
        if not run.errors:
            return said
        own = next(iter(self.context.domain.responses.get(APOLOGY, ())), {}).get("text")
        apology = run.apology or own or DEFAULT_APOLOGY
        return [*said, events.bot(apology, workflow={"failed": True})]

    def _recall(self, run: Run, note: str) -> JsonObject:
        values: JsonObject = run.turn.state.notes.get(note, {}).get("values", {})
        return values

    def _note(self, run: Run, note: str, values: JsonObject, **more: bool) -> list[Event]:
        is_news = values != self._recall(run, note)
        return [{"event": note, "values": plain(values), **more}] if is_news else []

    def _break_off(self, interrupted: str | None) -> list[Event]:
        """The rest of the rule or story would act as if the workflow had done its work."""
        return [] if self.settings.is_whole_bot else [events.followup(interrupted or LISTEN)]

    def _release(self, paused: JsonObject) -> list[Event]:
        """A form that the workflow interrupted goes on."""
        return [{"event": self._pause_note}, events.active_loop(paused.get("interrupted"))]


def _result(run: Run, variables: Variables) -> Event:
    reports = storable(run.reports) if run.caller else []
    if not (run.caller and run.caller.debugs):
        reports = masked(reports, variables.secrets())
    return {"event": RESULT, "responseData": reports, "id": run.answer_id, "feedback": run.feedback}


async def _refuse_agent(call: object) -> None:
    raise BotError("bothost cannot run an 'agent' node. Use a 'tools' node in its place.")
