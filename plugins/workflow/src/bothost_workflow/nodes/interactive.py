"""The nodes that wait for the user. They are resumed with an answer that has been checked."""

from typing import Any

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost_workflow.call import Call, Pause
from bothost_workflow.formats.common import keyed
from bothost_workflow.placeholders import PLACEHOLDER, UNKNOWN, fill
from bothost_workflow.questions import form_question
from bothost_workflow.values import as_list, as_text, is_empty, objects

MAX_OPTIONS = 100
_LABEL_KEYS = ("label", "name", "title")


async def select(call: Call) -> JsonObject:
    if call.resumed is None:
        if not (
            options := keyed(_options(call, "userSelectOptions", call.get("userSelectOptions")))
        ):
            raise BotError("There are no options to choose from.")
        params = {"description": call.text("description"), "userSelectOptions": options}
        raise Pause({"type": "userSelect", "params": params})
    option = call.run.answer
    call.branch, chosen = option["key"], option.get("item", option.get("value"))
    call.details["userSelectResult"] = chosen
    call.give_to_model(chosen)
    return {"selectResult": chosen}


async def form(call: Call) -> JsonObject:
    if call.resumed is None:
        fields = [_with_options(call, entry) for entry in keyed(call.get("userInputForms"))]
        raise Pause(form_question(call.text("description"), fields))
    answers = call.details["formInputResult"] = call.run.answer
    call.give_to_model(answers)
    return {**answers, "formInputResult": answers}


def _with_options(call: Call, entry: JsonObject) -> JsonObject:
    if not any("template" in option for option in objects(entry.get("list"))):
        return entry
    if not (options := _options(call, "userInputForms", entry["list"])):
        raise BotError("There are no options to choose from.")
    return {**entry, "list": options}


def _options(call: Call, key: str, written: Any) -> list[JsonObject]:
    """The options with their placeholders filled. Only what the author wrote is a template."""
    given = call.node.inputs.get(key)
    is_authors = given and not given.references and call.node.id not in call.scope.arguments
    options: list[JsonObject] = []
    for option in objects(written):
        if not (is_authors and (template := option.get("template"))):
            options.append(option)
            continue
        whole = PLACEHOLDER.fullmatch(template)
        value = call.scope.lookup(whole[1]) if whole else fill(template, call.scope.lookup)
        items = [] if value is UNKNOWN else [i for i in as_list(value) if not is_empty(i)]
        if len(items) > MAX_OPTIONS:
            raise BotError(f"There are {len(items)} options. At most {MAX_OPTIONS} can be shown.")
        for item in items:
            label = _label(item, option["shown_by"])
            if any(other.get("value") == label for other in options):
                label = f"{label} ({len(options) + 1})"
            options.append({"key": option.get("key"), "value": label, "item": item})
    return options


def _label(item: Any, key: str | None) -> str:
    if not isinstance(item, dict):
        return as_text(item)
    if found := next((k for k in ([key] if key else _LABEL_KEYS) if k in item), None):
        return as_text(item[found])
    raise BotError(f"An option has no '{key or 'name'}'. Set 'option_label' to one of its keys.")
