"""Answer in YAML."""

import asyncio

from aiohttp import web

from bothost.documents import yaml_text
from bothost.jsonio import dumps, loads


async def yaml_response(document: object, content_type: str) -> web.Response:
    def write() -> str:
        return yaml_text(loads(dumps(document)))

    return web.Response(text=await asyncio.to_thread(write), content_type=content_type)
