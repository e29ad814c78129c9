"""A form that fills a slot from the whole text never rejects, so no policy sees the message."""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from bothost import Action, Proposal, Turn, View, events
from bothost.events import LISTEN, Event
from bothost.prompts import chat_messages, recent_events
from bothost_knowledge.answers.evidence import message_text

QUESTION = re.compile(
    r"[?？؟吗呢]\W{0,3}\Z|\A¿"
    r"|\A(how (much|many|long|often)|(how|what|when|where|why|who)('s| (is|are|do|does|can)))\b",
    re.IGNORECASE,
)


class QuestionsFirst(Action):
    """Stands in front of a form, and rejects a question that the form would take for an answer."""

    def __init__(
        self, form: Action, find_answer: Callable[[View], Awaitable[Proposal | None]]
    ) -> None:
        self._form = form
        self._find_answer = find_answer

    def __getattr__(self, name: str) -> Any:
        return getattr(self._form, name)

    async def start(self) -> None:
        await self._form.start()

    async def stop(self) -> None:
        await self._form.stop()

    async def run(self, turn: Turn) -> Sequence[Event]:
        if await self._is_side_question(turn) and (answer := await self._find_answer(turn)):
            return [events.rejection(self.name), *answer.events, events.followup(answer.action)]
        return await self._form.run(turn)

    async def _is_side_question(self, turn: Turn) -> bool:
        state, text = turn.state, message_text(turn)
        if state.active_loop != self.name or state.latest_action != LISTEN:
            return False
        taken = state.slots.get(state.slots.get("requested_slot") or "")
        if not (QUESTION.search(text) and str(taken).strip() == text):
            return False
        # A form may be asking for a question. Said twice, it is meant as the answer.
        said = chat_messages(await recent_events(turn, turns=2, tokens=10**6))
        return [m["content"].strip() for m in said if m["role"] == "user"] != [text, text]
