"""The three containers, and the markers inside them. Each pass is a flow with fresh edges."""

import asyncio
from typing import Any

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost.threads import cancel_all
from bothost_workflow.call import Call, Failure
from bothost_workflow.dispatch import inner_flow
from bothost_workflow.flow import Flow
from bothost_workflow.scope import Scope
from bothost_workflow.values import number, plain

MAX_AT_ONCE = 10
MAX_RETRIES = 5


async def begin(call: Call) -> JsonObject:
    return call.scope.arguments.get(call.node.id, {})


async def mark(call: Call) -> None:
    call.flow.signals[call.node.type] = plain(call.get("loopEndInput"))


async def loop(call: Call) -> JsonObject:
    state = call.resumed or {"items": _items(call, "loopInputArray"), "index": 0, "results": []}
    items, results, saved = state["items"], list(state["results"]), state.get("flow")
    for index in range(state["index"], len(items)):
        values = {"loopStartInput": items[index], "loopStartIndex": index + 1}
        flow, saved = await _iterate(call, call.scope, values, saved), None
        call.flow.errors += flow.errors
        flow.propagate_pause(items=items, index=index, results=results)
        results.append(flow.signals.get("loopEnd"))
    call.details["loopResult"] = results
    return {"loopArray": results}


async def repeat(call: Call) -> JsonObject:
    is_conditional = call.get("loopRunMode") == "conditional"
    if is_conditional and not any(node.type == "loopRunBreak" for node in call.node.body):
        raise BotError("A conditional loop needs a node that breaks it.")
    limit = call.run.max_items
    items = [None] * limit if is_conditional else _items(call, "loopRunInputArray")
    state = call.resumed or {"items": items, "index": 0}
    items, saved = state["items"], state.get("flow")
    for index in range(state["index"], len(items)):
        values = {"currentItem": items[index], "currentIndex": index, "currentIteration": index + 1}
        flow, saved = await _iterate(call, call.scope, values, saved), None
        if flow.errors:
            raise Failure(flow.errors[0], call.inputs(added_only=True))
        flow.propagate_pause(items=items, index=index)
        if "loopRunBreak" in flow.signals:
            break
    else:
        if is_conditional:
            raise BotError(f"The loop did not end within {limit} passes, its 'max_items'.")
    return call.inputs(added_only=True)


async def parallel(call: Call) -> JsonObject:
    at_once = int(min(MAX_AT_ONCE, max(1, number(call.get("parallelRunMaxConcurrency", 5)))))
    retries = int(min(MAX_RETRIES, max(0, number(call.get("parallelRunMaxRetryTimes", 3)))))
    limiter, original = asyncio.Semaphore(at_once), call.scope.copy()

    async def work(index: int, item: Any) -> JsonObject:
        async with limiter:
            for _ in range(retries + 1):
                scope = original.copy()
                flow = await _iterate(
                    call, scope, {"loopStartInput": item, "loopStartIndex": index}
                )
                if flow.pause:
                    return _result("A parallel run cannot wait for the user.")
                if "loopEnd" in flow.signals:
                    _merge(original.variables, scope.variables, call.scope.variables)
                    _merge(original.outputs, scope.outputs, call.scope.outputs)
                    return _result("", flow.signals["loopEnd"])
            return _result(next(iter(flow.errors), "The item did not reach the loop's end."))

    items = enumerate(_items(call, "loopInputArray"), 1)
    tasks = [asyncio.create_task(work(index, item)) for index, item in items]
    try:
        results = await asyncio.gather(*tasks)
    finally:
        await cancel_all(tasks)
    good = [result["data"] for result in results if result["success"]]
    status = "success" if len(good) == len(results) else "partial_success" if good else "failed"
    return {
        "parallelSuccessResults": good,
        "parallelFullResults": results,
        "parallelStatus": status,
    }


def _result(message: str, data: Any = None) -> JsonObject:
    return {"success": not message, "message": message, "data": data}


def _merge(before: JsonObject, after: JsonObject, into: JsonObject) -> None:
    into.update({key: value for key, value in after.items() if before.get(key) is not value})


def _items(call: Call, key: str) -> list[Any]:
    if not isinstance(items := call.get(key, []), list):
        raise BotError("What the loop goes over is not a list.")
    if len(items) > (limit := call.run.max_items):
        raise BotError(f"The list has {len(items)} items, and 'max_items' allows a loop {limit}.")
    return items


async def _iterate(
    call: Call, scope: Scope, values: JsonObject, saved: JsonObject | None = None
) -> Flow:
    starts = call.node.starts
    scope.arguments.update({node.id: values for node in starts})
    flow = inner_flow(call, scope, own_budget=True)
    await flow.execute(starts, saved)
    return flow
