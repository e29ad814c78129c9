"""`code`: a script in JavaScript or Python."""

from typing import Any

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost_workflow.call import Call
from bothost_workflow.placeholders import fill_source
from bothost_workflow.values import plain, to_json


async def run_code(call: Call) -> JsonObject:
    if (source := call.template("code")) is None:
        raise BotError("A script must be written in the node. It cannot come from another value.")
    is_python = call.text("codeType") == "py"
    surroundings = call.run.surroundings
    values: list[Any] = []

    def by_name(value: Any) -> str:
        # Not written into the script, so it is inert even where a literal was misjudged.
        values.append(plain(value))
        return f"__values[{len(values) - 1}]"

    source = fill_source(source, "py" if is_python else "js", call.scope.lookup, by_name)
    if values:
        source = (
            f"__values = {values!r}\n{source}"
            if is_python
            else f"const __values = {to_json(values)};{source}"
        )
    engine = surroundings.python if is_python else surroundings.javascript
    result, log = await engine.run(source, call.inputs(added_only=True))
    call.details |= {"customOutputs": result, "codeLog": log}
    call.give_to_model(result)
    return {**result, "system_rawResponse": result}
