"""Several chat models, each the fallback of the one before."""

import logging
from typing import Any

from bothost import Settings
from bothost.parts import Spec
from bothost.services.chat import ChatAnswer, ChatFailed, ChatModel, ChatRequest, OnDelta
from bothost_llm.models.relay import Relay

logger = logging.getLogger("bothost")


class GroupSettings(Settings):
    models: list[dict[str, Any]]
    """It is empty if none of a Rasa project's models can be called. The bot then does without."""


class ModelGroup(ChatModel):
    settings: GroupSettings

    def prepare(self) -> None:
        self._models: list[ChatModel] = [
            self.context.connect("models", Spec("openai", settings, self.where), self.name)
            for settings in self.settings.models
        ]

    async def chat(self, request: ChatRequest, on_delta: OnDelta | None = None) -> ChatAnswer:
        if not self._models:
            raise ChatFailed(f"No model of '{self.name}' can be called. See: bothost validate")
        relay = Relay(on_delta)
        for model in self._models[:-1]:
            try:
                return await model.chat(request, relay.next_attempt())
            except ChatFailed as failure:
                logger.warning("%s Asking the group's next model.", failure)
        return await self._models[-1].chat(request, relay.next_attempt())
