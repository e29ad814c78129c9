"""The process of a `python` executer: the job comes on stdin, and the result leaves on stdout."""

import ast
import inspect
import json
import os
import sys


def main() -> None:
    job = json.loads(sys.stdin.buffer.read())
    results = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what the code prints is not its result
    sys.path.insert(0, "")
    scope = {"data": job["data"], "config": job["config"], "result": {"text": "", "metadata": {}}}
    running = eval(compile(job["code"], "code", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), scope)
    if inspect.iscoroutine(running):
        import asyncio

        asyncio.run(running)
    with results:
        json.dump(scope["result"], results, default=str)


if __name__ == "__main__":
    main()
