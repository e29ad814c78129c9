"""Rasa's client for an entry of `endpoints.yml`, and its readers of query parameters."""

import ssl
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any, Self

import aiohttp

from bothost.jsonio import JsonObject
from bothost_rasa.provided.constants import DEFAULT_REQUEST_TIMEOUT
from bothost_rasa.provided.files import read_yaml_file


class ClientResponseError(aiohttp.ClientError):
    def __init__(self, status: int, message: str | None, text: bytes | str) -> None:
        super().__init__(f"{status} {message}: {text!r}")
        self.status, self.message, self.text = status, message, text


class EndpointConfig:
    def __init__(
        self,
        url: str | None = None,
        params: JsonObject | None = None,
        headers: JsonObject | None = None,
        basic_auth: dict[str, str] | None = None,
        token: str | None = None,
        token_name: str = "token",
        cafile: str | None = None,
        **kwargs: Any,
    ) -> None:
        self.url, self.params, self.headers = url, params or {}, headers or {}
        self.basic_auth, self.token, self.token_name = basic_auth or {}, token, token_name
        self.cafile = cafile
        self.type = kwargs.pop("store_type", kwargs.pop("type", None))
        self.kwargs = kwargs

    @classmethod
    def from_dict(cls, data: JsonObject) -> Self:
        return cls(**data)

    def copy(self) -> Self:
        return copy(self)

    def session(self) -> aiohttp.ClientSession:
        headers = dict(self.headers)
        if login := self.basic_auth:
            basic = aiohttp.encode_basic_auth(login["username"], login["password"])
            headers["Authorization"] = basic
        timeout = aiohttp.ClientTimeout(DEFAULT_REQUEST_TIMEOUT)
        return aiohttp.ClientSession(headers=headers, timeout=timeout)

    async def request(
        self,
        method: str = "post",
        subpath: str | None = None,
        content_type: str | None = "application/json",
        **options: Any,
    ) -> Any:
        """The answer's JSON, or `None` if it is something else."""
        token = {self.token_name: self.token} if self.token else {}
        options["params"] = {**self.params, **token, **options.get("params", {})}
        kind = {"Content-Type": content_type} if content_type else {}
        options["headers"] = {**kind, **options.get("headers", {})}
        if self.cafile:
            options["ssl"] = ssl.create_default_context(cafile=self.cafile)
        url = concat_url(self.url or "", subpath)
        async with self.session() as session, session.request(method, url, **options) as answer:
            if not answer.ok:
                raise ClientResponseError(answer.status, answer.reason, await answer.read())
            with suppress(aiohttp.ContentTypeError):
                return await answer.json()
        return None


def read_endpoint_config(filename: str | None, endpoint_type: str) -> EndpointConfig | None:
    if not (filename and Path(filename).is_file()):
        return None
    entry = read_yaml_file(filename).get(endpoint_type)
    return None if entry is None else EndpointConfig.from_dict(entry)


def concat_url(base: str, subpath: str | None) -> str:
    return f"{base.removesuffix('/')}/{subpath.removeprefix('/')}" if subpath else base


def bool_arg(request: Any, name: str, default: bool = True) -> bool:
    return str(request.args.get(name, default)).lower() == "true"


def float_arg(request: Any, key: str, default: float | None = None) -> Any:
    return _number(float, request.args.get(key), default)


def int_arg(request: Any, key: str, default: int | None = None) -> Any:
    return _number(int, request.args.get(key), default)


def _number(kind: Callable[[Any], float], given: str | None, default: float | None) -> float | None:
    try:
        return kind(given)
    except (TypeError, ValueError):
        return default
