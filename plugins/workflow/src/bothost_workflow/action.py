"""A workflow as an action: a run, or the next step of a paused one, and what is kept of it."""

import logging
import re
from typing import Any

from pydantic import PositiveInt

from bothost import Action, BotError, Settings, Turn, events
from bothost.events import LISTEN, Event
from bothost.jsonio import JsonObject
from bothost.prompts import recent_events
from bothost_workflow import history
from bothost_workflow.api.names import RESULT
from bothost_workflow.checks import Checks
from bothost_workflow.credentials import masked
from bothost_workflow.dispatch import new_flow
from bothost_workflow.formats import read_export
from bothost_workflow.graph import INERT, Graph
from bothost_workflow.layout import SURROUNDINGS
from bothost_workflow.questions import CANCEL, WEB_CHAT, Interview, form_question
from bothost_workflow.run import Budget, Halt, Run
from bothost_workflow.scope import Scope
from bothost_workflow.surroundings import Surroundings, SurroundingsSettings
from bothost_workflow.values import UNSET, as_list, as_text, is_empty, plain, to_json

DEFAULT_STEPS = 500
HISTORY_EXCHANGES = 10
HISTORY_TOKENS = 100_000
APOLOGY = "utter_internal_error"
DEFAULT_APOLOGY = "Sorry, a step of this workflow failed."
_SUGGESTION = re.compile(r"^\[([^\]\n]+)\] *$", re.MULTILINE)
_DOCUMENT_LINK = re.compile(
    r"https?://\S{1,2000}\.(?:pdf|docx|xlsx|csv|txt|md)(?:\?\S*)?(?!\S)", re.I
)
_NOT_ASKED = ("custom", "internal")
_FORGETFUL = INERT | {
    *("workflowStart", "answerNode", "textEditor", "ifElseNode", "variableUpdate", "code"),
    *("httpRequest468", "userSelect", "formInput", "loop", "loopStart", "loopEnd"),
}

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
        graphs = [self.graph, *self.children.values()]
        self._steps = settings.max_steps or max(
            DEFAULT_STEPS, 2 * sum(len(g.nodes) for g in graphs)
        )
        self._exchanges = max(map(_exchanges_needed, graphs))
        self._pause_note = f"workflow.pause.{self.name}"
        self._variables_note = f"workflow.variables.{self.name}"
        Checks(self).report()

    async def start(self) -> None:
        """The export's welcome opens the web chat, and its `[lines]` become suggestions."""
        page: Any = getattr(self.context.bot.channels.get(WEB_CHAT), "settings", None)
        if page and page.welcome is None and self.settings.is_whole_bot:
            page.welcome = _SUGGESTION.sub("", self.graph.welcome).strip() or None
            page.suggestions = page.suggestions or _SUGGESTION.findall(self.graph.welcome)

    async def stop(self) -> None:
        await self.surroundings.stop()

    async def run(self, turn: Turn) -> list[Event]:
        run = Run(self.name, turn, self.surroundings, self.children, self._steps)
        notes, is_active = turn.state.notes, turn.state.active_loop == self.name
        paused = notes.get(self._pause_note, {})
        paused = paused if is_active and "question" in paused else {}
        text, files = _message(run, self.graph)
        opening: list[Event] = [{"event": history.ANSWERED}] if paused else []
        kept = notes.get(self._variables_note, {})
        if paused and run.caller:  # a turn that runs no node still reports the variables
            (unchanged := Scope(run, self.graph, "", [], [])).declare(kept.get("variables", {}))
            self._report_variables(unchanged)
        if paused and text.strip().lower() == CANCEL:
            said = events.bot("Cancelled.", workflow={})
            return [
                *opening,
                said,
                *self._release(paused),
                *self._break_off(paused.get("interrupted")),
            ]
        if paused:
            interview = Interview(paused["question"], paused["answers"])
            run.answer = interview.hear(text, files)
            if run.answer is UNSET:
                return [
                    *opening,
                    interview.ask(turn.channel),
                    {**_renewed(paused), "answers": interview.answers},
                ]

        scope = Scope(run, self.graph, text, files, await self._history(run, opening))
        run.memory = dict(kept.get("memory", {}))
        self._fill(scope, kept.get("variables", {}), paused)
        before = dict(scope.variables)
        if paused and paused["flow"] is None:  # what was just asked for is news to the slots
            before = {key: value for key, value in before.items() if key not in run.answer}
        question, saved = await self._play(scope, paused)

        done = [
            *opening,
            *self._replies(run),
            *self._slots(scope, before),
            *self._keep(scope, kept),
        ]
        interrupted = paused.get("interrupted") if is_active else turn.state.active_loop
        if question is None:
            done += self._release(paused) if is_active else ()
            return [*done, *(self._break_off(interrupted) if run.errors else ())]
        state = {"question": question, "answers": {}, "flow": saved, "scope": scope.save()}
        declared = {variable["key"] for variable in self.graph.variables} | self._slot_values(
            run
        ).keys()
        state["undeclared"] = {k: v for k, v in scope.variables.items() if k not in declared}
        note = {"event": self._pause_note, "interrupted": interrupted, **plain(state)}
        loop = [] if is_active else [events.active_loop(self.name)]
        return [*done, Interview(note["question"]).ask(turn.channel), note, *loop]

    def _read(self, export: Any) -> Graph:
        graph, registry = (
            read_export(export, self.surroundings.settings.inputs),
            self.context.registry,
        )
        offered = set(registry.names("workflow_nodes"))
        for node in graph.nodes.values():
            if node.type in offered:
                node.handler = registry.load("workflow_nodes", node.type)
            elif node.type == "agent":
                node.handler = _refuse_agent
        return graph

    async def _history(self, run: Run, opening: list[Event]) -> list[JsonObject]:
        if not self._exchanges:
            return []
        log = await recent_events(run.turn, 2 * self._exchanges + 1, HISTORY_TOKENS)
        saved = history.before_this_run([*log, *opening])[-2 * self._exchanges :]
        return saved + (run.caller.history if run.caller else [])

    def _fill(self, scope: Scope, kept: JsonObject, paused: JsonObject) -> None:
        """Slots, then what the request gives, outrank what earlier turns left."""
        run, slots = scope.run, self._slot_values(scope.run)
        given = {**self._given(run), **{k: v for k, v in slots.items() if v is not None}}
        scope.given = given
        if paused:
            scope.restore(paused["scope"])
            if paused["flow"] is None:
                given = scope.given = {**scope.given, **given, **run.answer}
        scope.variables = {key: UNSET if value is None else value for key, value in slots.items()}
        scope.variables |= paused.get("undeclared", {})
        scope.declare(given, {key: value for key, value in kept.items() if key not in slots})

    def _slot_values(self, run: Run) -> JsonObject:
        renames = self.settings.slots
        return {renames.get(name, name): value for name, value in run.turn.state.slots.items()}

    def _given(self, run: Run) -> JsonObject:
        if run.caller:
            return run.caller.variables
        sent = run.turn.message and run.turn.message.metadata.get("variables")
        if not (self.settings.is_whole_bot and isinstance(sent, dict)):
            return {}
        declared = [*self.graph.variables, *self.graph.parameters]
        public = [entry for entry in declared if entry.get("type") != "internal"]
        return {
            k: v for k, v in sent.items() if any(k in (e["key"], e.get("label")) for e in public)
        }

    async def _play(self, scope: Scope, paused: JsonObject) -> tuple[Any, Any]:
        """Return the question and the saved flow, if it pauses."""
        run, saved = scope.run, paused.get("flow")
        if not (paused or run.caller) and (missing := self._missing(scope)):
            return form_question("", missing), None
        flow = new_flow(scope, Budget(self._steps, self._steps))
        try:
            await flow.play(self.graph.entries, saved)
        except Halt as halt:
            logger.warning("%s in %r: %s", self.name, run.turn.conversation_id, halt)
            run.errors, run.apology = [str(halt), *flow.errors], str(halt)
            return None, None
        run.errors = flow.errors
        if self.settings.is_whole_bot and scope.result and not run.speech.pieces:
            run.speech.say(to_json(scope.result))
        return (flow.pause[1].question, flow.save()) if flow.pause else (None, None)

    def _missing(self, scope: Scope) -> list[JsonObject]:
        """What FastGPT's own chat window would ask for before the first message."""
        wanted = [(entry, scope.variable(entry["key"])) for entry in self.graph.variables]
        for entry in self.graph.parameters:
            wanted.append((entry, scope.given.get(entry["key"], entry.get("defaultValue"))))
        required = (entry for entry, value in wanted if entry.get("required") and is_empty(value))
        return [entry for entry in required if entry.get("type") not in _NOT_ASKED]

    def _replies(self, run: Run) -> list[Event]:
        said = [events.bot(text)] if (text := "".join(run.speech.pieces)).strip() else []
        if not run.errors:
            return said
        own = next(iter(self.context.domain.responses.get(APOLOGY, ())), {}).get("text")
        apology = run.apology or own or DEFAULT_APOLOGY
        return [*said, events.bot(apology, workflow={"failed": True})]

    def _slots(self, scope: Scope, before: JsonObject) -> list[Event]:
        changed = []
        for name in self.context.domain.slots:
            source = self.settings.slots.get(name, name)
            node_id, dot, output = source.partition(".")
            if dot and node_id in self.graph.nodes:
                value = scope.resolve((node_id, output))
            elif scope.variables.get(source, UNSET) is not before.get(source, UNSET):
                value = scope.variables[source]
            else:
                value = scope.result.get(source, UNSET)
            if value is not UNSET:
                changed.append(events.slot(name, plain(value)))
        return changed

    def _keep(self, scope: Scope, kept: JsonObject) -> list[Event]:
        run, notes = scope.run, []
        values = self._report_variables(scope)
        # An untouched default is not kept, so that a later edit of it takes effect.
        fresh = Scope(run, self.graph, "", [], [])
        fresh.declare()
        changed = {key: v for key, v in values.items() if v != fresh.variables[key]}
        if (changed, run.memory) != (kept.get("variables", {}), kept.get("memory", {})):
            state = {"variables": changed, "memory": run.memory, "lasting": True}
            notes.append({"event": self._variables_note, **state})
        if run.caller or run.feedback:
            secrets = [*run.fixed.values(), *(values[key] for key in values.keys() - run.variables)]
            reports = masked(
                plain(run.reports), [] if run.caller and run.caller.debugs else secrets
            )
            result = {"id": run.answer_id, "feedback": run.feedback}
            notes.append({"event": RESULT, "responseData": reports, **result})
        return notes

    def _report_variables(self, scope: Scope) -> JsonObject:
        """Give the caller the declared variables but for passwords, and return them all."""
        run, declared = scope.run, self.graph.variables
        keys = (variable["key"] for variable in declared if variable["key"] not in run.fixed)
        values: JsonObject = plain({key: scope.variables[key] for key in keys})
        secret = {variable["key"] for variable in declared if variable.get("type") == "password"}
        run.variables = {key: value for key, value in values.items() if key not in secret}
        return values

    def _break_off(self, interrupted: str | None) -> list[Event]:
        """The rest of the rule or story would act as if the workflow had done its work."""
        return [] if self.settings.is_whole_bot else [events.followup(interrupted or LISTEN)]

    def _release(self, paused: JsonObject) -> list[Event]:
        """A form that the workflow interrupted goes on."""
        return [{"event": self._pause_note}, events.active_loop(paused.get("interrupted"))]


