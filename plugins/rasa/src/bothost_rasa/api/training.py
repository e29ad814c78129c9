"""`POST /model/train`. Each bot is trained in a scratch folder, by a process of its own."""

import asyncio
import os
import sys
import time
import uuid
from pathlib import Path
from tempfile import TemporaryDirectory

from aiohttp import web

from bothost import Bot, BotError
from bothost.documents import MAX_BYTES
from bothost.errors import Refusal, TooLarge
from bothost_channels.requests import choice_parameter
from bothost_channels.streams import Failed
from bothost_rasa.api import trainer
from bothost_rasa.api.posted_bot import write_project
from bothost_rasa.archives import POSTED, file_name

MAX_SECONDS = 3600


class Training:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._one_at_a_time = asyncio.Lock()
        self.jobs = 0

    async def handle(self, request: web.Request) -> web.Response:
        if "callback_url" in request.query:
            raise Refusal("bothost does not support 'callback_url'. Wait for the answer.")
        keeps = choice_parameter(request, "save_to_default_model_directory", "true", "false")
        try:
            body = await request.clone(client_max_size=MAX_BYTES).read()
        except web.HTTPRequestEntityTooLarge:
            raise TooLarge(f"The request is larger than {MAX_BYTES >> 20} MB.") from None
        self.jobs += 1
        try:
            async with self._one_at_a_time:
                archive = await self._train(body)
        finally:
            self.jobs -= 1
        name = file_name(f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:8]}")
        if keeps == "true":
            folder = self._bot.model.context.state_folder / POSTED
            await asyncio.to_thread(_keep, archive, folder / name)
        headers = {"filename": name, "Content-Disposition": f'attachment; filename="{name}"'}
        return web.Response(body=archive, headers=headers, content_type="application/zip")

    async def _train(self, body: bytes) -> bytes:
        scratch = await asyncio.to_thread(TemporaryDirectory, prefix="bothost-")
        folder, running = Path(scratch.name), self._bot.model.context.blueprint
        try:
            await asyncio.to_thread(write_project, body, folder, running)
            status = await _run_trainer(folder)
            return await asyncio.to_thread(_outcome, folder, status)
        except Refusal:
            raise
        except BotError as error:
            raise Refusal(str(error)) from None
        finally:
            await asyncio.to_thread(scratch.cleanup)


async def _run_trainer(folder: Path) -> int:
    environment = {**os.environ, "BOTHOST_STATE": str(folder), "TMPDIR": str(folder)}
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", trainer.__name__, cwd=folder, env=environment
    )
    try:
        return await asyncio.wait_for(process.wait(), MAX_SECONDS)
    except TimeoutError:
        raise Failed(f"The training took over {MAX_SECONDS} s. Use 'bothost train'.") from None
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


def _outcome(folder: Path, status: int) -> bytes:
    if status == trainer.REFUSED:
        raise Refusal((folder / "mistakes.txt").read_text(encoding="utf-8"))
    if status:
        raise Failed("The training failed. See the log.")
    return (folder / "model.zip").read_bytes()


def _keep(archive: bytes, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(archive)
    except OSError as error:
        advice = "Add save_to_default_model_directory=false, or set BOTHOST_STATE."
        raise Failed(f"The model cannot be kept: {error.strerror}. {advice}") from None
