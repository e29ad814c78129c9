"""What the actions that ask a model have in common."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import PositiveInt

from bothost import Settings, Turn
from bothost.bot import BotContext
from bothost.events import Event
from bothost.prompts import Prompt, user_message
from bothost.services.chat import ANY_OBJECT, ChatFailed, ChatRequest, OnDelta, chat_model
from bothost_llm.names import CHOICE

T = TypeVar("T")

logger = logging.getLogger("bothost")


class PromptSettings(Settings):
    prompt: str | None = None
    llm: str | None = None
    system: str = ""
    max_tokens: PositiveInt = 500


class Prompter:
    """One prompt for one model: the bot's own, or else a built-in one."""

    def __init__(
        self, context: BotContext, settings: PromptSettings, built_in: str, wants_json: bool
    ) -> None:
        self._context, self._settings, self.wants_json = context, settings, wants_json
        self._model = chat_model(context, settings.llm)
        self._prompt = Prompt(settings.prompt or built_in)

    async def ask(
        self,
        turn: Turn,
        action: str,
        read: Callable[[str], T],
        on_delta: OnDelta | None = None,
        **values: Any,
    ) -> T | None:
        """What `read` makes of the answer. `None` if there is no usable one, which is logged."""
        text = await self._prompt.fill(self._context, turn, action, **values)
        system = [{"role": "system", "content": self._settings.system}]
        request = ChatRequest(
            [*(system if self._settings.system else ()), user_message(text, turn)],
            ANY_OBJECT if self.wants_json else None,
            options={"max_tokens": self._settings.max_tokens},
            turn=turn,
        )
        try:
            return await self._model.ask(request, read, on_delta)
        except ChatFailed as failure:
            logger.error("%s failed in %r: %s", action, turn.conversation_id, failure)
            return None


def choice_of(turn: Turn, action: str) -> Event | None:
    """What the selector or a trigger said as it chose this very run of an action."""
    for event in reversed(turn.new_events):
        if event["event"] == "action":
            break
        if event["event"] == CHOICE:
            return event if event["action"] == action else None
    return None
