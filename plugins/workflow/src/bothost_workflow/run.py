"""One request to a workflow: what it may spend, what it has said, and who is listening."""

import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from uuid import uuid4

from bothost import Turn
from bothost.jsonio import JsonObject
from bothost.language import Language
from bothost.sign_in import claims_of
from bothost_workflow.graph import Graph
from bothost_workflow.reply import ReplyBuilder
from bothost_workflow.surroundings import Surroundings


class Halt(Exception):
    """Ends the whole run. No error edge catches it. The user gets the built-in message `key`."""

    def __init__(self, key: str, **values: object) -> None:
        super().__init__(Language().message(key, **values))
        self.key, self.values = key, values


class Budget:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.left: float = limit

    def spend(self, steps: float) -> None:
        self.left -= steps
        if self.left < 0:
            raise Halt("workflow_too_long", limit=self.limit)


@dataclass
class Caller:
    """What an API client adds to a message, and what it gets back beside the replies."""

    variables: JsonObject = field(default_factory=dict)
    history: list[JsonObject] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    file_names: dict[str, str] = field(default_factory=dict)
    user_id: str | None = None
    chat_id: str | None = None
    answer_id: str | None = None
    origin: str = ""
    keeps_citations: bool = False
    is_debug: bool = False
    on_event: Callable[[str, Any], None] = lambda name, data: None
    is_disconnected: Callable[[], bool] = lambda: False
    runs: list["Run"] = field(default_factory=list)


CALLER: ContextVar[Caller | None] = ContextVar("workflow_caller", default=None)
"""Set around `Bot.handle`. Unlike a message's metadata, no user can write it."""


class Run:
    def __init__(
        self,
        name: str,
        turn: Turn,
        surroundings: Surroundings,
        children: dict[str, Graph],
        steps: int,
    ) -> None:
        self.name = name
        self.turn = turn
        self.surroundings = surroundings
        self.fixed_variables = surroundings.settings.variables
        self.children = children
        self.caller = CALLER.get()
        self.is_debug = bool(self.caller and self.caller.is_debug)
        """Report the values of every node."""
        self.max_items = surroundings.settings.max_items
        self.total_budget = Budget(steps * self.max_items)
        """Each pass of a loop has a budget of its own, and this bounds their sum."""
        self.reply = ReplyBuilder(self._send)
        self.answer: Any = None
        """The user's checked answer to the pause that this run resumes."""
        self.has_effects = False
        """Whether a node has run that must not run twice."""
        self.has_set_variables = False
        self.has_model_failed = False
        self.hands_off = False
        self.memory: JsonObject = {}
        """What nodes remember from turn to turn, by node."""
        self.reports: list[JsonObject] = []
        """One for each node that ran, if there is a caller or it debugs."""
        self.tool_calls: list[JsonObject] = []
        self.feedback: list[str] = []
        self.errors: list[str] = []
        self.error_reply = ""
        """What to tell the user of the errors, if they may be told."""
        self.variables: JsonObject = {}
        """The declared variables, as the run left them, without passwords."""
        self.before_node: Callable[[], None] | None = None
        if self.caller:
            self.caller.runs.append(self)

    def system(self, key: str, otherwise: Any) -> Any:
        caller = self.caller or _NO_CALLER
        match key:
            case "cTime":
                return time.strftime("%Y-%m-%d %H:%M:%S %A")
            case "appId":
                return self.name
            case "chatId":
                return caller.chat_id or self.turn.conversation_id
            case "userId":
                subject = claims_of(self.turn.state).get("sub")
                return subject or caller.user_id or self.system("chatId", otherwise)
            case "responseChatItemId":
                return self.answer_id
        return otherwise

    @cached_property
    def answer_id(self) -> str:
        return (self.caller or _NO_CALLER).answer_id or uuid4().hex

    def emit(self, event: str, data: Any) -> None:
        if self.caller:
            self.caller.on_event(event, data)

    def _send(self, kind: str, text: str) -> None:
        self.emit(kind, text)
        self.turn.stream(text)


_NO_CALLER = Caller()
