"""Build parts from their specs."""

import asyncio
from functools import partial
from typing import Any

from bothost._loading.part_classes import factory_of
from bothost.bot import BotContext
from bothost.documents import expand_variables, locate
from bothost.errors import BotError
from bothost.hints import did_you_mean
from bothost.interceptor import Interceptor
from bothost.parts import Context, LenientSpec, Spec
from bothost.secret_slots import has_secrets, masked
from bothost.services.chat import FAILURE, ChatAnswer, ChatFailed, ChatModel, ChatRequest, OnDelta
from bothost.services.retrieval import Knowledge, Passage


class PartBuilder(BotContext):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.interceptor = Interceptor()
        self._services: dict[str, dict[str, Any]] = {}

    def services(self, kind: str) -> dict[str, Any]:
        if kind not in self._services:
            built = self._services[kind] = {}
            for name, spec in self.connections.services.get(kind, {}).items():
                if service := self.connect(kind, spec, name):
                    built[name] = self._intercepted(service)
        return self._services[kind]

    def _intercepted(self, service: Any) -> Any:
        """The same object, since other parts ask for its class."""

        async def chat(request: ChatRequest, on_delta: OnDelta | None = None) -> ChatAnswer:
            if has_secrets():  # a prompt may hold whole files, and other turns should not wait
                request = await asyncio.to_thread(request.without_secrets)
            try:
                return await self.interceptor.chat(service, real, request, on_delta)
            except ChatFailed:
                if request.turn:  # the caller may carry on, and leave no other trace of it
                    request.turn.remarks.append({"event": FAILURE, "model": service.name})
                raise

        async def search(query: str, *more: Any, **options: Any) -> list[Passage]:
            query = query if service.masks_secrets else masked(query)
            call = partial(real, query, *more, **options)
            return await self.interceptor.search(service, call, query)

        for kind, method in [(ChatModel, chat), (Knowledge, search)]:
            if isinstance(service, kind):
                real = getattr(service, method.__name__)
                setattr(service, method.__name__, method)
        return service

    def connect(self, kind: str, spec: Spec, name: str | None = None) -> Any:
        return self._build(kind, spec, name, is_connection=True)

    def build(self, kind: str, spec: Spec, name: str | None = None) -> Any:
        return self._build(kind, spec, name, is_connection=False)

    def _build(self, kind: str, spec: Spec, name: str | None, is_connection: bool) -> Any:
        with self.problems.collecting(spec.where):
            part_class = self.registry.load(kind, spec.type)
            if not isinstance(part_class, type):
                raise BotError(f"What is offered as '{spec.type}' should be a class.")
            factory = factory_of(kind, part_class)
            schema = factory.schema
            given = spec.settings or {}
            if is_connection:
                given = expand_variables(given, spec.where)
            elif isinstance(given, dict):
                for key in (key for key in given if key not in getattr(part_class, "expands", ())):
                    self.problems.warn_of_variables(given[key], locate(given, key) or spec.where)
            settings = self.problems.parse(schema, given, spec.where, isinstance(spec, LenientSpec))
            if settings is None:
                return None
            for key in settings.model_extra or ():
                hint = did_you_mean(key, schema.model_fields, " ")
                message = f"{spec.type}: the option '{key}' has no effect. {hint}"
                self.problems.note(locate(spec.settings, key) or spec.where, message)
            return factory.make(name or spec.type, settings, self, spec.where)
        return None


def default_spec(context: Context, kind: str) -> Spec:
    if defaults := context.registry.defaults(kind):
        return Spec(defaults[0])
    advice = context.registry.advice(kind, None, "Install one that does.")
    raise BotError(f"No plugin offers a default among its {kind}. {advice}")
