"""A model that plays the user."""

import uuid
from collections.abc import Callable

import click
from pydantic import PositiveInt

from bothost import Action, BotError, Incoming, Turn, events
from bothost.dialogue import ActionRejected
from bothost.events import LISTEN, Event
from bothost_llm.actions.prompting import Prompter, PromptSettings
from bothost_llm.actions.replies import read_reply
from bothost_llm.names import SHELL_CHANNEL

_PLAY_A_USER = """\
Play a user who is talking to this assistant: {{task_description}}

It can do the following:
{{action_descriptions}}

The conversation so far, in which you are default_user:
{{history_messages}}

Answer with one JSON object that has these keys:
- "thought": what you want now.
- "text": your next message, as a real user would write it.
- "state": "stop" once you have what you came for, and "continue" until then.
"""


class ProxySettings(PromptSettings):
    max_rounds: PositiveInt = 20


class ProxyUser(Action):
    settings: ProxySettings

    def prepare(self) -> None:
        self._prompter = Prompter(self.context, self.settings, _PLAY_A_USER, wants_json=True)

    async def run(self, turn: Turn) -> list[Event]:
        if turn.channel != SHELL_CHANNEL:  # a visitor must not be able to spend so many calls
            raise ActionRejected
        await self.converse(click.echo)
        return [events.followup(LISTEN)]

    async def converse(self, show: Callable[[str], None], rounds: int | None = None) -> str:
        """Hold a new conversation with the bot, and return its id."""
        bot, conversation_id = self.context.bot, f"simulation-{uuid.uuid4().hex}"
        for _ in range(rounds or self.settings.max_rounds):
            async with bot.conversation(conversation_id) as turn:
                if (said := await self._prompter.ask(turn, self.name, read_reply)) is None:
                    raise BotError("The model that plays the user gave no usable answer.")
                stops = str(said.get("state")).strip().lower() == "stop"
                about = {"message": said["text"], "plan": said.get("thought"), "stops": stops}
                turn.remarks.append({"event": "llm.proxy", **about})
            show(f"User: {said['text']}")
            if stops:
                break
            for reply in await bot.handle(Incoming(conversation_id, said["text"], "simulation")):
                show(f"Bot: {reply.text or ''}")
        return conversation_id
