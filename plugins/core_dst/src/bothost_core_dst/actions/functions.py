"""An action that is a plain Python function."""

import inspect
from collections.abc import Callable
from typing import Any

from pydantic import PositiveFloat

from bothost import Action, BotError, Settings, Turn, events
from bothost.events import Event
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject, dumps, loads, loads_as
from bothost.sign_in import claims_of
from bothost.threads import in_thread
from bothost.user_code import import_from, is_in_folder
from bothost_core_dst.actions.custom import DEFAULT_TIMEOUT, Answer, events_of
from bothost_core_dst.actions.time_limit import time_limit


class Call:
    """A function's one argument: the conversation as it stands, and ways to answer."""

    def __init__(self, turn: Turn) -> None:
        # Copies, because the function may change them.
        slots, message = loads(dumps([dict(turn.state.slots), turn.state.latest_message]))
        self.conversation_id = turn.conversation_id
        self.slots: dict[str, Any] = slots
        self.text: str | None = message.get("text")
        self.intent: str | None = message["intent"].get("name")
        self.entities: list[JsonObject] = message["entities"]
        self.metadata: JsonObject = message.get("metadata") or {}
        self.claims: JsonObject = loads(dumps(claims_of(turn.state)))
        self.idempotency_key = turn.idempotency_key
        self._steps: list[Answer] = []

    def say(self, text: str | None = None, **parts: Any) -> None:
        """Send text as it is, with `buttons`, `image`, `custom` or other parts."""
        self._steps.append(Answer(responses=[{"text": text, **parts}]))

    def respond(self, name: str, /, **variables: Any) -> None:
        """Send one of the bot's responses, filled from the variables and the slots."""
        self._steps.append(Answer(responses=[{**variables, "response": name}]))

    def set_slot(self, name: str, value: Any) -> None:
        if name not in self.slots:
            raise BotError(f"There is no slot '{name}'. {did_you_mean(name, self.slots)}")
        self.slots[name] = value
        self._steps.append(Answer(events=[events.slot(name, value)]))


class FunctionSettings(Settings):
    function: str
    """`module.function`, where the module is in the bot's folder."""
    timeout: PositiveFloat = DEFAULT_TIMEOUT


class FunctionAction(Action):
    settings: FunctionSettings

    def prepare(self) -> None:
        root = self.context.root
        module_name, _, name = self.settings.function.replace(":", ".").rpartition(".")
        if not module_name:
            raise BotError(f"Write the function as module.function, such as actions.{name}.")
        # A model archive names functions too, and must not be able to call just any.
        if not is_in_folder(root, module_name):
            raise BotError(f"There is no module '{module_name}' in the bot's folder. Add it.")
        module = import_from(self.context, module_name)
        if not (module.__file__ or "").startswith(str(root)):
            raise BotError(f"'{module_name}' is not a file of the bot's own. Rename yours.")
        functions = dict(inspect.getmembers(module, callable))
        if name not in functions:
            hint = did_you_mean(name, functions, "Add it.")
            raise BotError(f"'{module_name}' has no function '{name}'. {hint}")
        self._function: Callable[[Call], Any] = functions[name]
        try:
            inspect.signature(self._function).bind(None)
        except TypeError:
            raise BotError(f"'{name}' should take one argument: def {name}(call)") from None

    async def run(self, turn: Turn) -> list[Event]:
        call = Call(turn)
        async with time_limit(self.settings.timeout):
            if inspect.iscoroutinefunction(self._function):
                result = await self._function(call)
            else:
                result = await in_thread(lambda: self._function(call))
        if isinstance(result, str):
            call.say(result)
        elif isinstance(result, list):
            call._steps.append(Answer(events=result))
        elif result is not None:
            raise BotError("Its function should return text, a list of events, or nothing.")

        done: list[Event] = []
        # Through JSON, so that a slot holds now what it will hold when read from the store.
        for step in loads_as(list[Answer], dumps(call._steps)):
            done += events_of(await turn.fork(*done), step)
        return done
