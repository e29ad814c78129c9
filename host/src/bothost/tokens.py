"""JSON Web Tokens, and the `sign_in` section that says whose are trusted."""

from dataclasses import InitVar, dataclass, field
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from bothost.errors import BotError, Unauthorized
from bothost.jsonio import JsonObject

MIN_SECRET_BYTES = 32
"""Every visitor holds a token, against which a shorter secret could be guessed offline."""


@dataclass(frozen=True)
class Verifier:
    """Checks tokens against one key. A key that could check none raises `BotError`."""

    key: str = field(repr=False)
    """The shared secret, or else the public key."""
    method: str = "HS256"
    names: InitVar[tuple[str, str]] = ("'key'", "'method'")
    """What the owner knows those two settings as."""
    audience: str | None = None
    issuer: str | None = None

    def __post_init__(self, names: tuple[str, str]) -> None:
        import jwt  # it loads the cryptography library, which most bots never need

        key_name, method_name = names
        methods = jwt.algorithms.get_default_algorithms()
        del methods["none"]
        if self.method not in methods:
            raise BotError(f"{method_name} should be one of {', '.join(sorted(methods))}.")
        if not self.key:
            raise BotError(f"{key_name} is empty. Give it a key.")
        try:
            prepared = methods[self.method].prepare_key(self.key)
        except (jwt.PyJWTError, ValueError, TypeError):
            raise BotError(f"{key_name} is no key for {self.method}.") from None
        if hasattr(prepared, "public_key"):
            raise BotError(f"{key_name} is a private key. Give the public one.")

    def verify(self, token: str, *required_claims: str) -> JsonObject:
        """Return the claims, or raise `Unauthorized`."""
        import jwt

        # Sites often have numeric user ids, and clocks that are a little ahead.
        options: Any = {"require": required_claims, "verify_sub": False, "verify_iat": False}
        try:
            return jwt.decode(
                token.removeprefix("Bearer "),
                self.key,
                [self.method],
                options,
                audience=self.audience,
                issuer=self.issuer,
            )
        except (jwt.PyJWTError, UnicodeError) as error:
            raise Unauthorized(f"The token was refused: {error}") from None


class SignIn(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    key: str = Field(repr=False)
    method: str = "HS256"
    audience: str | None = None
    issuer: str | None = None
    required: bool | list[str] = False
    """On every channel that takes tokens, or on those named."""

    @cached_property
    def verifier(self) -> Verifier:
        return Verifier(self.key, self.method, audience=self.audience, issuer=self.issuer)

    def check(self) -> None:
        if self.verifier.method.startswith("HS") and len(self.key.encode()) < MIN_SECRET_BYTES:
            raise BotError(
                f"'key' should have {MIN_SECRET_BYTES} characters or more. "
                "Make one with: openssl rand -hex 32"
            )

    def is_required(self, channel: str) -> bool:
        return channel in self.required if isinstance(self.required, list) else self.required