def _renewed(note: Event) -> Event:
    return {key: value for key, value in note.items() if key != "timestamp"}


def _message(run: Run, graph: Graph) -> tuple[str, list[str]]:
    message = run.turn.state.latest_message
    metadata = message.get("metadata") or {}
    text = message.get("text") or ""
    if run.caller:
        return text, run.caller.files
    files = [*as_list(metadata.get("files")), *as_list(metadata.get("images"))]
    outputs = (output.key for node in graph.entries for output in node.outputs.values())
    if "userFiles" in outputs:  # most channels cannot carry a file, but all can carry a link
        files += _DOCUMENT_LINK.findall(text)
    return text, list(map(as_text, files))


def _exchanges_needed(graph: Graph) -> int:
    """0 if nothing reads the history, which then need not be loaded."""
    wishes = [0.0]
    for node in graph.nodes.values():
        for key in ("history", "maxContext"):
            if isinstance(wish := node.literal(key), int | float):
                wishes.append(wish)
        if node.type not in _FORGETFUL or "histories" in str(
            [i.value for i in node.inputs.values()]
        ):
            wishes.append(HISTORY_EXCHANGES)
    return int(min(max(wishes), 100))


async def _refuse_agent(call: object) -> None:
    raise BotError("bothost cannot run an 'agent' node. Use a 'tools' node in its place.")
