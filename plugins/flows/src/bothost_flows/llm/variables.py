"""The values for a command prompt, under Rasa's names. Each is bounded, and stays on its line."""

from collections.abc import Mapping, Sequence
from typing import Any

from bothost import View
from bothost.commands import CommandRequest, FlowInfo, Question
from bothost.jsonio import JsonObject
from bothost.masking import HIDDEN
from bothost.parts import Context
from bothost.prompts import RASA_SPEAKERS, chat_messages, clip, escape, recent_events, transcript
from bothost.secret_slots import masked

TEXT_TOKENS = 400
MAX_CHOICES = 50
MAX_EXAMPLES = 3


class _FlowName(str):
    """Templates use `current_flow` both as a name and as a flow."""

    name: str
    description: str


async def conversation(view: View) -> list[JsonObject]:
    """The recent messages. The user's last one is whole."""
    said: list[JsonObject] = masked(chat_messages(await recent_events(view)))
    return [{**m, "content": clip(m["content"], TEXT_TOKENS)} for m in said[:-1]] + said[-1:]


def prompt_values(
    request: CommandRequest, said: list[JsonObject], flows: Sequence[FlowInfo], context: Context
) -> dict[str, Any]:
    question, slots = request.question, request.view.state.slots
    active = request.in_progress[-1] if request.in_progress else None
    questions = {
        **(active.questions if active else {}),
        **({question.slot: question} if question else {}),
    }

    def described(each: Question) -> JsonObject:
        value = slots[each.slot]
        shown = HIDDEN if each.slot in context.secret_slots else _line(value)
        given = {"is_filled": value is not None, "value": "undefined" if value is None else shown}
        return _slot(each, context) | given

    pending = described(question) if question else {}
    return {
        "available_flows": [describe_flow(flow, context) for flow in flows],
        "current_flow": active and _name_of(active),
        "interrupted_flows": [flow.id for flow in request.in_progress[:-1]],
        "flow_slots": [described(q) for q in questions.values() if q.is_open or q is question],
        "pending_question": pending,
        "current_slot": pending.get("name"),
        "current_slot_description": pending.get("description"),
        "current_slot_type": pending.get("type"),
        "current_slot_allowed_values": pending.get("allowed_values"),
        "current_conversation": transcript(said, RASA_SPEAKERS),
        "user_message": escape(masked(request.text)),
        "is_repeat_command_enabled": True,
    }


def describe_flow(flow: FlowInfo, context: Context) -> JsonObject:
    return {
        "name": flow.id,
        "description": _prose(flow.description),
        "examples": [_prose(example) for example in flow.examples[:MAX_EXAMPLES]],
        "slots": [_slot(each, context) for each in flow.questions.values() if each.is_open],
    }


def _slot(question: Question, context: Context) -> JsonObject:
    check, description = question.check, _prose(question.description)
    choices = [_line(choice) for choice in (check.choices or [])[:MAX_CHOICES]]
    titles = {_line(value): _line(title) for title, value in reversed(check.synonyms.items())}
    listed = (c if titles.get(c, c) == c else f'{c} = "{titles[c]}"' for c in choices)
    more = " | ..." * (len(check.choices or ()) > MAX_CHOICES)
    kind = f"one of: {' | '.join(listed)}{more}" if choices else check.type or "text"
    return {
        "name": question.slot,
        "description": description,
        "type": context.domain.slots[question.slot].type,
        "allowed_values": choices or ([True, False] if check.type == "boolean" else None),
        "buttons": _pairs(question.buttons),
        "summary": f"{question.slot} ({kind}): {description}".removesuffix(": "),
    }


def _name_of(flow: FlowInfo) -> _FlowName:
    name = _FlowName(flow.id)
    name.name, name.description = flow.id, _prose(flow.description)
    return name


def _pairs(buttons: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(_line(title), _line(payload)) for title, payload in buttons.items()][:MAX_CHOICES]


def _prose(text: str) -> str:
    return escape(clip(" ".join(text.split()), TEXT_TOKENS))


def _line(value: object) -> str:
    return escape(clip(str(masked(value)), TEXT_TOKENS))
