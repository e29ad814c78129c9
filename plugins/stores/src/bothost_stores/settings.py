"""The settings that the stores share, as Rasa and COTA spell them."""

from pydantic import NonNegativeInt, PositiveFloat

from bothost import Settings


class ServerSettings(Settings):
    url: str | None = None
    """A whole URL, or else the server's host name."""
    host: str | None = None
    port: int | None = None
    username: str | None = None
    password: str | None = None


class RedisSettings(ServerSettings):
    db: NonNegativeInt | None = None
    key_prefix: str | None = None
    use_ssl: bool = False
    ssl_certfile: str | None = None
    ssl_keyfile: str | None = None
    ssl_ca_certs: str | None = None
    socket_timeout: PositiveFloat | None = None


class StoreSettings(Settings):
    lock_store: RedisSettings | None = None
    expire_days: PositiveFloat | None = None

    @property
    def lifetime(self) -> float | None:
        """In seconds after a conversation's last turn."""
        return self.expire_days and self.expire_days * 24 * 60 * 60
