"""An answer as FastGPT's server-sent events."""

import time
from typing import Any

from aiohttp import web

from bothost import Reply
from bothost.errors import Refusal
from bothost.jsonio import JsonObject
from bothost_channels.openai_wire import DONE, Completion, TextListener
from bothost_channels.streams import EventStream
from bothost_workflow.api.exchange import Outcome, shown
from bothost_workflow.names import error_body
from bothost_workflow.values import storable


class Stream(EventStream):
    """Streams a turn as its `Listener`, and a workflow's events as its caller."""

    def __init__(self, request: web.Request, completion: Completion, detail: bool) -> None:
        super().__init__(request)
        self._completion = completion
        self._detail = detail
        self._kind = "answer"
        self._narrator = TextListener(lambda text: self._chunk({"content": text}, self._kind))
        self._started = time.perf_counter()
        self._has_replied = False

    def on_event(self, name: str, data: Any) -> None:
        if name in ("answer", "fastAnswer"):
            self._kind = name
        elif name == "reasoning":
            self._chunk({"reasoning_content": data}, "answer")
        elif self._detail:
            self.send(storable(data), name)

    def delta(self, text: str) -> None:
        self._narrator.delta(text)

    def reply(self, reply: Reply) -> None:
        self._kind, self._has_replied = "fastAnswer", True
        self._narrator.reply(Reply(shown(reply, self._detail)))

    def fail(self, refusal: Refusal) -> None:
        self.send(error_body(refusal), "error")

    def finish(self, outcome: Outcome) -> None:
        if not self._has_replied:  # a repeated request gets the saved answer
            for reply in outcome.replies:
                self.reply(reply)
        last = {**self._completion.chunk({}, "stop"), "usage": outcome.usage}
        if not self._detail:
            self.send(last)
            self.send(DONE)
            return
        if outcome.interactive:
            self.send({"interactive": outcome.interactive}, "interactive")
        if outcome.error:
            self.on_event("error", {"message": outcome.error})
        self.send(outcome.variables, "updateVariables")
        seconds = round(time.perf_counter() - self._started, 2)
        self.send({"durationSeconds": seconds}, "workflowDuration")
        self.send(last, "answer")
        self.send(outcome.response_data, "flowResponses")
        self.send(DONE, "answer")

    def _chunk(self, delta: JsonObject, name: str) -> None:
        chunk = self._completion.chunk({"role": "assistant", **delta})
        self.send(chunk, name if self._detail else None)
