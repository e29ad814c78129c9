"""Keep what users gave for `secret` slots away from models and logs.

A turn collects the values. While it runs they are in force: `masked` hides them, and so does each
call of a chat model and each log record in its task, or in a task or thread that it starts.
"""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from itertools import accumulate
from traceback import format_exception
from typing import Any
from weakref import WeakSet

from bothost.dialogue import ActionFailed, State
from bothost.errors import Refusal
from bothost.events import Event
from bothost.jsonio import dumps, loads, loads_untrusted
from bothost.language import Language
from bothost.masking import HIDDEN, Mask, scalars
from bothost.parts import Context
from bothost.stack import REQUESTED_SLOT, waiting

SECRET_FIELDS = "secret_fields"
"""In a frame's data: the keys whose values are secret, if the answer is a JSON object."""
ASKS_SECRET = "asks_secret"
"""In a frame's data: whether any other answer is secret."""
MAX_CHARACTERS = 32_000
"""Of the values that slots no longer hold, this much of the newest and the shortest is kept."""
_NOT_TYPED = ("/", "EXTERNAL: ")
_EQUALS = r"""["']? ?[:=] ?["']?"""
_SHORT_VALUE = r"""(?:\w\w?|\d\d?\.0|[Tt]rue|[Ff]alse)(?=["',}]|$)"""

_IN_FORCE: ContextVar[tuple["Secrets", ...]] = ContextVar("secrets", default=())
"""More than one if a turn runs another bot's turn."""
_public_texts: set[str] = set()
_published: WeakSet[Language] = WeakSet()
"""The bots whose texts are among them. Each has a `Language` of its own."""


class Secrets:
    """What one conversation has given for secret slots, refused and replaced values included."""

    def __init__(self, context: Context) -> None:
        # Not the context itself: a timer or task from the turn would keep a retired model alive.
        self._blueprint, self._language = context.blueprint, context.language
        self._is_running = False
        self.slots = context.secret_slots
        self._values: dict[str, None] = {}
        self._mask = Mask()
        self._masked_count = 0

    def is_asked(self, state: State) -> bool:
        """Whether the next message answers a question for a secret slot."""
        return bool(self.slots and state.stack) and any(
            name == state.slots.get(REQUESTED_SLOT) for name in self.slots
        )

    def see(self, event: Event, before: State) -> None:
        if event["event"] == "slot" and event["name"] in self.slots:
            self.add(event.get("value"), event.get("given"))
        elif event["event"] == "user" and self.slots:
            text = event.get("text") or ""
            self.see_message(text, before)
            mappings = (
                m for name in self.slots for m in self._blueprint.domain.slots[name].mappings
            )
            mapped = {mapping.get("entity") for mapping in mappings}
            for entity in (event.get("parse_data") or {}).get("entities") or ():
                if entity.get("entity") in mapped:
                    written = text[entity.get("start") or 0 : entity.get("end") or 0]
                    self.add(entity.get("value"), not text.startswith(_NOT_TYPED) and written)

    def see_message(self, text: str, before: State) -> None:
        """An answer is secret as a whole: it may hold the value even if no slot takes it."""
        if not self.slots or text.startswith(_NOT_TYPED):
            return
        frame = waiting(before)
        data = frame.data if frame else {}
        if fields := data.get(SECRET_FIELDS):
            with suppress(Refusal):
                if isinstance(form := loads_untrusted(text), dict) and form.keys() & fields:
                    self.add(*map(form.get, fields))
                    return
        if data.get(ASKS_SECRET) or self.is_asked(before):
            self.add(text)

    def add(self, *values: object) -> None:
        for value in scalars(values):
            if not self._language.means(value, "yes", "no", "cancel", "skip"):
                self._values[value] = None

    def recall(self, remembered: Iterable[str], state: State) -> None:
        if self.slots:
            self._values = dict.fromkeys(remembered)
            self.add(*map(state.slots.get, self.slots))

    def remembered(self) -> list[str]:
        """The shortest too, so that long answers do not push a card's number out."""
        if not (newest := [*reversed(self._values)]):
            return []
        kept = {*_within_limit(newest), *_within_limit(sorted(newest, key=len))}
        return [value for value in self._values if value in kept]

    @property
    def mask(self) -> Mask:
        if self._masked_count != len(values := [*self._values]):
            if self._language not in _published:
                _published.add(self._language)
                _public_texts.update(scalars([loads(dumps(self._blueprint))]))
            self._mask, self._masked_count = Mask(values, public=_public_texts), len(values)
        return self._mask

    def hide(self, data: Any) -> Any:
        """Like `mask`. After its slot's name, a value is hidden however short it is."""
        if isinstance(data, str) and self.slots:
            names = "|".join(map(re.escape, self.slots))
            data = re.sub(rf"(?m)(\b(?:{names}){_EQUALS}){_SHORT_VALUE}", rf"\1{HIDDEN}", data)
        return self.mask(data)

    @contextmanager
    def in_force(self) -> Iterator[None]:
        if not self.slots or self in _IN_FORCE.get():
            yield
            return
        _mask_log_records()
        outer = [secrets for secrets in _IN_FORCE.get() if secrets._is_running]
        token, self._is_running = _IN_FORCE.set((*outer, self)), True
        try:
            yield
        except (Refusal, ActionFailed, TimeoutError):
            raise
        except Exception as error:
            # Whoever logs it will do so after the turn.
            if masked(messages := format_exception(error, limit=0)) != messages:
                raise RuntimeError(masked(_traceback(error))) from None
            raise
        finally:
            _IN_FORCE.reset(token)
            self._is_running = False


def masked(data: Any) -> Any:
    """A text or JSON data, without the secrets of the turn that is running."""
    for secrets in _IN_FORCE.get():
        data = secrets.hide(data)
    return data


def has_secrets() -> bool:
    return bool(_IN_FORCE.get())


def publish(text: str) -> None:
    """Declare a text to be the bot's own, so that no user's "secret" can blot out its words."""
    _public_texts.add(text)


@cache
def _mask_log_records() -> None:
    """At the source, so that it holds for every logger and handler, an action's own included."""
    make_record = logging.getLogRecordFactory()

    def make_masked_record(*arguments: Any, **options: Any) -> logging.LogRecord:
        record = make_record(*arguments, **options)
        if has_secrets():
            try:
                message = record.getMessage()
            except Exception:  # a wrong format, for which logging would print the arguments
                message = f"{record.msg} {record.args}"
            record.msg, record.args = masked(message), ()
            if record.exc_info and (error := record.exc_info[1]):
                record.exc_text, record.exc_info = masked(_traceback(error)), None
        return record

    logging.setLogRecordFactory(make_masked_record)


def _within_limit(values: list[str]) -> list[str]:
    return values[: sum(size <= MAX_CHARACTERS for size in accumulate(map(len, values)))]


def _traceback(error: BaseException) -> str:
    return "".join(format_exception(error)).rstrip()
