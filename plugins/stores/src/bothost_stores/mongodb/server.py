"""From the settings to a MongoDB database."""

from typing import Any
from urllib.parse import unquote

from pydantic import Field

from bothost import BotError
from bothost_stores.outage import TIMEOUT_SECONDS
from bothost_stores.settings import ServerSettings, StoreSettings

CONNECTIONS = 32


class MongoSettings(ServerSettings, StoreSettings):
    db: str | None = None
    auth_source: str | None = None
    collection: str = Field(default="conversations", min_length=1)
    """Rasa's. The store's own collections are named after it."""


class MongoServer:
    """`str()` of it says where it is, with no secrets."""

    def __init__(self, settings: MongoSettings) -> None:
        given = settings.url or settings.host or "localhost"
        url = given if "://" in given else f"mongodb://{given}"
        address, _, query = url.partition("://")[2].partition("?")
        authority, _, path = address.partition("/")
        # Part of a password would be shown as the host.
        if "@" in path or authority.count("@") > 1 or ("@" in query and "/" not in address):
            raise BotError(
                "MongoDB's 'url' should be a host name or mongodb://user:password@host:port/db, "
                "with any symbol in the password percent-encoded."
            )
        self._hosts = authority.rpartition("@")[2]
        self.db = settings.db or unquote(path) or "rasa"
        options = {
            "port": settings.port,
            "username": settings.username,
            "password": settings.password,
            "authSource": settings.auth_source,
        }
        defaults = {
            "authSource": "admin",
            "maxPoolSize": CONNECTIONS,
            "timeoutMS": TIMEOUT_SECONDS * 1000,
        }
        self.options: dict[str, Any] = {
            "host": url,
            **{key: value for key, value in defaults.items() if key.lower() not in query.lower()},
            **{key: value for key, value in options.items() if value},
        }
        """For either of the driver's clients."""

    def __str__(self) -> str:
        return f"MongoDB, {self._hosts}/{self.db}"


def cause_of(error: Exception) -> str:
    """Without the driver's dump of its state, which differs each time."""
    text = str(error)
    for dump in (" (configured timeouts", ", Timeout: ", ", full error: "):
        text = text.partition(dump)[0]
    return text
