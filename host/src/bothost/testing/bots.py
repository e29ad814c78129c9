"""A bot in the test's own process."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bothost._http.server import Exposure, connect_channels, listening
from bothost._loading.plugins import PluginRegistry
from bothost._runtime.bot import RunningBot
from bothost.app import read_project, ready_model
from bothost.dialogue import State
from bothost.errors import BotError
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.messages import Incoming, Reply
from bothost.parts import STATE_FOLDER, Spec
from bothost.project import Project, Source
from bothost.store import Store
from bothost.testing.expectations import Expected, account, fits
from bothost.testing.memory import MemoryStore

BotSource = str | Path | Mapping[str, str]
"""A bot's folder or single file, or the texts of its files by name."""

_NOT_COPIED = {STATE_FOLDER, ".git", "__pycache__"}


class BotHandle:
    """A started bot. `bot` is the real `Bot`."""

    def __init__(self, bot: RunningBot, project: Project) -> None:
        self.bot = bot
        self.project = project

    async def expect(
        self, text: str, *expected: Expected, conversation_id: str = "user", **fields: Any
    ) -> list[Reply]:
        """Take a turn, and fail unless the replies are exactly these. Return them."""
        __tracebackhide__ = True
        before = await self.bot.store.summary(conversation_id)
        replies = await self.send(text, conversation_id, **fields)
        if not fits(replies, expected):
            turn = await self.bot.store.events(conversation_id, before.version if before else 0)
            raise AssertionError(account(text, replies, expected, turn))
        return replies

    async def say(self, text: str, conversation_id: str = "user", **fields: Any) -> list[str]:
        """Take a turn, and return the texts of the replies that have one."""
        replies = await self.send(text, conversation_id, **fields)
        return [reply.text for reply in replies if reply.text is not None]

    async def send(self, text: str, conversation_id: str = "user", **fields: Any) -> list[Reply]:
        """Take a turn. `fields` are those of `Incoming`; the channel is `test` unless given."""
        fields.setdefault("channel", "test")
        return await self.bot.handle(Incoming(conversation_id, text, **fields))

    async def parse(self, text: str) -> JsonObject:
        return await self.bot.model.parse(text)

    async def state(self, conversation_id: str = "user") -> State:
        async with self.bot.conversation(conversation_id) as turn:
            return turn.state

    async def events(self, conversation_id: str = "user") -> list[Event]:
        return await self.bot.store.events(conversation_id)

    async def actions(self, conversation_id: str = "user") -> list[str]:
        return [e["name"] for e in await self.events(conversation_id) if e["event"] == "action"]

    @asynccontextmanager
    async def serve(
        self, enable_api: bool = False, auth_token: str | None = None
    ) -> AsyncIterator[str]:
        """Start the configured and the default channels on a free port, and yield the address."""
        channels = connect_channels(self.bot.model.context, with_defaults=True)
        self.project.problems.raise_errors()
        async with AsyncExitStack() as stack:
            self.bot.channels.update(channels)
            stack.callback(self.bot.channels.clear)
            await self.bot.start_parts(channels.values(), stack)
            for channel in channels.values():
                listen = channel.listen(channel.context.bot)
                stack.push_async_callback(_cancel, asyncio.create_task(listen))
            exposure = Exposure(port=0, enable_api=enable_api, auth_token=auth_token)
            yield await stack.enter_async_context(listening(self.bot, exposure))


@asynccontextmanager
async def open_bot(
    source: BotSource,
    plugins: Iterable[str] | None = None,
    extra: Mapping[str, object] | None = None,
    store: Store | Spec | None = None,
    **source_flags: Any,
) -> AsyncIterator[BotHandle]:
    """Read, train and start a temporary copy of a bot. Its mistakes raise `BotError`.

    `plugins` limits the installed plugins to those named, and `extra` adds modules or objects by
    name. The store is a new `MemoryStore`, whatever the bot configures, unless one is given or
    named by a `Spec`. `source_flags` are the fields of `Source`, with paths relative to the bot.
    """

    def prepare(scratch: Path) -> BotHandle:
        path = _copy(source, scratch)
        root = path if path.is_dir() else path.parent
        flags = {name: _flag(name, value, root) for name, value in source_flags.items()}
        project = read_project(Source(path, **flags), PluginRegistry(plugins, extra))
        chosen = project.context().connect("stores", store) if isinstance(store, Spec) else store
        return BotHandle(RunningBot(ready_model(project), chosen or MemoryStore()), project)

    with TemporaryDirectory(prefix="bothost-") as scratch:
        handle = await asyncio.to_thread(prepare, Path(scratch))  # training runs its own loop
        async with handle.bot:
            yield handle


def write_files(folder: Path, files: Mapping[str, str]) -> Path:
    """Write texts by file name, making folders as needed. Return `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def _copy(source: BotSource, scratch: Path) -> Path:
    if isinstance(source, Mapping):
        return write_files(scratch / "bot", source)
    path = Path(source).resolve()
    if not path.exists():
        raise BotError(f"There is no bot at {path}.")
    if path.stem == "bot" and path.is_file():
        path = path.parent
    if path.is_file():
        for file in {path, *path.parent.glob("*.y*ml")}:
            shutil.copyfile(file, scratch / file.name)
    else:
        _copy_folder(path, scratch / path.name)
    return scratch / path.name


def _copy_folder(folder: Path, target: Path) -> None:
    """Unlike `copytree`, leave the modes behind, so that a read-only bot can be trained."""
    target.mkdir()
    for path in folder.iterdir():
        if path.name not in _NOT_COPIED and not (path / "pyvenv.cfg").exists():
            (_copy_folder if path.is_dir() else shutil.copyfile)(path, target / path.name)


def _flag(name: str, value: Any, root: Path) -> Any:
    if name == "data":
        return tuple(root / path for path in value)
    return value if value is None or name == "actions" else root / value


async def _cancel(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.wait([task])
    if not task.cancelled():
        task.result()
