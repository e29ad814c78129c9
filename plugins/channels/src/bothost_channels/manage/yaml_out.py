"""Answer in YAML."""

import asyncio
import re

import yaml
from aiohttp import web

from bothost.jsonio import dumps, loads


class _Dumper(yaml.CSafeDumper):
    """Also quotes the texts that only YAML 1.2 would read as numbers, such as 1e3 and 089."""


_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+.0-9][-+.0-9eEo]*$"), list("-+.0123456789")
)


async def yaml_response(document: object, content_type: str) -> web.Response:
    def write() -> str:
        return yaml.dump(loads(dumps(document)), None, _Dumper, allow_unicode=True, sort_keys=False)

    return web.Response(text=await asyncio.to_thread(write), content_type=content_type)
