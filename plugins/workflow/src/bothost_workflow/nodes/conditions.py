"""`ifElseNode`."""

from typing import Any

from bothost.jsonio import JsonObject
from bothost_workflow.call import Call
from bothost_workflow.comparisons import TESTS
from bothost_workflow.graph import is_pair
from bothost_workflow.values import UNSET, objects, string

_MATCH = "function main({pattern, text}) { return {found: new RegExp(pattern).test(text)} }"


async def if_else(call: Call) -> JsonObject:
    label = call.branch = "ELSE"
    for position, group in enumerate(objects(call.get("ifElseList"))):
        results = [await _is_true(call, row) for row in objects(group.get("list"))]
        if (all if group.get("condition") == "AND" else any)(results):
            label = f"ELSE IF {position}" if position else "IF"
            call.branch = group.get("branchId") or label
            break
    call.details["ifElseResult"] = label
    return {"ifElseResult": label}


async def matches(call: Call, pattern: str, text: str) -> bool:
    """The engine has JavaScript's own dialect, and a time limit for a pattern that explodes."""
    inputs = {"pattern": pattern.removeprefix("/").removesuffix("/"), "text": text}
    return bool((await call.run.surroundings.javascript.run(_MATCH, inputs)).result["found"])


async def _is_true(call: Call, row: JsonObject) -> bool:
    left, right = _resolve(call, row.get("variable")), row.get("value", UNSET)
    if row.get("valueType") == "reference":
        right = _resolve(call, right)
    if row.get("condition") == "reg":
        return (
            isinstance(left, str)
            and bool(right)
            and await matches(call, string(right), left.strip())
        )
    test = TESTS.get(str(row.get("condition")))
    return bool(test and test(left, right))


def _resolve(call: Call, reference: Any) -> Any:
    return call.scope.resolve((reference[0], reference[1])) if is_pair(reference) else UNSET
