"""Tell a side question from an answer, where a form takes any text as the value of its slot."""

from bothost import View, stack
from bothost.language import Language
from bothost.prompts import chat_messages, recent_events
from bothost_knowledge.answers.evidence import message_text
from bothost_knowledge.chunks import length

SHORTEST_REAL_QUESTION = 18
"""In characters. A shorter one that no passage fits, such as "Next Friday?", is an answer."""


async def takes_a_question(view: View, language: Language) -> bool:
    """Whether the form is about to. Said twice, a question is meant as the answer."""
    text = message_text(view)
    given = view.state.message_slots.get(_requested(view))
    if not (language.is_question(text) and str(given).strip() == text):
        return False
    return await _last_said(view, "user") != [text, text]


async def cannot_be_the_answer(view: View, language: Language) -> bool:
    """It is a whole question, and the form did not ask for one."""
    if length(message_text(view)) < SHORTEST_REAL_QUESTION:
        return False
    asked = (await _last_said(view, "assistant"))[-1:]
    return not any(map(language.invites_question, [_requested(view), *asked]))


def _requested(view: View) -> str:
    return view.state.slots.get(stack.REQUESTED_SLOT) or ""


async def _last_said(view: View, role: str) -> list[str]:
    said = chat_messages(await recent_events(view, turns=2, tokens=10**6))
    return [message["content"].strip() for message in said if message["role"] == role]
