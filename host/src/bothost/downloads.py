"""Files that the bot makes for a user. A link needs no key: its random part is one."""

import re

from aiohttp import web

from bothost.errors import NotFound
from bothost.parts import Context

FOLDER = "workflow-files"
"""In the bot's state folder. Each file is in a folder of its own, named by 32 random hex digits."""
_NAME = re.compile(r"[0-9a-f]{32}/[\w -]+\.\w+")


def route(prefix: str, context: Context) -> web.RouteDef:
    async def download(request: web.Request) -> web.StreamResponse:
        if not _NAME.fullmatch(name := request.match_info["name"]):
            raise NotFound("There is no such file.")
        path = context.state_folder / FOLDER / name
        return web.FileResponse(path, headers={"Content-Disposition": "attachment"})

    return web.get(prefix + "/{name:.+}", download)
