"""Tell a side question from an answer, where a form takes any text as the value of its slot."""

import re

from bothost import View
from bothost.prompts import chat_messages, recent_events
from bothost_knowledge.answers.evidence import message_text
from bothost_knowledge.chunks import length

SHORTEST_REAL_QUESTION = 18
"""In characters. A shorter one that no passage fits, such as "Next Friday?", is an answer."""

_QUESTION = re.compile(
    r"[?？؟吗呢]\W{0,3}\Z|\A¿"
    r"|\A(how (much|many|long|often)|(how|what|when|where|why|who)('s| (is|are|do|does|can)))\b",
    re.IGNORECASE,
)
_HESITANT_ANSWER = re.compile(
    r"\A[a-zà-ɏа-я\d]+ ?\?+\Z|(行|可以|好)吗"
    r"|\A((how|what) about|maybe|perhaps|(can|could|shall) (i|we) (do|say))\b",
    re.IGNORECASE,
)
_INVITATION = re.compile(
    r"question|query|inquiry|enquiry|message|comment|feedback|problem|issue|descri|detail|subject"
    r"|help|\bask|frage|pregunta|pergunta|domanda|问题|留言|反馈|描述|咨询",
    re.IGNORECASE,
)


def is_question(view: View) -> bool:
    text = message_text(view)
    return bool(_QUESTION.search(text)) and not _HESITANT_ANSWER.search(text)


async def takes_a_question(view: View) -> bool:
    """Whether the form is about to. Said twice, a question is meant as the answer."""
    text = message_text(view)
    given = view.state.message_slots.get(_requested(view))
    if not (is_question(view) and str(given).strip() == text):
        return False
    return await _last_said(view, "user") != [text, text]


async def cannot_be_the_answer(view: View) -> bool:
    """It is a whole question, and the form did not ask for one."""
    if length(message_text(view)) < SHORTEST_REAL_QUESTION:
        return False
    asked = (await _last_said(view, "assistant"))[-1:]
    return not any(map(_INVITATION.search, [_requested(view), *asked]))


def _requested(view: View) -> str:
    return view.state.slots.get("requested_slot") or ""


async def _last_said(view: View, role: str) -> list[str]:
    said = chat_messages(await recent_events(view, turns=2, tokens=10**6))
    return [message["content"].strip() for message in said if message["role"] == role]
