"""The format of conversation tests, and the mistakes that can be found without running one."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from bothost import Settings
from bothost.documents import Section, Where, locate
from bothost.hints import did_you_mean
from bothost.messages import MAX_TEXT_LENGTH
from bothost.parts import Blueprint
from bothost.problems import Problems
from bothost_core_dst.layout.shapes import OneOrMany, items, keep_slot_text
from bothost_core_dst.wire import accept_event

REAL = "real"


def valid_pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"it is not a regular expression ({error}).") from error
    return pattern


def _reply(value: object) -> object:
    if isinstance(value, dict) and all(part in (None, "") for part in value.values()):
        raise ValueError("this reply is empty, so nothing would be checked.")
    return value if isinstance(value, dict) else {"text": value}


def _stub(value: object) -> object:
    if isinstance(value, str) and value != REAL:
        raise ValueError(f"a stub is '{REAL}', or a mapping such as {{say: some text}}.")
    return None if value == REAL else {} if value is None else value


class ExpectedReply(Settings):
    text: str | None = None
    contains: str | None = None
    matches: Annotated[str, AfterValidator(valid_pattern)] | None = None
    response: str | None = None
    buttons: Annotated[list[str], OneOrMany] | None = None
    image: str | None = None
    custom: Any = None


class Stub(Settings):
    say: Annotated[list[str], OneOrMany] = []
    respond: Annotated[list[str], OneOrMany] = []
    variables: dict[str, Any] = {}
    slots: dict[str, Any] = {}
    events: Annotated[list[dict[str, Any]], OneOrMany] = []
    error: str | None = None


class Choice(Settings):
    """What a policy answers in place of asking a model. Without an action, it abstains."""

    policy: str
    action: str | None = None
    hidden: bool = False
    events: Annotated[list[dict[str, Any]], OneOrMany] = []


class _Intent(Settings):
    name: str | None = None
    confidence: float = 1


class _Entity(Settings):
    entity: str
    value: Any = None
    role: str | None = None
    group: str | None = None
    start: int | None = None
    end: int | None = None


class ParseData(Settings):
    """Each key that is given takes the place of what the bot makes of the text."""

    intent: _Intent = _Intent()
    entities: list[_Entity] = []
    commands: list[dict[str, Any]] = []


Replies = Annotated[list[Annotated[ExpectedReply, BeforeValidator(_reply)]], OneOrMany]
Stubs = dict[str, Annotated[Stub | None, BeforeValidator(_stub)]]
"""`None` stands for the real action."""


class Step(Settings):
    """Only the expectations that are in `model_fields_set` are checked."""

    user: Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]
    metadata: dict[str, Any] = {}
    parse_data: ParseData | None = None
    choices: list[Choice] = []
    stubs: Stubs = {}
    intent: str = ""
    entities: dict[str, Any] = {}
    bot: Replies = []
    bot_includes: Replies = []
    bot_excludes: Replies = []
    actions: Annotated[list[str], OneOrMany] = []
    slots: dict[str, Any] = {}
    active_loop: str | None = None


class Conversation(Settings):
    conversation: str
    steps: list[Step]
    slots: dict[str, Any] = {}
    claims: dict[str, Any] = {}
    channel: str = "test"
    offline: bool = False
    stubs: Stubs = {}


class _Shared(Settings):
    stubs: Stubs = {}


@dataclass(frozen=True)
class Script:
    """A conversation test, with its file's stubs among its own."""

    test: Conversation
    written: Section
    where: Where | None

    def where_is(self, *path: object) -> Where | None:
        return locate(self.written, *path) or self.where

    @property
    def has_real_actions(self) -> bool:
        levels = [self.test.stubs, *(step.stubs for step in self.test.steps)]
        return any(None in stubs.values() for stubs in levels)


