"""Build parts from their specs."""

from typing import Any

from bothost._loading.part_classes import maker_of
from bothost.bot import BotContext
from bothost.documents import expand_variables, locate
from bothost.errors import BotError
from bothost.hints import did_you_mean
from bothost.parts import Context, Spec


class PartBuilder(BotContext):
    def __post_init__(self) -> None:
        super().__post_init__()
        self._services: dict[str, dict[str, Any]] = {}

    def services(self, kind: str) -> dict[str, Any]:
        if kind not in self._services:
            built = self._services[kind] = {}
            for name, spec in self.connections.services.get(kind, {}).items():
                if service := self.connect(kind, spec, name):
                    built[name] = service
        return self._services[kind]

    def connect(self, kind: str, spec: Spec, name: str | None = None) -> Any:
        with self.problems.collecting(spec.where):
            settings = expand_variables(spec.settings, spec.where)
            return self.build(kind, Spec(spec.type, settings, spec.where), name)
        return None

    def build(self, kind: str, spec: Spec, name: str | None = None) -> Any:
        with self.problems.collecting(spec.where):
            part_class = self.registry.load(kind, spec.type)
            if not isinstance(part_class, type):
                raise BotError(f"What is offered as '{spec.type}' should be a class.")
            maker = maker_of(kind, part_class)
            schema = maker.schema
            settings = self.problems.parse(schema, spec.settings or {}, spec.where)
            if settings is None:
                return None
            for key in settings.model_extra or ():
                hint = did_you_mean(key, schema.model_fields, " ")
                message = f"{spec.type}: the option '{key}' has no effect. {hint}"
                self.problems.note(locate(spec.settings, key) or spec.where, message)
            return maker.make(name or spec.type, settings, self, spec.where)
        return None


def default_spec(context: Context, kind: str) -> Spec:
    if defaults := context.registry.defaults(kind):
        return Spec(defaults[0])
    advice = f"No installed plugin offers a default among its {kind}. Install one that does."
    raise BotError(" ".join([advice, *context.registry.failures()]))
