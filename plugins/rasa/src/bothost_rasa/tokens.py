"""Rasa's JWTs: an `admin` may call any route, and a `user` those of their own conversation."""

from dataclasses import dataclass, field

import jwt
from aiohttp import web

from bothost.channel import Api
from bothost.errors import BotError, Forbidden, Unauthorized
from bothost_rasa.api.routes import RasaApi


@dataclass(frozen=True)
class JwtCheck:
    key: str = field(repr=False)
    """The shared secret, or else the public key."""
    method: str

    def __post_init__(self) -> None:
        methods = jwt.algorithms.get_default_algorithms()
        del methods["none"]
        if self.method not in methods:
            raise BotError(f"--jwt-method should be one of {', '.join(sorted(methods))}.")
        if not self.key:
            raise BotError("--jwt-secret is empty. Give it a key.")
        try:
            methods[self.method].prepare_key(self.key)
        except (jwt.PyJWTError, ValueError, TypeError):
            raise BotError(f"--jwt-secret is no key for {self.method}.") from None

    def __call__(self, api: Api, request: web.Request) -> None:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        try:
            claims = jwt.decode(token, self.key, [self.method], options={"verify_sub": False})
        except (jwt.PyJWTError, UnicodeError):
            raise Unauthorized("The token is missing, wrong or expired.") from None
        user = claims.get("user")
        role, name = (
            (user.get("role"), user.get("username")) if isinstance(user, dict) else ("", "")
        )
        is_own = isinstance(api, RasaApi) and name and name == request.match_info.get("id")
        if not (role == "admin" or (role == "user" and is_own)):
            raise Forbidden("This token's user may not call this route.")
