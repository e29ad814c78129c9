"""JavaScript in QuickJS, which has no I/O at all. Each run gets a fresh engine, in a thread."""

import asyncio
import base64
import hmac
import json
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost_workflow.sandbox.outcome import Outcome, read_outcome, too_slow
from bothost_workflow.values import plain

MAX_SIGNATURES = 8
STACK_BYTES = 2**19

# Its own threads: scripts that spin must not hold up name lookups and file reading.
_THREADS = ThreadPoolExecutor(8, "bothost-javascript")


class JavaScript:
    def __init__(self, seconds: float, memory: int) -> None:
        self._seconds = seconds
        self._memory = memory

    async def run(self, code: str, inputs: JsonObject) -> Outcome:
        return await asyncio.get_running_loop().run_in_executor(_THREADS, self._run, code, inputs)

    def _run(self, code: str, inputs: JsonObject) -> Outcome:
        import quickjs  # type: ignore[import-untyped]

        deadline = time.monotonic() + self._seconds
        signatures: JsonObject = {}
        try:
            # An engine with a time limit cannot call Python. So a script that needs a signature
            # is run again once that is known, which is harmless as it can have no effects.
            while True:
                engine = quickjs.Context()
                engine.set_memory_limit(self._memory)
                engine.set_max_stack_size(STACK_BYTES)
                outcome = self._drive(engine, code, inputs, signatures, deadline)
                wanted = engine.eval("__host.unsigned")
                if wanted is None or len(signatures) == MAX_SIGNATURES:
                    return read_outcome(outcome)
                signatures[wanted] = _sign(*json.loads(wanted))
        except quickjs.JSException as error:
            cause = str(error).partition("\n")[0]
            if cause.endswith("interrupted"):
                raise too_slow(self._seconds) from None
            raise BotError("The script ran out of memory." if cause == "null" else cause) from None

    def _drive(
        self, engine: Any, code: str, inputs: JsonObject, signatures: JsonObject, deadline: float
    ) -> str:
        def allow(waiting: float = 0) -> None:
            if (left := deadline - time.monotonic() - waiting) <= 0:
                raise too_slow(self._seconds)
            if waiting:
                time.sleep(waiting)
            engine.set_time_limit(left)

        allow()
        engine.eval(f"{_prelude()}; __host.signatures = {json.dumps(signatures)}; null")
        engine.set("__input", json.dumps(plain(inputs)))
        engine.eval(f"__host.start((input) => {{{code}\n;return main(input)}}, __input); null")
        while (outcome := engine.eval("__host.outcome")) is None:
            allow()
            if engine.execute_pending_job():
                continue
            if (due := engine.eval("__host.timers[0]?.at")) is None:
                raise BotError("The script waits for a promise that nothing resolves.")
            allow(max(0, due / 1000 - time.time()))
            engine.eval("__host.timers.shift().callback(); null")
        return str(outcome)


@cache
def _prelude() -> str:
    return Path(__file__).with_name("prelude.js").read_text()


def _sign(algorithm: str, secret: str) -> JsonObject:
    timestamp = str(int(time.time() * 1000))
    try:
        digest = hmac.digest(secret.encode(), f"{timestamp}\n{secret}".encode(), algorithm)
    except ValueError:
        raise BotError(f"createHmac does not know the algorithm '{algorithm}'.") from None
    return {"timestamp": timestamp, "sign": quote(base64.b64encode(digest), safe="")}
