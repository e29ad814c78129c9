"""Rasa's JWTs: an `admin` may call any route, and a `user` those of their own conversation."""

from aiohttp import web

from bothost.channel import Api
from bothost.errors import Forbidden
from bothost.tokens import Verifier
from bothost_rasa.api.routes import RasaApi


class JwtCheck:
    def __init__(self, key: str, method: str) -> None:
        self._verifier = Verifier(key, method, ("--jwt-secret", "--jwt-method"))

    def __call__(self, api: Api, request: web.Request) -> None:
        claims = self._verifier.verify(request.headers.get("Authorization", ""))
        user = claims.get("user")
        role, name = (
            (user.get("role"), user.get("username")) if isinstance(user, dict) else ("", "")
        )
        is_own = isinstance(api, RasaApi) and name and name == request.match_info.get("id")
        if not (role == "admin" or (role == "user" and is_own)):
            raise Forbidden("This token's user may not call this route.")
