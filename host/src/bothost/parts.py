"""What all parts have in common: how they are named, configured, built and stopped."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct, field
from pydantic import BaseModel, ConfigDict

from bothost._loading.part_classes import maker_of
from bothost._loading.plugins import Registry
from bothost.client import HttpClient
from bothost.documents import Where, expand_variables, locate
from bothost.domain import Domain
from bothost.errors import BotError
from bothost.hints import did_you_mean
from bothost.limits import Limits
from bothost.problems import Problems

if TYPE_CHECKING:
    from aiohttp import ClientSession

    from bothost._runtime.bot import Bot
    from bothost._runtime.model import Model

STATE_FOLDER = ".bothost"


class Settings(BaseModel):
    """A part's settings. An unknown key is a mistake."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class LenientSettings(Settings):
    """Settings among which an unknown key is reported as having no effect."""

    model_config = ConfigDict(extra="allow")


class Spec(Struct):
    """A request for a part: the name under which a plugin offers it, and its settings."""

    type: str
    settings: Any = field(default_factory=dict)
    where: Where | None = None
    description: str = ""
    """Of an action: what it is for."""


class Blueprint(Struct):
    """How a bot behaves. It goes into the model archive, so it holds no secrets."""

    name: str = "bot"
    language: str = "en"
    welcome: str = ""
    """What a channel that has an opening screen shows before the first message."""
    suggestions: list[str] = []
    """First messages for such a channel to offer."""
    domain: Domain = field(default_factory=Domain)
    tracker: Spec | None = None
    pipeline: list[Spec] = []
    policies: list[Spec] = []
    actions: dict[str, Spec] = {}


class Connections(Struct):
    """What a bot is connected to. These settings may hold `${VAR}`, and are not archived."""

    limits: Limits = field(default_factory=Limits.model_construct)
    workers: int = 1
    """How many processes `bothost serve` runs on this machine."""
    may_download: bool = True
    """Not when a model archive was named."""
    is_rehearsal: bool = False
    """The conversations are tests or replays, so no part may keep anything from them."""
    store: Spec | None = None
    channels: dict[str, Spec] = {}
    services: dict[str, dict[str, Spec]] = {}
    """By kind (`models`, `knowledge`, or a plugin's own), then by the name that the bot gave it."""


class Part:
    """Anything that a plugin offers and a bot configures.

    Annotate `settings` with your own `Settings` class to take settings. Keep `prepare` cheap, and
    raise `BotError` from it for a mistake: `bothost validate` builds every part and starts none.
    A method that is `async` here may be overridden with a plain `def`, which runs in a thread.
    """

    settings: Settings

    def __init__(self, name: str, settings: Any, context: "Context", where: Where | None) -> None:
        self.name = name
        self.settings = settings
        self.context = context
        self.where = where
        self.prepare()

    def prepare(self) -> None:
        """Work out from the settings and the context whatever can be known without I/O."""

    async def start(self) -> None:
        """Open connections. It runs before the first turn."""

    async def stop(self) -> None:
        """Close what `start` opened."""


class Context:
    """What parts may know of the bot that they belong to."""

    model: "Model"
    """The model that the part belongs to, once all of its parts are built."""
    bot: "Bot"
    """The running bot. It is there from `Part.start` on."""

    def __init__(
        self,
        root: Path,
        state_folder: Path,
        registry: Registry,
        problems: Problems,
        blueprint: Blueprint,
        connections: Connections,
    ) -> None:
        self.root = root
        self.registry = registry
        self.problems = problems
        self.blueprint = blueprint
        self.connections = connections
        self.domain = blueprint.domain
        self.state_folder = state_folder
        self.client = HttpClient()
        self._services: dict[str, dict[str, Any]] = {}

    @property
    def http(self) -> "ClientSession":
        """The bot's one HTTP client. Give each call a timeout."""
        return self.client.session

    async def close_http(self) -> None:
        """For work outside a running bot, which closes the client itself."""
        await self.client.close()

    def services(self, kind: str) -> dict[str, Any]:
        """The bot's models, knowledge bases or other services, by name, in the order configured."""
        if kind not in self._services:
            built = self._services[kind] = {}
            for name, spec in self.connections.services.get(kind, {}).items():
                if service := self.connect(kind, spec, name):
                    built[name] = service
        return self._services[kind]

    def connect(self, kind: str, spec: Spec, name: str | None = None) -> Any:
        """Like `build`, with `${VAR}` expanded."""
        with self.problems.collecting(spec.where):
            settings = expand_variables(spec.settings, spec.where)
            return self.build(kind, Spec(spec.type, settings, spec.where), name)
        return None

    def build(self, kind: str, spec: Spec, name: str | None = None) -> Any:
        """Build a part. If that fails, record the mistake and return `None`."""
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
