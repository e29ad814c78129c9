"""The nodes that only move values about."""

import operator
from typing import Any

from bothost.jsonio import JsonObject
from bothost_workflow.call import Call
from bothost_workflow.graph import VARIABLES, Input, is_pair
from bothost_workflow.history import DEFAULT_EXCHANGES, select
from bothost_workflow.placeholders import fill
from bothost_workflow.values import UNSET, as_list, as_text, coerce, number, objects, truthy

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


async def start(call: Call) -> JsonObject:
    return {"userChatInput": call.scope.query, "userFiles": call.scope.files}


async def history(call: Call) -> JsonObject:
    messages = number(call.get("maxContext", DEFAULT_EXCHANGES))
    return {"history": select(call.scope.history, messages / 2)}


async def answer(call: Call) -> JsonObject:
    text = as_text(call.get("text", ""), indent=2)
    if text and call.get("isResponseAnswerText", True):
        call.say_input("text", text if call.scope.graph.is_v1 else f"\n{text}")
    call.give_to_model(text)
    call.details["textOutput"] = text
    return {"answerText": text}


async def edit_text(call: Call) -> JsonObject:
    text = call.details["textOutput"] = call.fill("system_textareaInput", added_texts(call))
    return {"system_text": text}


def added_texts(call: Call) -> dict[str, str]:
    added = (key for key, given in call.node.inputs.items() if given.added)
    return {key: as_text(call.value(key), indent=2) for key in added}


async def feedback(call: Call) -> None:
    call.run.feedback.append(call.text("system_textareaInput"))


async def update_variables(call: Call) -> None:
    scope, values = call.scope, []
    for update in objects(call.get("updateList")):
        if not is_pair(target := update.get("variable")) or not target[1]:
            continue
        reference, raw = (target[0], target[1]), update.get("value")
        if is_pair(raw) and raw[0] and update.get("renderType") != "input":
            value = scope.resolve((raw[0], raw[1]))
        elif isinstance(raw, list) and raw and isinstance(raw[0], list):
            listed = Input("", raw, references=scope.graph.references_in(raw))
            value = scope.evaluate(call.node, listed)
        else:
            value = _from_literal(call, update, scope.resolve(reference))
        scope.assign(reference, value)
        values.append(value)
        if target[0] == VARIABLES:
            call.run.emit("updateVariables", {target[1]: value})
    call.details["updateVarResult"] = values


def _from_literal(call: Call, update: JsonObject, old: Any) -> Any:
    value = raw[1] if len(raw := as_list(update.get("value"))) == 2 else UNSET
    if isinstance(value, str) and call.node.inputs["updateList"].references is None:
        value = fill(value, call.scope.lookup)
    value_type = str(update.get("valueType"))
    if value_type.startswith("array") and update.get("arrayMode") == "append":
        return [*as_list(old), coerce(value, value_type.removeprefix("array").lower())]
    if value_type.startswith("array") and update.get("arrayMode") == "clear":
        return []
    if value_type == "boolean" and (mode := update.get("booleanMode")):
        return not truthy(old) if mode == "negate" else mode == "true"
    if value_type == "number" and (apply := _ARITHMETIC.get(str(update.get("numberOperator")))):
        try:
            return number(apply(float(number(old or 0)), number(value)))
        except ZeroDivisionError:
            return old
    return coerce(value, value_type)


async def hand_off(call: Call) -> None:
    """Say the text, and leave the conversation to a person once the run has ended."""
    call.say_input("text", call.text("text"))
    call.run.hands_off = True
