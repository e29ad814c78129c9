"""API keys. Where none is configured any is taken, and each has conversations of its own."""

import hashlib
import hmac
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web

from bothost import Bot, Turn
from bothost.errors import Unauthorized
from bothost.messages import check_id


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:48]


def bearer(request: web.Request) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


@dataclass(frozen=True)
class KeyHolder:
    bot: Bot
    channel: str
    key: str | None = field(repr=False)
    """`None` for the configured key, so that changing that one loses no conversation."""

    @classmethod
    def check(cls, bot: Bot, channel: str, given: str, configured: str | None) -> "KeyHolder":
        if configured is None:
            sign_in = bot.model.context.connections.sign_in
            if sign_in and sign_in.is_required(channel):
                raise Unauthorized(f"This bot requires signing in, so '{channel}' needs a 'key'.")
            return cls(bot, channel, given)
        if not hmac.compare_digest(given.encode(errors="replace"), configured.encode()):
            raise Unauthorized("The API key is missing or wrong.")
        return cls(bot, channel, None)

    async def resolve(self, name: str) -> str:
        """A conversation's id is its name, unless another key used that name first."""
        return (await self._choose(name))[0]

    @asynccontextmanager
    async def admit(self, name: str) -> AsyncIterator[Turn]:
        while True:
            chosen, is_claimed = await self._choose(name)
            async with self.bot.admit(chosen) as turn:
                if not is_claimed:
                    if await self.resolve(name) != chosen:  # another key was quicker
                        continue
                    turn.keys += self._claims(chosen)
                yield turn
                return

    @asynccontextmanager
    async def begin(self, random_id: str) -> AsyncIterator[Turn]:
        """As `admit`, for a name that nobody can have used."""
        async with self.bot.admit(random_id) as turn:
            turn.keys += self._claims(random_id)
            yield turn

    async def _choose(self, name: str) -> tuple[str, bool]:
        check_id(name)
        store, (mine, anyones) = self.bot.store, self._claims(name)
        if self.key is None or await store.find(mine, 1):
            return name, True
        if await store.summary(other := f"{name[:200]}.{mine[:32]}"):
            return other, True
        # Asked again, as this key may have claimed the name in the meantime.
        is_taken = await store.find(anyones, 1) and not await store.find(mine, 1)
        return other if is_taken else name, False

    def _claims(self, name: str) -> tuple[str, str]:
        """The store's keys that say that this holder, and that anyone, has the conversation."""
        return digest(self.channel, name, self.key), digest(self.channel, name)
