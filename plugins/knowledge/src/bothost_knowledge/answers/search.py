"""The action with which a flow searches all of the bot's knowledge."""

from functools import cached_property

from bothost import Action, Turn, commands
from bothost.events import Event
from bothost.prompts import chat_messages, recent_events
from bothost_knowledge.answers.action import (
    UNKNOWN_RESPONSES,
    Answer,
    automatic_answers,
    best_evidence,
)
from bothost_knowledge.answers.evidence import message_text


class Search(Action):
    """It says nothing if no passage answers, so that the flow can."""

    @cached_property
    def _answers(self) -> list[Answer]:
        return automatic_answers(self.context)

    async def run(self, turn: Turn) -> list[Event]:
        done: list[Event] = []
        if best := await best_evidence(self._answers, turn, await _queries(turn)):
            found, answer = best
            done.append(found.event())
            if reply := await answer.reply(turn, found):
                return [*done, reply]
        own = UNKNOWN_RESPONSES[0]
        return [*done, *(await turn.perform(own) if own in turn.model.actions else ())]


async def _queries(turn: Turn) -> list[str]:
    """The model that understood a question has also worded it, so no call is needed for that."""
    issued = turn.state.notes.get(commands.EVENT, {}).get("commands", ())
    text = message_text(turn)
    for command in issued:
        if command["command"] == "knowledge":
            return list(dict.fromkeys(filter(None, [command.get("query"), text])))
    # In a step of a flow, the message is an answer, and means little without its question.
    said = chat_messages(await recent_events(turn, turns=2))
    last = max((n for n, m in enumerate(said) if m["role"] == "user"), default=0)
    return [text, " ".join(message["content"] for message in said[: last + 1][-2:])]
