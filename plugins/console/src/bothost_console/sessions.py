"""Sign operators in and out. Sessions and attempts are in the store, to hold in any process."""

import asyncio
import hashlib
import hmac
import secrets
import time
from dataclasses import dataclass

from aiohttp import web

from bothost.errors import Forbidden, Overloaded, Unauthorized
from bothost.jsonio import JsonObject, dumps
from bothost.store import Item, Job, Store

COOKIE = "bothost_console"
DEVICE_COOKIE = "bothost_console_device"
CSRF_HEADER = "X-CSRF-Token"
SESSION_SECONDS = 12 * 3600
DEVICE_SECONDS = 90 * 24 * 3600
ATTEMPTS = 10
ATTEMPT_SECONDS = 15 * 60
_QUEUE = "console record"


@dataclass(frozen=True)
class Session:
    operator: str
    token: str

    @property
    def csrf_token(self) -> str:
        return _digest(self.token.encode(errors="replace"), "csrf")


class Sessions:
    def __init__(self, store: Store, passwords: dict[str, str]) -> None:
        self._store, self._passwords = store, passwords
        self._signing_in = asyncio.Lock()
        self._key = b""

    async def sign_in(self, name: str, password: str, device: str) -> Session:
        """A known device has attempts of its own, so that a stranger cannot lock it out."""
        operator = next((n for n in self._passwords if n.casefold() == name.casefold()), None)
        async with self._signing_in:
            if operator and await self._read(known := _device_record(device, operator)):
                record = f"{known} attempts"
            else:
                record = await self._attempts_record(name, is_known=operator is not None)
            async with self._store.lock(record):
                attempts = await self._read(record)
                if len(attempts) >= ATTEMPTS:
                    minutes = 1 + int(attempts[0].payload["until"] - time.time()) // 60
                    raise Overloaded(f"Too many attempts. Try again in {minutes} min.")
                expected = self._passwords.get(operator or "", "")
                is_right = hmac.compare_digest(_digest(b"", password), _digest(b"", expected))
                if not (operator and is_right):
                    await self._add(record, {}, ATTEMPT_SECONDS)
                    raise Unauthorized("The name or the password is wrong.")
                await self._remove(attempts)
        token = secrets.token_urlsafe(32)
        about = {"operator": operator, "proof": self._proof(token, operator)}
        await self._add(_session_record(token), about, SESSION_SECONDS)
        return Session(operator, token)

    async def remember_device(self, operator: str, earlier: str) -> str:
        """Return the device's new token."""
        await self._remove(await self._read(_device_record(earlier, operator)))
        device = secrets.token_urlsafe(32)
        await self._add(_device_record(device, operator), {}, DEVICE_SECONDS)
        return device

    async def sign_out(self, session: Session) -> None:
        await self._remove(await self._read(_session_record(session.token)))

    async def check(self, request: web.Request) -> Session:
        token = request.cookies.get(COOKIE, "")
        for item in await self._read(_session_record(token)) if token else []:
            session = Session(item.payload["operator"], token)
            if item.payload["proof"] != self._proof(token, session.operator):
                break
            given = request.headers.get(CSRF_HEADER, "").encode(errors="replace")
            if request.method == "GET" or hmac.compare_digest(given, session.csrf_token.encode()):
                return session
            raise Forbidden("The request did not come from the console's page. Reload it.")
        raise Unauthorized("Please sign in.")

    async def remove_expired(self) -> None:
        for job in await self._store.claim(_QUEUE, time.time(), 60, 500):
            await self._read(job.conversation_id)
            await self._store.finish(job)

    def _proof(self, token: str, operator: str) -> str:
        """It no longer fits once the operator is removed, or given another password."""
        return _digest(token.encode(errors="replace"), operator, self._passwords.get(operator))

    async def _attempts_record(self, name: str, is_known: bool) -> str:
        """No user can guess it, and so none can have it deleted as a conversation of theirs."""
        if not self._key:  # slow to derive, or a copy of the store would give the passwords away
            self._key = await asyncio.to_thread(
                hashlib.scrypt, dumps(self._passwords), salt=_QUEUE.encode(), n=2**14, r=8, p=1
            )
        # Made-up names share a few records, so that they cannot fill the store.
        bucket = name.casefold() if is_known else _digest(self._key, name.casefold())[:2]
        return f"console attempts {_digest(self._key, is_known, bucket)}"

    async def _add(self, record: str, payload: JsonObject, seconds: float) -> None:
        until = time.time() + seconds
        item = Item(record, _QUEUE, {**payload, "until": until})
        await self._store.enqueue([item], Job(record, _QUEUE, _QUEUE, until))

    async def _read(self, record: str) -> list[Item]:
        items, now = await self._store.peek(record, _QUEUE, ATTEMPTS), time.time()
        await self._remove([item for item in items if item.payload["until"] <= now])
        return [item for item in items if item.payload["until"] > now]

    async def _remove(self, items: list[Item]) -> None:
        for item in items:
            await self._store.dequeue(item.conversation_id, item.id)


def cookie(request: web.Request, name: str, token: str, seconds: int) -> str:
    """With no Path, it holds for the console's folder, wherever a proxy has put that."""
    is_https = request.secure or request.headers.get("Origin", "").startswith("https:")
    return f"{name}={token}; Max-Age={seconds}; HttpOnly; SameSite=Strict" + "; Secure" * is_https


def _session_record(token: str) -> str:
    return f"console session {_digest(token.encode(errors='replace'))}"


def _device_record(token: str, operator: str) -> str:
    return f"console device {_digest(token.encode(errors='replace'), operator)}"


def _digest(key: bytes, *parts: object) -> str:
    return hmac.new(key, ascii(parts).encode(), "sha256").hexdigest()
