"""A workflow as an action: a run, or the next step of a paused one, and its events."""

import logging
import re
from collections.abc import Callable
from typing import Any

from pydantic import PositiveInt

from bothost import Action, BotError, Settings, Turn, View, events, repairs, stack
from bothost.answers import CANCEL, SKIP, read_answer
from bothost.commands import Command, GoBack, HumanHandoff, SetSlot, SkipQuestion
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.messages import ESCAPED, text_key
from bothost_workflow import history
from bothost_workflow.checks import Checks
from bothost_workflow.credentials import masked_reports
from bothost_workflow.dispatch import new_flow
from bothost_workflow.formats import read_export
from bothost_workflow.formats.common import keyed
from bothost_workflow.graph import Graph
from bothost_workflow.layout import SURROUNDINGS
from bothost_workflow.names import RESULT
from bothost_workflow.questions import WEB_CHAT, Question, form_question, parameters_of
from bothost_workflow.run import Budget, Halt, Run
from bothost_workflow.scope import Scope
from bothost_workflow.surroundings import Surroundings, SurroundingsSettings
from bothost_workflow.values import UNSET, as_list, as_text, plain, storable, to_json
from bothost_workflow.variables import Variables, asked_of, feeding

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
        forms = (keyed(node.literal("userInputForms")) for node in self.graph.nodes.values())
        self.parameters = parameters_of(
            [*asked_of(self.graph), *(f for form in forms for f in form)]
        )
        sources = [settings.slots.get(name, name) for name in self.context.secret_slots]
        self._secret_keys = feeding(self.graph, sources)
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
        if stack.has_answer(turn.state, self.name):
            done = [_ANSWERED, *await self._take_answer(scope, variables, frame.data)]
        else:
            done = [self._question(frame.data).ask(turn.channel)]
        if not scope.variables:  # a turn that runs no node still reports the variables
            variables.fill({}, {}, {})
            run.variables = variables.reported()
        return done

    async def takes_message(self, view: View) -> bool:
        frame, text = stack.find(view.state, self.name), view.state.latest_message.get("text") or ""
        if self.settings.is_whole_bot or not (frame and "question" in frame.data):
            return True
        question = self._question(frame.data)
        is_free_text = question.asked.check.is_free_text and not text.startswith("/")
        is_answer = is_free_text and not question.is_drawn_on(view.channel)
        if is_answer or question.is_secret or text.lstrip().startswith("{"):
            return True
        return await self._understand(text, question, frame.data.get("previous")) is not None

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

    async def _take_answer(
        self, scope: Scope, variables: Variables, paused: JsonObject
    ) -> list[Event]:
        """Go on if the message completes the answer. If not, say why and ask again."""
        run, text, language = scope.run, scope.query, self.context.language
        question, previous = self._question(paused), paused.get("previous")
        command = await self._understand(text, question, previous)
        if ended := await repairs.ending(run.turn, self.name, command):
            return [_aside(event) for event in ended]
        remark = repairs.refusal(command, language) if isinstance(command, HumanHandoff) else None
        is_whole = False
        match command:
            case GoBack() if question.go_back():
                pass
            case GoBack() if previous:
                paused, question = previous, self._question(previous)
                question.go_back()
            case GoBack():
                remark = repairs.refusal(command, language)
            case SetSlot(name, value) if name != question.asked.name:
                if previous and name not in question.answers:
                    paused, question = previous, self._question(previous)
                question.correct(name, value)
                if name in question.answers:
                    remark = language.message("corrected", value=as_text(value))
                run.answer, is_whole = question.answers, question.is_complete
            case _ if question.is_drawn_on(run.turn.channel) and question.submitted(text) is None:
                remark = remark or language.message("use_the_form")
            case _ if not remark:
                text = as_text(command.value) if isinstance(command, SetSlot) else text
                is_skip = isinstance(command, SkipQuestion)
                run.answer = question.read(SKIP if is_skip else text, scope.files)
                is_whole = run.answer is not UNSET
        said = [_aside(events.bot(remark))] if remark else []
        answered = {**paused, "answers": plain(question.answers)}
        if is_whole:
            return [*said, *await self._advance(scope, variables, answered)]
        changed = answered if paused is previous else {"answers": answered["answers"]}
        changed |= self._secrecy(question)
        return [*said, question.ask(run.turn.channel), stack.update(self.name, **changed)]

    async def _understand(
        self, text: str, question: Question, previous: JsonObject | None
    ) -> Command | None:
        text = text.strip()
        if text.startswith("{") or (question.is_secret and text.lower() != CANCEL):
            return None
        earlier = self._question(previous).answered() if previous else []
        return await read_answer(text, self.context, question.asked, earlier + question.answered())

    def _question(self, paused: JsonObject) -> Question:
        return Question(paused["question"], self.context.language, paused.get("answers", {}))

    def _secrecy(self, question: Question) -> JsonObject:
        return question.secrecy(self._secret_keys) if self.context.secret_slots else {}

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
        arguments = dict(paused.get("arguments") or self.arguments(run.turn))
        opening = Question(form_question("", asked_of(self.graph)), self.context.language)
        opening.prefill(arguments)
        opening_answers = opening.answers | opening_answers
        variables.fill(self._given(run, variables), paused.get("undeclared", {}), opening_answers)
        memory = run.turn.state.notes.get(self._memory_note, {}).get("values", {})
        run.memory = dict(memory)
        question: Question | None
        if not (paused or run.caller) and (missing := variables.missing()):
            question, saved = Question(form_question("", missing), self.context.language), None
        else:
            question, saved = await self._execute_flow(scope, paused.get("flow"), arguments)
        run.variables = variables.reported()
        for observe in self.observers:
            observe(run)

        is_transient = run.errors and run.has_model_failed and not run.has_effects
        if is_transient and not (question or run.hands_off) and run.turn.channel == WEB_CHAT:
            # No variable is kept, and a question stays open, so that "Try again" starts alike.
            ending = [] if paused else self._end(run.turn, is_early=True)
            return [*self._replies(run, has_effects=False), *ending]
        has_effects = run.has_effects or run.has_set_variables
        done = [*self._replies(run, has_effects), *variables.slot_events(), *variables.notes()]
        if run.memory != memory:
            done.append({"event": self._memory_note, "values": plain(run.memory), "lasting": True})
        if run.caller or run.feedback:
            done.append(_result(run, variables))
        if run.hands_off:
            pause = {"event": "pause", "metadata": {"handoff": True}}
            return [*done, *self._end(run.turn, is_early=True), pause]
        if question is None:
            return [*done, *self._end(run.turn, is_early=bool(run.errors))]
        state = {"question": question.question, "answers": question.answers, "flow": saved}
        state = plain(state | {"undeclared": variables.undeclared(), "arguments": arguments})
        previous = {**paused, "previous": None} if paused and not has_effects else None
        state |= {"scope": scope.save(), "previous": previous} | self._secrecy(question)
        state["step_name"] = self.graph.nodes[saved["node"]].title if saved else "variables"
        done.append(self._question(state).ask(run.turn.channel))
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

    async def _execute_flow(
        self, scope: Scope, saved: JsonObject | None, arguments: JsonObject
    ) -> tuple[Question | None, JsonObject | None]:
        """Return the question and the saved flow, if it pauses for more than the arguments give."""
        run, flow = scope.run, new_flow(scope, Budget(self._steps))
        try:
            await flow.execute(self.graph.entries, saved)
        except Halt as halt:
            logger.warning("%s in %r: %s", self.name, run.turn.conversation_id, halt)
            run.errors = [str(halt), *flow.errors]
            run.error_reply = self.context.language.message(halt.key, **halt.values)
            return None, None
        run.errors = run.errors + flow.errors
        if self.settings.is_whole_bot and scope.result and not run.reply.text:
            run.reply.say(to_json(scope.result))
        if not flow.pause:
            return None, None
        question = Question(flow.pause[1].question, self.context.language)
        question.prefill(arguments)
        if not (question.answers and question.is_complete):
            return question, flow.save()
        run.answer = question.answers
        return await self._execute_flow(scope, flow.save(), arguments)

    def _replies(self, run: Run, has_effects: bool) -> list[Event]:
        said: list[Event] = [_reply(run)] if run.reply.text.strip() else []
        if not run.errors:
            return said
        own = next(iter(self.context.domain.responses.get(APOLOGY, ())), {}).get("text")
        error_reply = run.error_reply or own or self.context.language.message("workflow_failed")
        about = {"failed": True, "has_effects": has_effects}
        return [*said, events.bot(error_reply, workflow=about)]

    def _end(self, turn: Turn, is_early: bool) -> list[Event]:
        """After an early end, the rest of a rule, story or flow would act as if it were done."""
        state = turn.state
        ending = stack.finish(state, self.name) if stack.find(state, self.name) else []
        if not is_early or self.settings.is_whole_bot:
            return ending
        return [*ending, *stack.end_callers(state, self.name), stack.after_ending(state, self.name)]


def _reply(run: Run) -> Event:
    text, escape = plain(run.reply.text), run.turn.escape
    if escape and (escaped := plain(run.reply.escaped(escape))) != escape(text):
        return events.bot(text, **{ESCAPED: {text_key(text): escaped}})
    return events.bot(text)


def _aside(event: Event) -> Event:
    """What the bot says about a question is no part of the workflow's own history."""
    is_said = events.is_bot(event)
    return {**event, "metadata": {**event["metadata"], "workflow": {}}} if is_said else event


def _result(run: Run, variables: Variables) -> Event:
    reports = storable(run.reports) if run.caller else []
    if not (run.caller and run.caller.is_debug):
        variables.note_secrets()
        reports = masked_reports(reports, variables.secrets())
    return {"event": RESULT, "responseData": reports, "id": run.answer_id, "feedback": run.feedback}


async def _refuse_agent(call: object) -> None:
    raise BotError("bothost cannot run an 'agent' node. Use a 'tools' node in its place.")
