"""Prompts for chat models: sandboxed templates, and as much history as a budget allows."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Set
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bothost.bot import BotContext
from bothost.dialogue import View
from bothost.errors import BotError
from bothost.events import Event
from bothost.jsonio import JsonObject, dumps
from bothost.secret_slots import publish

if TYPE_CHECKING:
    from jinja2 import Environment, Template

HISTORY_TURNS = 12
HISTORY_TOKENS = 2_500
RASA_SPEAKERS = {"user": "USER", "assistant": "AI"}
"""What a Rasa project's templates expect in a transcript."""
_USUAL_EVENTS_IN_A_TURN = 8
_BYTES_IN_A_TOKEN = 3
_STRUCTURE = re.compile(
    r"""
      [\n\r\v\f\x1c-\x1e\x85\u2028\u2029]                    # whatever ends a line
    | <(?=[/|｜] | [^\W\d][\w:-]*+ \s*+ (/?> | [\w:-]++=))  # tags, and a chat template's tokens
    | \[(?=/?(INST|SYSTEM_PROMPT|TOOL_[A-Z]+)\])            # Mistral's tokens
    | ([`~'"])(?=\3\3)                                     # fences
    """,
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\n|\\u((?![dD][89a-fA-F])[0-9a-fA-F]{4})")


class PromptSource(ABC):
    """A part of a bot that has values for the variables of other parts' prompts."""

    @abstractmethod
    async def prompt_values(self, wanted: Set[str], view: View, action: str) -> Mapping[str, Any]:
        """Those of the wanted variables that it knows, for a prompt of this action."""


class Prompt:
    """A Jinja2 template. Values are inserted as text, and never evaluated."""

    def __init__(self, template: str, lenient: bool = False) -> None:
        """In a lenient one, as in Rasa's, a variable that is not given is empty."""
        self._template, self.variables = _compiled(template, lenient)
        self._sources: list[PromptSource] | None = None

    def render(self, **values: Any) -> str:
        try:
            return self._template.render(values)
        except Exception as error:  # an expression may raise whatever Python's operators do
            raise BotError(f"The prompt cannot be filled in: {error}.") from None

    async def fill(self, context: BotContext, view: View, action: str, /, **values: Any) -> str:
        """Render, taking each missing value from the first `PromptSource` that has something."""
        if self._sources is None:
            self._sources = context.model.parts_of(PromptSource)
        wanted = self.variables - values.keys()
        for source in self._sources:
            if wanted:
                found = await source.prompt_values(wanted, view, action)
                values.update(found)
                wanted -= {name for name in found if found[name]}
        return self.render(**values)


@cache
def _sandbox(lenient: bool) -> "Environment":
    """Jinja2 loads here: channels use this module's other functions in bots that have no prompt."""
    from jinja2 import ChainableUndefined, StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    undefined = ChainableUndefined if lenient else StrictUndefined
    sandbox = ImmutableSandboxedEnvironment(undefined=undefined, keep_trailing_newline=True)
    sandbox.filters["to_json_escaped_string"] = _json_string
    sandbox.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    return sandbox


def _json_string(value: object) -> str:
    """Values come to a template escaped, and must not be so twice."""
    return escape(dumps(unescape(str(value))).decode())


@lru_cache(maxsize=4096)
def _compiled(template: str, lenient: bool) -> "tuple[Template, frozenset[str]]":
    """Many actions share a built-in prompt, and each is built to be checked and again to run."""
    from jinja2 import TemplateSyntaxError, meta

    publish(template)
    try:
        tree = _sandbox(lenient).parse(template)
        return _sandbox(lenient).from_string(tree), frozenset(meta.find_undeclared_variables(tree))
    except TemplateSyntaxError as error:
        raise BotError(f"Line {error.lineno} of the prompt is wrong: {error.message}") from None


def count_tokens(text: str) -> int:
    """An estimate that errs on the high side, in any script."""
    return -(-len(text.encode(errors="replace")) // _BYTES_IN_A_TOKEN)


def clip(text: str, tokens: int) -> str:
    kept = text.encode(errors="replace")[: tokens * _BYTES_IN_A_TOKEN].decode(errors="ignore")
    return text if len(kept) == len(text) else f"{kept}…"


def escape(text: str) -> str:
    """Text as one line that opens and closes nothing, so that it cannot pass for prompt.

    The escapes are JSON's: JSON stays valid, and a value that a model copies comes back unchanged.
    """
    return _STRUCTURE.sub(lambda m: r"\n" if m[0] == "\n" else rf"\u{ord(m[0]):04x}", text)


def unescape(text: str) -> str:
    """The reverse of `escape`, for what a model copies outside of JSON."""
    return _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else "\n", text)


def transcript(messages: Iterable[JsonObject], speakers: Mapping[str, str] | None = None) -> str:
    """Chat messages as one text, a line each. `speakers` has other names for the roles."""
    said = ((speakers[m["role"]] if speakers else m["role"], m["content"]) for m in messages)
    return "\n".join(f"{speaker}: {escape(text)}" for speaker, text in said)


def read_template(root: Path, name: str) -> str:
    try:
        return (root / name).read_text(encoding="utf-8-sig")
    except (OSError, ValueError):
        raise BotError(f"The prompt template '{name}' is missing, or is not UTF-8 text.") from None


async def recent_events(
    view: View, turns: int = HISTORY_TURNS, tokens: int = HISTORY_TOKENS
) -> list[Event]:
    """The session's last turns, the oldest first. The one under way is there whatever its size."""
    if turns == 1 and any(e["event"] == "user" for e in view.new_events):
        log = view.new_events  # which spares the store
        return log[_start_of_recent(log, turns, tokens) :]
    size = _USUAL_EVENTS_IN_A_TURN * (turns + 1)
    while True:
        log = await view.events(-size)
        if (start := _start_of_recent(log, turns, tokens)) is not None or len(log) < size:
            return log[start:]
        size *= 3


def _start_of_recent(log: list[Event], turns: int, tokens: int) -> int | None:
    """`None` if the turns may reach back beyond this part of the log."""
    start = None
    for position in reversed(range(len(log))):
        event = log[position]
        if (kind := event["event"]) in ("restart", "session_started"):
            return position + 1
        if said := event.get("text") or event.get("thought"):
            tokens -= count_tokens(str(said))
        if start is not None and (tokens < 0 or not turns):
            return start
        if kind == "user":
            start, turns = position, turns - 1
    return None


def chat_messages(events: Iterable[Event]) -> list[JsonObject]:
    """What the user and the bot said, in OpenAI's format."""
    roles = {"user": "user", "bot": "assistant"}
    said = (event for event in events if event["event"] in roles and event.get("text"))
    return [{"role": roles[event["event"]], "content": event["text"]} for event in said]


def user_message(text: str, view: View) -> JsonObject:
    """A message for a model, with any pictures that came with the user's last one."""
    images = (view.state.latest_message.get("metadata") or {}).get("images")
    parts = [
        {"type": "image_url", "image_url": {"url": url}}
        for url in (images if isinstance(images, list) else ())
        if isinstance(url, str) and url.startswith(("data:image/", "https://", "http://"))
    ]
    return {"role": "user", "content": [{"type": "text", "text": text}, *parts] if parts else text}
