"""What all parts have in common: how they are named, configured, built and stopped."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from msgspec import Struct, field
from pydantic import BaseModel, ConfigDict

from bothost.client import HttpClient
from bothost.documents import Where
from bothost.domain import Domain
from bothost.language import Language
from bothost.limits import Limits
from bothost.problems import Problems
from bothost.tokens import SignIn

if TYPE_CHECKING:
    from aiohttp import ClientSession

STATE_FOLDER = ".bothost"


class Settings(BaseModel):
    """A part's settings. An unknown key is a mistake."""

    model_config = ConfigDict(extra="forbid", defer_build=True)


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


class LenientSpec(Spec):
    """A connection from another product's file, where an unknown setting is only a warning."""


class Blueprint(Struct):
    """How a bot behaves. It goes into the model archive, so it holds no secrets."""

    name: str = "bot"
    language: str = "en"
    has_non_english_examples: bool = False
    """Many bots in other languages keep the `language: en` that they began with."""
    messages: dict[str, str] = {}
    words: dict[str, list[str]] = {}
    """These two take the place of those in the language's table."""
    welcome: str = ""
    """What a channel that has an opening screen shows before the first message."""
    suggestions: list[str] = []
    """First messages for such a channel to offer."""
    max_files: int = 0
    """How many documents such a channel should let a message carry."""
    domain: Domain = field(default_factory=Domain)
    tracker: Spec | None = None
    pipeline: list[Spec] = []
    policies: list[Spec] = []
    actions: dict[str, Spec] = {}


class Connections(Struct):
    """What a bot is connected to. These settings may hold `${VAR}`, and are not archived."""

    limits: Limits = field(default_factory=Limits.model_construct)
    sign_in: SignIn | None = None
    handoff: Settings | None = None
    """Read it with `bothost.handoff.settings_of`."""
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


class Registry(Protocol):
    """What a bot's plugins offer. A kind is a hook's name without `register_`."""

    def names(self, kind: str) -> list[str]: ...

    def defaults(self, kind: str) -> list[str]: ...

    def load(self, kind: str, name: str) -> Any:
        """Import what is offered under `name`, or raise `BotError` with why that cannot be done."""

    def advice(self, kind: str, name: str | None, otherwise: str) -> str:
        """Which plugin to install or enable for a missing part, or for any of its kind."""

    def failures(self) -> list[str]:
        """A sentence for each broken plugin."""


@dataclass(eq=False)
class Context(ABC):
    """What parts may know of the bot that they belong to. `bothost.bot.BotContext` has more."""

    root: Path
    state_folder: Path
    registry: Registry
    problems: Problems
    blueprint: Blueprint
    connections: Connections

    def __post_init__(self) -> None:
        blueprint = self.blueprint
        self.domain = blueprint.domain
        self.language = Language(blueprint.language, blueprint.messages, blueprint.words)
        self.client = HttpClient()
        self.secret_slots = {name for name, slot in self.domain.slots.items() if slot.secret}
        self.claim_slots = {name: slot for name, slot in self.domain.slots.items() if slot.claim}

    @property
    def http(self) -> "ClientSession":
        """The bot's one HTTP client. Give each call a timeout."""
        return self.client.session

    @abstractmethod
    def services(self, kind: str) -> dict[str, Any]:
        """The bot's models, knowledge bases or other services, by name, in the order configured."""

    @abstractmethod
    def build(self, kind: str, spec: Spec, name: str | None = None) -> Any:
        """Build a part. If that fails, record the mistake and return `None`."""

    @abstractmethod
    def connect(self, kind: str, spec: Spec, name: str | None = None) -> Any:
        """Like `build`, with `${VAR}` expanded."""


class Part:
    """Anything that a plugin offers and a bot configures.

    Annotate `settings` with your own `Settings` class to take settings. Keep `prepare` cheap, and
    raise `BotError` from it for a mistake: `bothost validate` builds every part and starts none.
    A method that is `async` here may be overridden with a plain `def`, which runs in a thread.
    """

    settings: Settings
    expands: ClassVar[frozenset[str]] = frozenset()
    """Archived settings that the part itself passes to `bothost.documents.expand_variables`."""

    def __init__(self, name: str, settings: Any, context: Context, where: Where | None) -> None:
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
