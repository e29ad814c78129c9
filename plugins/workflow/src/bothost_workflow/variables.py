"""Where a run's variables come from, and where they go: slots, the request and earlier turns."""

from collections.abc import Collection

from bothost import events
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.masking import scalars
from bothost_workflow.graph import Graph, is_pair
from bothost_workflow.placeholders import PLACEHOLDER
from bothost_workflow.scope import Scope
from bothost_workflow.values import UNSET, is_empty, objects, plain

NOT_ASKED = ("custom", "internal")


def asked_of(graph: Graph) -> list[JsonObject]:
    """The variables and parameters that a user may be asked for."""
    return [e for e in [*graph.variables, *graph.parameters] if e.get("type") not in NOT_ASKED]


def assigned(graph: Graph) -> set[str]:
    """The keys of the variables that a node updates."""
    updates = (u for node in graph.nodes.values() for u in objects(node.literal("updateList")))
    return {target[1] for update in updates if is_pair(target := update.get("variable"))}


def feeding(graph: Graph, sources: Collection[str]) -> set[str]:
    """The keys of these variables and `node.output`s, and of what nodes assign to them."""
    keys = {source.rpartition(".")[2] for source in sources}
    for node in graph.nodes.values():
        for update in objects(node.literal("updateList")):
            if is_pair(target := update.get("variable")) and target[1] in sources:
                for text in scalars([update.get("value")]):
                    names = PLACEHOLDER.findall(text) or [text]
                    keys.update(name.strip("$ ").rpartition(".")[2] for name in names)
    return keys


class Variables:
    """Each has a note of its own in the log, so a large one is stored only when it changes."""

    def __init__(self, scope: Scope, renames: dict[str, str]) -> None:
        self._scope = scope
        self._renames = renames
        state = scope.run.turn.state
        self._slots = {renames.get(name, name): value for name, value in state.slots.items()}
        claim_slots = scope.run.turn.model.context.claim_slots
        self._claims = {renames.get(name, name): state.slots[name] for name in claim_slots}
        self._declared = {variable["key"]: variable for variable in scope.graph.variables}
        notes = state.notes
        found = ((key, notes.get(self._note_of(key), {})) for key in self._declared)
        self._kept = {key: note["value"] for key, note in found if "value" in note}
        self._before: JsonObject = {}
        if scope.run.turn.secrets.slots:
            scope.run.before_node = self.note_secrets

    def fill(self, given: JsonObject, undeclared: JsonObject, answers: JsonObject) -> None:
        """By rank: claims, answers, slots, what the request gives, what earlier turns left."""
        scope, slots = self._scope, self._slots
        if scope.outputs:  # a run goes on, and nodes may have updated what it was first given
            given, answers = (
                {k: v for k, v in values.items() if not _same(v, scope.given.get(k, UNSET))}
                for values in (given, answers)
            )
        given = given | {key: value for key, value in slots.items() if value is not None} | answers
        scope.given = scope.given | given | self._claims
        if answers:  # no node has run, so the message that led to the questions still counts
            given = scope.given
        scope.variables = {key: UNSET if value is None else value for key, value in slots.items()}
        scope.variables |= undeclared
        scope.declare(given, {key: value for key, value in self._kept.items() if key not in slots})
        scope.variables |= {key: UNSET if v is None else v for key, v in self._claims.items()}
        self._before = {key: value for key, value in scope.variables.items() if key not in answers}

    def public(self, sent: JsonObject) -> JsonObject:
        """Those of the values that a user may set."""
        entries = [*self._declared.values(), *self._scope.graph.parameters]
        names = [e.get(k) for e in entries if e.get("type") != "internal" for k in ("key", "label")]
        return {name: value for name, value in sent.items() if name in names}

    def missing(self) -> list[JsonObject]:
        """What FastGPT's own chat window would ask for before the first message."""
        scope = self._scope
        wanted = [(entry, scope.variable(key)) for key, entry in self._declared.items()]
        for entry in scope.graph.parameters:
            wanted.append((entry, scope.given.get(entry["key"], entry.get("defaultValue"))))
        required = (entry for entry, value in wanted if entry.get("required") and is_empty(value))
        return [
            e for e in required if e.get("type") not in NOT_ASKED and e["key"] not in self._claims
        ]

    def undeclared(self) -> JsonObject:
        """Those that last only as long as the run."""
        values = self._scope.variables
        return {key: values[key] for key in values.keys() - self._declared - self._slots.keys()}

    def reported(self) -> JsonObject:
        """The declared ones, but for passwords and fixed values."""
        keys = (key for key, entry in self._declared.items() if entry.get("type") != "password")
        values = self._scope.variables
        return {
            k: values[k]
            for k in keys
            if k not in self._scope.run.fixed_variables and values[k] is not UNSET
        }

    def secrets(self) -> list[object]:
        keys = (key for key, entry in self._declared.items() if entry.get("type") == "password")
        return [
            *self._scope.run.fixed_variables.values(),
            *(self._scope.variables[key] for key in keys),
        ]

    def slot_events(self) -> list[Event]:
        scope = self._scope
        changed: list[Event] = []
        for name in scope.run.turn.model.context.domain.slots:
            source = self._renames.get(name, name)
            node_id, dot, output = source.partition(".")
            if dot and node_id in scope.graph.nodes:
                value = scope.resolve((node_id, output))
            elif scope.variables.get(source, UNSET) is not self._before.get(source, UNSET):
                value = scope.variables[source]
            else:
                value = scope.result.get(source, UNSET)
            if value is not UNSET:
                changed.append(events.slot(name, plain(value)))
        return changed

    def note_secrets(self) -> None:
        """Slots are set as the run ends, but their values are secret from the moment they exist."""
        turn = self._scope.run.turn
        for event in self.slot_events() if turn.secrets.slots else ():
            turn.secrets.see(event, turn.state)

    def notes(self) -> list[Event]:
        """An untouched default is not kept, so that a later edit of it takes effect."""
        scope, notes = self._scope, []
        fresh = Scope(scope.run, scope.graph, "", [], [])
        fresh.declare()
        for key in self._declared:
            value = scope.variables[key]
            if key in scope.run.fixed_variables or _same(value, fresh.variables[key]):
                value = UNSET
            if not _same(value, self._kept.get(key, UNSET)):
                notes.append(plain({"event": self._note_of(key), "value": value, "lasting": True}))
        return notes

    def _note_of(self, key: str) -> str:
        return f"workflow.variable.{self._scope.run.name}:{key}"


def _same(left: object, right: object) -> bool:
    """To Python, `True` equals 1."""
    return left is right or (type(left) is type(right) and left == right)
