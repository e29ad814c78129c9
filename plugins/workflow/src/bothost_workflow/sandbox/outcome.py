"""What either engine hands back."""

from typing import NamedTuple

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost_workflow.values import check_size, parse


class Outcome(NamedTuple):
    result: JsonObject
    log: str


def read_outcome(text: str) -> Outcome:
    """Read `{result, logs}` or `{error}`."""
    check_size(len(text))
    outcome = parse(text, {"error": "What main returned cannot be written as JSON."})
    if "error" in outcome:
        raise BotError(str(outcome["error"])[:1_000])
    if not isinstance(outcome.get("result"), dict):
        raise BotError("main should return an object, with a member for each output.")
    return Outcome(outcome["result"], "\n".join(outcome.get("logs", ())))


def too_slow(seconds: float) -> BotError:
    return BotError(f"The script took longer than {seconds:g} s.")
