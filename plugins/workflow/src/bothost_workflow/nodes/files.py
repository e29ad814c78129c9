"""Download the user's files, and read them with the bot's document readers."""

import asyncio
import base64
import mimetypes
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import cast
from urllib.parse import unquote_to_bytes

from bothost import BotError, uploads
from bothost.bot import BotContext
from bothost.client import decode_text
from bothost.jsonio import JsonObject
from bothost.services.retrieval import read_text
from bothost_workflow.call import Call
from bothost_workflow.values import as_list, as_text, check_size
from bothost_workflow.web import Request

MAX_FILES = 20


@dataclass(frozen=True)
class File:
    content: bytes
    content_type: str
    filename: str
    charset: str | None = None

    @property
    def text(self) -> str:
        return decode_text(self.content, self.charset)


async def read_files(call: Call) -> JsonObject:
    read = [
        {"filename": file.filename, "url": url, "text": await text_of(call, file)}
        async for url, file in _downloads(call)
    ]
    text = _joined(read)
    call.details["readFiles"] = [{"name": file["filename"]} for file in read]
    call.give_to_model(text)
    return {"system_text": text, "system_rawResponse": read}


async def attachments(call: Call) -> tuple[str, list[str]]:
    """The text of a chat node's documents, and its pictures as `data:` URLs.

    Pictures are fetched here too: a model's server would fetch them without the address guard.
    """
    documents, images = [], []
    async for _, file in _downloads(call):
        kind = mimetypes.guess_type(file.filename)[0] or file.content_type
        if not kind.startswith("image/"):
            documents.append({"filename": file.filename, "text": await text_of(call, file)})
        elif call.get("aiChatVision"):
            images.append(f"data:{kind};base64,{base64.b64encode(file.content).decode()}")
    return _joined(documents), images


async def download(call: Call, url: str, trusted: bool = False) -> File:
    if url.startswith("data:"):
        return _embedded(url)
    if uploads.is_address(url):
        store = cast(BotContext, call.run.surroundings.context).bot.store
        name, content = await uploads.read(store, call.run.turn.conversation_id, url)
        return File(content, mimetypes.guess_type(name)[0] or "application/octet-stream", name)
    response = await call.run.surroundings.web.fetch(Request(url, trusted=trusted))
    if response.status >= 300:
        raise BotError(f"The download failed with status {response.status}.")
    raw = response.raw
    name = (raw.content_disposition and raw.content_disposition.filename) or raw.url.name
    return File(response.content, raw.content_type, name, raw.charset)


async def text_of(call: Call, file: File) -> str:
    registry = call.run.surroundings.context.registry
    name = file.filename
    known = set(registry.names("readers")) - {".json", ".jsonl"}  # a later node may parse these
    if PurePosixPath(name).suffix.lower() not in known:
        suffix = mimetypes.guess_extension(file.content_type) or ""
        is_json = name.lower().endswith((".json", ".jsonl"))
        if is_json or (
            suffix not in known and file.content_type.startswith(("text/", "application/json"))
        ):
            return file.text
        name += suffix
    try:
        return await asyncio.to_thread(read_text, registry, name, file.content)
    except BotError as error:
        raise BotError(f"{file.filename} cannot be read. {error}") from None


async def _downloads(call: Call) -> AsyncIterator[tuple[str, File]]:
    urls = [as_text(url).strip() for url in as_list(call.get("fileUrlList")) if url]
    if len(urls) > MAX_FILES:
        raise BotError(f"There are more than {MAX_FILES} files.")
    for url in urls:
        file = await download(call, url, trusted=url in as_list(call.node.literal("fileUrlList")))
        name = call.run.caller.file_names.get(url) if call.run.caller else None
        yield url, replace(file, filename=name or file.filename or "file")


def _embedded(url: str) -> File:
    header, _, data = url.removeprefix("data:").partition(",")
    try:
        content = base64.b64decode(data) if header.endswith(";base64") else unquote_to_bytes(data)
    except ValueError:
        raise BotError("The file's data is not valid base64.") from None
    return File(content, header.partition(";")[0] or "text/plain", "file")


def _joined(files: list[JsonObject]) -> str:
    check_size(sum(len(file["text"]) for file in files))
    return "\n\n".join(f"## {file['filename']}\n{file['text']}" for file in files)
