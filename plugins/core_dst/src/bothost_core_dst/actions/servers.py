"""Where `rasa_sdk` actions run: behind a URL, or in this process."""

import asyncio
import inspect
import pkgutil
import ssl
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import aiohttp
import msgspec
from yarl import URL

from bothost import BotError, Settings
from bothost.dialogue import ActionRejected
from bothost.jsonio import dumps, loads
from bothost.threads import in_thread
from bothost_core_dst.actions.custom import ActionServer, ServerSettings
from bothost_core_dst.actions.user_code import import_from, time_limit

MAX_ANSWER_BYTES = 32 * 2**20


class BasicAuth(Settings):
    username: str
    password: str


class HttpSettings(ServerSettings):
    url: str
    params: dict[str, str] = {}
    headers: dict[str, str] = {}
    basic_auth: BasicAuth | None = None
    token: str | None = None
    token_name: str = "token"
    cafile: Path | None = None
    enable_selective_domain: bool = False
    """The domain is always sent, which no action can mind."""


class HttpActionServer(ActionServer):
    settings: HttpSettings

    def prepare(self) -> None:
        settings = self.settings
        url = URL()
        with suppress(ValueError):
            url = URL(settings.url)
        if url.scheme not in ("http", "https") or not url.host:
            raise BotError("The action server's url should look like http://localhost:5055/webhook")
        self._address = str(url.with_user(None).with_query(None))  # safe to log
        token = {settings.token_name: settings.token} if settings.token else {}
        self._url = url.update_query({**settings.params, **token})
        if auth := settings.basic_auth:
            self._url = self._url.with_user(auth.username).with_password(auth.password)
        self._headers = {"Content-Type": "application/json", **settings.headers}
        self._ssl: ssl.SSLContext | bool = True
        if settings.cafile:
            try:
                self._ssl = ssl.create_default_context(cafile=self.context.root / settings.cafile)
            except OSError as error:
                raise BotError(f"The cafile {settings.cafile} cannot be used: {error}") from error

    async def call(self, action: str, request: bytes) -> bytes:
        content = bytearray()
        try:
            async with (
                time_limit(self.settings.timeout),
                self.context.http.post(
                    self._url, data=request, headers=self._headers, ssl=self._ssl
                ) as response,
            ):
                async for chunk in response.content.iter_any():
                    content += chunk
                    if len(content) > MAX_ANSWER_BYTES:
                        raise BotError(f"Its answer is over {MAX_ANSWER_BYTES >> 20} MB.")
        except aiohttp.ClientError as error:
            # Other errors quote the URL, and with it the token.
            cause = error if isinstance(error, OSError) else type(error).__name__
            raise BotError(
                f"No answer from the action server at {self._address}: {cause}"
            ) from error
        if response.status == 400 and _is_rejection(content):
            raise ActionRejected
        if response.status != 200:
            detail = content[:300].decode(errors="replace")
            raise BotError(f"The action server at {self._address} gave {response.status}: {detail}")
        return bytes(content)


def _is_rejection(content: bytearray) -> bool:
    with suppress(msgspec.DecodeError, TypeError):
        return "action_name" in loads(content)
    return False


class InProcessSettings(ServerSettings):
    module: str


class InProcessActionServer(ActionServer):
    """Keeps actions off the bot's event loop, since many of them block."""

    settings: InProcessSettings

    async def start(self) -> None:
        try:
            from rasa_sdk.executor import ActionExecutor
        except ImportError as error:
            raise BotError("Actions run in-process need the SDK: pip install rasa-sdk") from error
        name = self.settings.module.removesuffix(".py").strip("./").replace("/", ".")
        package = import_from(self.context.root, name)
        # Imported here first, because the SDK hides the cause of a failure and exits.
        for module in pkgutil.walk_packages(getattr(package, "__path__", []), f"{name}."):
            import_from(self.context.root, module.name)
        self._executor = ActionExecutor()
        self._executor.register_package(name)
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._serve_async_actions, daemon=True).start()

    async def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def call(self, action: str, request: bytes) -> bytes:
        if action not in self._executor.actions:
            raise BotError(f"The module '{self.settings.module}' has no action of that name.")
        async with time_limit(self.settings.timeout):
            # Async actions share one loop, as on a server, since they may share connections.
            if _has_async_code(self._executor.actions[action]):
                running = asyncio.run_coroutine_threadsafe(self._run(request), self._loop)
                return await asyncio.wrap_future(running)
            return await in_thread(lambda: asyncio.run(self._run(request)))

    async def _run(self, request: bytes) -> bytes:
        from rasa_sdk import ActionExecutionRejection

        try:
            result = await self._executor.run(loads(request))
        except ActionExecutionRejection:
            raise ActionRejected from None
        except SystemExit as error:  # it would end the loop that all async actions share
            raise RuntimeError(repr(error)) from error
        return dumps(dict(result or {}))

    def _serve_async_actions(self) -> None:
        self._loop.run_forever()
        self._loop.close()


def _has_async_code(run: Any) -> bool:
    methods = inspect.getmembers(type(run.__self__), inspect.iscoroutinefunction)
    return any(not method.__module__.startswith("rasa_sdk") for _, method in methods)
