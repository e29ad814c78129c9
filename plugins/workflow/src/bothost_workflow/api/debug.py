"""`POST /api/core/workflow/debug`: run a workflow, show every node's values, and save nothing."""

import uuid
from collections.abc import Iterable
from typing import Any

from aiohttp import web

from bothost import Bot, Incoming, Proposal
from bothost.channel import Api, json_response, read_object
from bothost.errors import NotFound, Refusal
from bothost.hints import did_you_mean
from bothost_workflow.names import workflows_in

MAX_ANSWERS = 50


class DebugApi(Api):
    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        yield web.post("/api/core/workflow/debug", self._debug)

    async def _debug(self, request: web.Request) -> web.Response:
        from bothost_workflow.api.exchange import Outcome, read_request, unsaved_turn
        from bothost_workflow.run import CALLER
        from bothost_workflow.values import as_text

        bot, body = self.context.bot, await read_object(request)
        names = list(workflows_in(self.context.blueprint))
        if (name := body.get("workflow", names[0] if len(names) == 1 else "")) not in names:
            raise NotFound(f"'workflow' should name one of the bot's. {did_you_mean(name, names)}")
        if not isinstance(answers := body.get("answers", []), list) or len(answers) > MAX_ANSWERS:
            raise Refusal(f"'answers' should list at most {MAX_ANSWERS} answers to pauses.")
        asked = [{"role": "user", "content": body["query"]}] if "query" in body else None
        question, caller = read_request(request, {"messages": asked, **body})
        caller.is_debug = True
        first = Incoming(f"debug-{uuid.uuid4().hex}", question.last.text, "debug")
        turn, tracker = unsaved_turn(bot, first), bot.model.tracker

        async def step(text: str) -> bool:
            turn.actions_run.clear()
            nothing: Any = {"intent": {}, "entities": [], "text": text}
            await tracker.receive(
                turn, Incoming(first.conversation_id, text, "debug", parse_data=nothing)
            )
            await turn.execute(Proposal(name))
            return False  # no policy goes on from here

        token = CALLER.set(caller)
        try:
            await turn.respond(step(first.text))
            for answer in answers:
                if turn.state.active_loop == name:
                    await turn.respond(step(as_text(answer)))
        finally:
            CALLER.reset(token)
        outcome = Outcome(caller, [*turn.new_events, *turn.remarks])
        return json_response(
            {
                "replies": [reply.text for reply in turn.replies],
                "nodes": outcome.response_data,
                "newVariables": outcome.variables,
                "interactive": outcome.interactive if turn.state.active_loop else None,
                "error": outcome.error,
                "usage": outcome.usage,
            }
        )
