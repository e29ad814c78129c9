"""Fill a prompt's variable with what another model says: `{{policies}}`, or `{{knowledge}}`."""

import logging
from collections.abc import Set
from typing import Any

from pydantic import Field, field_validator

from bothost import Policy, Tier, View
from bothost.jsonio import JsonObject
from bothost.parts import Context, LenientSettings
from bothost.prompts import PromptSource, escape, recent_events
from bothost.services.chat import ChatFailed, ChatRequest, chat_model
from bothost_llm.history import as_data, resolve, without_thoughts

logger = logging.getLogger("bothost")


class _ModelEntry(LenientSettings):
    name: str
    action: str | None = None


class AdviceModels(LenientSettings):
    """Models, of which each action asks one."""

    llms: list[_ModelEntry] = Field(min_length=1)

    @field_validator("llms", mode="before")
    @classmethod
    def _listed(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return [{"name": n, "action": None if a == "default" else a} for a, n in given.items()]
        items = given if isinstance(given, list) else [given]
        return [{"name": item} if isinstance(item, str) else item for item in items]

    def check(self, context: Context) -> None:
        for pick in self.llms:
            chat_model(context, pick.name)

    async def ask(
        self, context: Context, view: View, action: str, text: str, options: JsonObject
    ) -> str:
        """The answer, escaped, or nothing: a prompt can do without advice."""
        by_action = {pick.action or "": pick.name for pick in self.llms}
        name = by_action.get(resolve(action, by_action) or "", self.llms[0].name)
        request = ChatRequest([{"role": "user", "content": text}], options=options, turn=view)
        try:
            answer = await chat_model(context, name).chat(request)
        except ChatFailed as failure:
            logger.warning("%s", failure)
            return ""
        return str(as_data(answer.text.strip(), context.blueprint))


class AdvicePolicy(Policy, PromptSource):
    settings: AdviceModels
    tier = Tier.GENERATIVE

    def prepare(self) -> None:
        self.settings.check(self.context)

    async def propose(self, view: View) -> None:
        return None

    async def prompt_values(self, wanted: Set[str], view: View, action: str) -> dict[str, str]:
        if "policies" not in wanted:
            return {}
        records = without_thoughts(await recent_events(view))
        log = "\n".join(f"{record.name}:{escape(record.text)}" for record in records)
        return {"policies": await self.settings.ask(self.context, view, action, log, {})}
