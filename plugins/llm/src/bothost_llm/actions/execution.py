"""The action that runs an executer, and shows the model what came of it."""

import logging

from bothost import Action, BotError, Settings, Turn, events
from bothost.events import Event
from bothost.jsonio import JsonObject, dumps, loads
from bothost.prompts import clip
from bothost_core_dst.actions.time_limit import time_limit
from bothost_llm.actions.prompting import choice_of
from bothost_llm.executers import Executer
from bothost_llm.executers.placeholders import Placeholders
from bothost_llm.history import confirmation
from bothost_llm.names import ASK_CONFIRMATION, RESULT

RESULT_TOKENS = 4_000

logger = logging.getLogger("bothost")


class ExecuteSettings(Settings):
    form: str
    """Also the executer's name. That is a connection, so no code or key of it is archived."""
    slots: list[str] = []
    confirm: str | None = None


class Execute(Action):
    settings: ExecuteSettings

    def prepare(self) -> None:
        if self.settings.form not in self.context.connections.services.get("executers", {}):
            raise BotError(
                f"A model does not carry the executer of '{self.settings.form}'. "
                "Keep the agent.yml or bot.yml that has it in the bot's folder."
            )

    async def run(self, turn: Turn) -> list[Event]:
        form, chosen = self.settings.form, choice_of(turn, self.name) or {}
        slots = {name: turn.state.slots[name] for name in self.settings.slots}
        if self.settings.confirm and not chosen.get("confirmed"):
            waiting = confirmation(self.name, self.settings.confirm, name=form, slots=slots)
            return [waiting, events.followup(ASK_CONFIRMATION)]
        about: Event = {"event": RESULT, "action": form, "slots": chosen.get("slots", slots)}
        if any(about.items() <= event.items() for event in turn.new_events):
            text = "Not run again: its result for these values is above."
            return [{**about, "text": text, "metadata": {}, "repeated": True}]
        return [{**about, **await self._outcome(turn, about["slots"])}]

    async def _outcome(self, turn: Turn, slots: JsonObject) -> JsonObject:
        executer: Executer = self.context.services("executers")[self.settings.form]
        slots = {name: slots[name] for name in slots if name not in self.context.claim_slots}
        try:
            filled = Placeholders(turn, slots)
            slots = slots | {name: filled.value(v) for name, v in executer.settings.added.items()}
            async with time_limit(executer.settings.timeout):
                text, metadata = await executer.execute(loads(dumps(slots)), turn)
            return {"text": clip(text, RESULT_TOKENS), "metadata": loads(dumps(metadata))}
        except (Exception, SystemExit) as error:
            cause = (
                str(error) if isinstance(error, BotError) else f"{type(error).__name__}: {error}"
            )
            cause = clip(executer.without_secrets(cause), 200)
            logger.error("%s failed in %r: %s", executer.name, turn.conversation_id, cause)
            return {"text": f"Failed. {cause}", "metadata": {}, "error": cause}
