"""A workflow as an action: a run, or the next step of a paused one, and its events."""

import logging
import re
from collections.abc import Callable
from typing import Any

from pydantic import PositiveInt

from bothost import Action, BotError, Settings, Turn, events, stack
from bothost.events import LISTEN, Event
from bothost.jsonio import JsonObject
from bothost_workflow import history
from bothost_workflow.checks import Checks
from bothost_workflow.credentials import masked_reports
from bothost_workflow.dispatch import new_flow
from bothost_workflow.formats import read_export
from bothost_workflow.graph import Graph
from bothost_workflow.layout import SURROUNDINGS
from bothost_workflow.names import RESULT
from bothost_workflow.questions import CANCEL, Question, form_question
from bothost_workflow.run import Budget, Halt, Run
from bothost_workflow.scope import Scope
from bothost_workflow.surroundings import Surroundings, SurroundingsSettings
from bothost_workflow.values import UNSET, as_list, as_text, plain, storable, to_json
from bothost_workflow.variables import Variables

DEFAULT_STEPS = 500
APOLOGY = "utter_internal_error"
_DOCUMENT_LINK = re.compile(
    r"https?://\S{1,2000}\.(?:pdf|docx|xlsx|csv|txt|md)(?:\?\S*)?(?!\S)", re.I
)

