"""The nodes that wait for the user. They are resumed with an answer that has been checked."""

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost_workflow.call import Call, Pause
from bothost_workflow.formats.common import keyed
from bothost_workflow.questions import form_question


async def select(call: Call) -> JsonObject:
    if call.resumed is None:
        if not (options := keyed(call.get("userSelectOptions"))):
            raise BotError("There are no options to choose from.")
        params = {"description": call.text("description"), "userSelectOptions": options}
        raise Pause({"type": "userSelect", "params": params})
    call.branch, chosen = call.run.answer["key"], call.run.answer.get("value")
    call.details["userSelectResult"] = chosen
    call.give_to_model(chosen)
    return {"selectResult": chosen}


async def form(call: Call) -> JsonObject:
    if call.resumed is None:
        raise Pause(form_question(call.text("description"), keyed(call.get("userInputForms"))))
    answers = call.details["formInputResult"] = call.run.answer
    call.give_to_model(answers)
    return {**answers, "formInputResult": answers}
