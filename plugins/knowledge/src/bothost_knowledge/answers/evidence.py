"""Find the passages for a user's message."""

import logging
from collections.abc import Iterable

import msgspec

from bothost import BotError, View, commands
from bothost.events import Event, is_user
from bothost.jsonio import dumps
from bothost.language import Language
from bothost.prompts import chat_messages, clip, escape, recent_events, transcript
from bothost.services import ChatModel, ChatRequest, Knowledge, Passage
from bothost_knowledge.answers.citations import title_of
from bothost_knowledge.base import Documents

FOUND = "knowledge.found"
HISTORY_TURNS = 4
HISTORY_TOKENS = 800
QUESTION_TOKENS = 200
PASSAGE_TOKENS = 3000
FEW_CHUNKS = 40
"""Among no more, even a passage that barely fits is likely to be shown to the model."""

_REWRITE = (
    "Rewrite the user's last message as a question that can be understood without the "
    "conversation, in the same language. Correct its spelling, and write out abbreviations. "
    "If it needs no change, repeat it. Do not answer it. Write only the question."
)

logger = logging.getLogger("bothost")


class Evidence(msgspec.Struct):
    """It is recorded in the turn, for the action that answers and for whoever inspects it."""

    message_id: str | None
    query: str
    knowledge: str
    passages: list[Passage]
    confidence: float | None = None
    """If a reranker has judged: that the first passage answers."""

    def event(self) -> Event:
        return {"event": FOUND, **msgspec.to_builtins(self)}

    @classmethod
    def of_this_message(cls, view: View) -> "Evidence | None":
        note = view.state.notes.get(FOUND)
        if note and note["message_id"] == view.state.latest_message.get("message_id"):
            return msgspec.convert(note, cls)
        return None

    @classmethod
    async def of_previous_message(cls, view: View) -> "Evidence | None":
        if not (note := view.state.notes.get(FOUND)):
            return None
        asked = [
            event.get("message_id") for event in await recent_events(view, 2) if is_user(event)
        ]
        return msgspec.convert(note, cls) if note["message_id"] in asked[:-1] else None

    @property
    def relevance(self) -> float:
        return self.confidence or max((passage.relevance for passage in self.passages), default=0)


def message_text(view: View) -> str:
    """Nothing for a button's payload or a reminder, which are no questions."""
    text: str = (view.state.latest_message.get("text") or "").strip()
    return "" if text.startswith("/") or view.state.is_external else text


async def queries(view: View, model: ChatModel | None, bases: Iterable[Knowledge]) -> list[str]:
    """To try in order: the message as it would stand alone, then as it was written."""
    if not (text := message_text(view)):
        return []
    if any(event["event"] == commands.EVENT for event in view.new_events):
        return [text]  # a bot with flows has spent its one call on understanding
    if model is None:
        return [text]
    said = chat_messages(await recent_events(view, HISTORY_TURNS, HISTORY_TOKENS))
    is_first = sum(message["role"] == "user" for message in said) < 2
    if is_first and not await _is_obscure(text, bases):
        return [text]
    clipped = ({**m, "content": clip(m["content"], QUESTION_TOKENS)} for m in said)
    messages = [
        {"role": "system", "content": _REWRITE},
        {"role": "user", "content": transcript(clipped)},
    ]
    options = {"temperature": 0, "max_tokens": QUESTION_TOKENS}
    try:
        answer = await model.chat(ChatRequest(messages, options=options, turn=view))
    except BotError as error:
        logger.warning("A question is searched as it was written. %s", error)
        return [text]
    return list(dict.fromkeys([answer.text.strip().strip('"') or text, text]))


async def _is_obscure(text: str, bases: Iterable[Knowledge]) -> bool:
    """No passage fits, and it has a word such as "amex", which only a model may know."""
    for base in bases:
        if not isinstance(base, Documents) or base.size <= FEW_CHUNKS:
            return False
        if all((await base.missing_words(text)).values()) or await base.search(text, 1):
            return False
    return True


def quoted(passages: Iterable[Passage], language: Language) -> str:
    """One line of JSON each, so that no document can close its own quotation."""

    def line(number: int, passage: Passage) -> str:
        question = {k: v for k, v in passage.metadata.items() if k == "question"}
        text = clip(passage.text, PASSAGE_TOKENS)
        source = title_of(passage, language)
        return dumps({"n": number, "source": source, **question, "text": text}).decode()

    return "\n".join(escape(line(*numbered)) for numbered in enumerate(passages, 1))