_ANSWERED = {"event": history.ANSWERED}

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
        self._memory_note = f"workflow.memory.{self.name}"
        Checks(self.surroundings, self.graph, self.children, settings.file, settings.slots).report()

    async def stop(self) -> None:
        await self.surroundings.stop()

    async def run(self, turn: Turn) -> list[Event]:
        run = Run(self.name, turn, self.surroundings, self.children, self._steps)
        run.is_debug |= bool(self.observers)
        scope = Scope(run, self.graph, *self._message(run), [])
        variables = Variables(scope, self.settings.slots)
        frame = stack.find(turn.state, self.name)
        if not (frame and turn.state.active_loop == self.name and "question" in frame.data):
            return await self._advance(scope, variables, {})
        paused = frame.data
        question = Question(paused["question"], self.context.language, paused.get("answers", {}))
        if not stack.has_answer(turn.state, self.name):
            said = [question.ask(turn.channel)]
        elif not (said := self._take_answer(scope, question)):
            return [_ANSWERED, *await self._advance(scope, variables, paused)]
        variables.fill({}, {}, {})  # a turn that runs no node still reports the variables
        run.variables = variables.reported()
        return said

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

    def _take_answer(self, scope: Scope, question: Question) -> list[Event]:
        """Take the message as the whole answer, or else return what to say to it."""
        run, text, language = scope.run, scope.query, self.context.language
        is_cancelled = text.strip().lower() == CANCEL
        if not is_cancelled:
            run.answer = question.read(text, scope.files)
            if run.answer is not UNSET:
                return []
        # A word such as "stop" may be one of the options, so it is tried as an answer first.
        if is_cancelled or (question.refusals and language.means(text, "cancel")):
            said = events.bot(language.message("cancelled"), workflow={})
            return [_ANSWERED, said, *self._end(run.turn, is_early=True)]
        answers = stack.update(self.name, answers=plain(question.answers))
        return [_ANSWERED, question.ask(run.turn.channel), answers]

    async def _advance(self, scope: Scope, variables: Variables, paused: JsonObject) -> list[Event]:
        """Run the nodes to the end, or to the next pause."""
        run = scope.run
        if self._exchanges:
            scope.history = await history.load(run.turn, self._exchanges, is_answer=bool(paused))
            sent = run.caller.history if run.caller else []
            # In a chat that is new here, nothing shows which earlier message held a secret.
            is_unsafe = run.turn.secrets.slots and not run.turn.version
            scope.history += [entry for entry in sent if entry["obj"] == "System" or not is_unsafe]
        if paused:
            scope.restore(paused["scope"])
        opening_answers = run.answer if paused and paused["flow"] is None else {}
        variables.fill(self._given(run, variables), paused.get("undeclared", {}), opening_answers)
        memory = run.turn.state.notes.get(self._memory_note, {}).get("values", {})
        run.memory = dict(memory)
        if not (paused or run.caller) and (missing := variables.missing()):
            question, saved = form_question("", missing), None
        else:
            question, saved = await self._execute_flow(scope, paused.get("flow"))
        run.variables = variables.reported()
        for observe in self.observers:
            observe(run)

        done = [*self._replies(run), *variables.slot_events(), *variables.notes()]
        if run.memory != memory:
            done.append({"event": self._memory_note, "values": plain(run.memory), "lasting": True})
        if run.caller or run.feedback:
            done.append(_result(run, variables))
        if question is None:
            return [*done, *self._end(run.turn, is_early=bool(run.errors))]
        state = plain({"question": question, "flow": saved, "undeclared": variables.undeclared()})
        state |= {"scope": scope.save(), "answers": {}}
        done.append(Question(state["question"], self.context.language).ask(run.turn.channel))
        if paused:
            return [*done, stack.update(self.name, **state)]
        earlier = [stack.pop(self.name)] if stack.find(run.turn.state, self.name) else []
        pushed = stack.push(stack.WORKFLOW, self.name, **state)
        return [*done, *earlier, pushed, events.active_loop(self.name)]

    def _given(self, run: Run, variables: Variables) -> JsonObject:
        if run.caller:
            return run.caller.variables
        sent = run.turn.message and run.turn.message.metadata.get("variables")
        is_whole_bot = self.settings.is_whole_bot
        return variables.public(sent) if is_whole_bot and isinstance(sent, dict) else {}

    async def _execute_flow(self, scope: Scope, saved: JsonObject | None) -> tuple[Any, Any]:
        """Return the question and the saved flow, if it pauses."""
        run, flow = scope.run, new_flow(scope, Budget(self._steps))
        try:
            await flow.execute(self.graph.entries, saved)
        except Halt as halt:
            logger.warning("%s in %r: %s", self.name, run.turn.conversation_id, halt)
            run.errors = [str(halt), *flow.errors]
            run.error_reply = self.context.language.message(halt.key, **halt.values)
            return None, None
        run.errors = flow.errors
        if self.settings.is_whole_bot and scope.result and not run.reply.text:
            run.reply.say(to_json(scope.result))
        return (flow.pause[1].question, flow.save()) if flow.pause else (None, None)

    def _replies(self, run: Run) -> list[Event]:
        said: list[Event] = [events.bot(plain(text))] if (text := run.reply.text).strip() else []
        if not run.errors:
            return said
        own = next(iter(self.context.domain.responses.get(APOLOGY, ())), {}).get("text")
        error_reply = run.error_reply or own or self.context.language.message("workflow_failed")
        return [*said, events.bot(error_reply, workflow={"failed": True})]

    def _end(self, turn: Turn, is_early: bool) -> list[Event]:
        """After an early end, the rest of the rule or story would act as if the work were done."""
        state = turn.state
        ending = stack.finish(state, self.name) if stack.find(state, self.name) else []
        if not is_early or self.settings.is_whole_bot:
            return ending
        covered = [name for name in stack.loops(state) if name != self.name]
        return [*ending, events.followup(covered[-1] if covered else LISTEN)]


def _result(run: Run, variables: Variables) -> Event:
    reports = storable(run.reports) if run.caller else []
    if not (run.caller and run.caller.is_debug):
        variables.note_secrets()
        reports = masked_reports(reports, variables.secrets())
    return {"event": RESULT, "responseData": reports, "id": run.answer_id, "feedback": run.feedback}


async def _refuse_agent(call: object) -> None:
    raise BotError("bothost cannot run an 'agent' node. Use a 'tools' node in its place.")