def read_scripts(document: Section, blueprint: Blueprint, problems: Problems) -> list[Script]:
    _keep_slots_text(document, blueprint)
    head = Section()
    head["stubs"], head.places = document.get("stubs") or {}, document.places
    shared = problems.parse(_Shared, head, None) or _Shared()
    _Names(head, blueprint, problems).check_stubs(shared.stubs)
    scripts = []
    for written, where in items(document, "conversations", problems):
        if test := problems.parse(Conversation, written, where):
            if not test.steps:
                problems.error(where, "This conversation has no steps. Add '- user: ...'.")
            _Names(written, blueprint, problems).check(test)
            test.stubs = shared.stubs | test.stubs
            scripts.append(Script(test, written, where))
    return scripts


def _keep_slots_text(written: Any, blueprint: Blueprint) -> None:
    """Tests, steps and stubs all give slots values."""
    if isinstance(written, dict):
        for values in (written.get("slots"), written.get("entities")):
            for name in values if isinstance(values, dict) else ():
                keep_slot_text(values, name, blueprint.domain.slots.get(name))
    for part in written.values() if isinstance(written, dict) else written:
        if isinstance(part, dict | list):
            _keep_slots_text(part, blueprint)


class _Names:
    """Finds names that the bot does not have."""

    def __init__(self, written: Section, blueprint: Blueprint, problems: Problems) -> None:
        self._written = written
        self._problems = problems
        domain = blueprint.domain
        self._known: dict[str, Collection[str]] = {
            "intent": domain.intents,
            "entity": domain.entities,
            "slot": domain.slots,
            "response": domain.responses,
            "action": blueprint.actions,
        }

    def check(self, test: Conversation) -> None:
        self._check_keys("slot", test.slots, "slots")
        self.check_stubs(test.stubs)
        for number, step in enumerate(test.steps):
            path = "steps", number
            self.check_stubs(step.stubs, *path)
            self._check_keys("slot", step.slots, *path, "slots")
            self._check("intent", step.intent.partition("/")[0], *path, "intent")
            # A found entity may be undeclared, but a misspelt one would be "not found" for ever.
            absent = [name for name, value in step.entities.items() if value in ([], None)]
            self._check_keys("entity", absent, *path, "entities")
            self._check("action", step.active_loop, *path, "active_loop")
            for index, name in enumerate(step.actions):
                self._check("action", name, *path, "actions", index)
            for index, choice in enumerate(step.choices):
                self._check("action", choice.action, *path, "choices", index)
                self._check_events(choice.events, *path, "choices", index)
                if not test.offline:
                    message = "Choices are used only in a conversation with 'offline: true'."
                    self._problems.error(locate(self._written, *path, "choices"), message)
            for key, index, reply in _replies_of(step):
                self._check("response", reply.response, *path, key, index)

    def check_stubs(self, stubs: Stubs, *path: object) -> None:
        self._check_keys("action", stubs, *path, "stubs")
        for action, stub in stubs.items():
            if stub is None:
                continue
            here = *path, "stubs", action
            self._check_keys("slot", stub.slots, *here, "slots")
            for index, name in enumerate(stub.respond):
                self._check("response", name, *here, "respond", index)
            self._check_events(stub.events, *here)

    def _check_events(self, events: list[dict[str, Any]], *path: object) -> None:
        for index, event in enumerate(events):
            with self._problems.collecting(locate(self._written, *path, "events", index)):
                accept_event(event)

    def _check_keys(self, kind: str, names: Collection[str], *path: object) -> None:
        for name in names:
            self._check(kind, name, *path, name)

    def _check(self, kind: str, name: str | None, *path: object) -> None:
        if name and name not in self._known[kind]:
            hint = did_you_mean(name, self._known[kind], "Add it to the bot, or remove it here.")
            message = f"The bot has no {kind} '{name}'. {hint}"
            self._problems.error(locate(self._written, *path), message)


def _replies_of(step: Step) -> Iterator[tuple[str, int, ExpectedReply]]:
    for key in ("bot", "bot_includes", "bot_excludes"):
        for index, reply in enumerate(getattr(step, key)):
            yield key, index, reply
