"""A workflow's requests. A host that its author did not write may not be a private one."""

import asyncio
import socket
from contextlib import suppress
from dataclasses import dataclass, field, replace
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from typing import Any
from urllib.parse import urljoin

from aiohttp import ThreadedResolver
from aiohttp.abc import AbstractResolver
from yarl import URL

from bothost import BotError
from bothost.client import HttpClient, Response, Unreachable, web_address
from bothost.parts import Context

MAX_BYTES = 16 * 2**20
MAX_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_ADVICE = "To allow it, list it under the workflow's 'allow_hosts'."
_TRANSLATED = ip_network("64:ff9b::/96")


@dataclass(frozen=True)
class Request:
    url: str
    method: str = "GET"
    query: list[tuple[str, str]] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    body: Any = None
    seconds: float = 60
    trusted: bool = False
    """The workflow's author, or the bot's owner, chose the host."""


class _PrivateAddress(OSError):
    pass


def is_public(address: str) -> bool:
    try:
        ip = ip_address(address)
    except ValueError:
        return False
    if ip.version == 6 and (ip.ipv4_mapped or ip in _TRANSLATED):
        ip = ip_address(ip.packed[-4:])
    return ip.is_global and not ip.is_multicast


class Web:
    resolver: AbstractResolver | None = None
    """For the hosts that are not trusted. By default, the system's."""

    def __init__(self, context: Context, rewrites: dict[str, str], allowed: list[str]) -> None:
        self._context = context
        self._rewrites = sorted(rewrites.items(), key=lambda pair: -len(pair[0]))
        self._allowed_names = {name.lower() for name in allowed}
        self._allowed_networks: list[IPv4Network | IPv6Network] = []
        for entry in allowed:
            with suppress(ValueError):
                self._allowed_networks.append(ip_network(entry, strict=False))
        self._guarded = HttpClient(resolver=self.resolver, socket_factory=self._socket)

    async def close(self) -> None:
        await self._guarded.close()

    def rewritten(self, url: str) -> str | None:
        with suppress(BotError):
            if "/." in url or "%2e" in url.lower():
                url = str(web_address(url))  # resolves '..'
        for old, new in self._rewrites:
            rest = url.removeprefix(old := old.rstrip("/"))
            if url.startswith(old) and rest[:1] in "/?#":
                return new.rstrip("/") + rest if rest else new
        return None

    async def fetch(self, request: Request) -> Response:
        """Redirects are followed here, so that each hop is checked."""
        if (mapped := self.rewritten(request.url)) is not None:
            request = replace(request, url=mapped, trusted=True)
        url = web_address(request.url).extend_query(request.query)
        try:
            async with asyncio.timeout(request.seconds):
                for _ in range(MAX_REDIRECTS + 1):
                    response = await self._send(url, request)
                    if response.status not in _REDIRECTS or "Location" not in response.raw.headers:
                        return response
                    url, request = _follow(url, response, request)
        except TimeoutError:
            raise BotError(f"{url.host} did not answer within {request.seconds:g} s.") from None
        except Unreachable as error:
            if isinstance(error.reason, _PrivateAddress):
                raise BotError(f"{url.host} is a private address. {_ADVICE}") from None
            raise
        raise BotError(f"{url.host} redirected more than {MAX_REDIRECTS} times.")

    async def _send(self, url: URL, request: Request) -> Response:
        client, headers = self._context.client, request.headers
        options: dict[str, Any] = {"data": request.body, "seconds": None, "max_bytes": MAX_BYTES}
        if request.trusted or self._allowed_names & {url.host, f"{url.host}:{url.port}"}:
            pass
        elif proxy := client.proxies.for_url(url):
            # The proxy is given the checked address, as its own look-up might find another.
            headers = {"Host": url.host_port_subcomponent or "", **headers}
            name = url.raw_host if url.scheme == "https" else None
            options |= {"proxy": proxy, "server_hostname": name}
            url = url.with_host(await self._checked_address(url))
        else:
            client = self._guarded
        return await client.request(request.method, url, headers=headers, **options)

    async def _checked_address(self, url: URL) -> str:
        resolver = self.resolver or ThreadedResolver()
        try:
            found = await resolver.resolve(url.raw_host or "", url.port or 0, socket.AF_UNSPEC)
        except OSError:
            raise BotError(
                f"{url.host} may be private: it cannot be looked up. {_ADVICE}"
            ) from None
        if allowed := [entry["host"] for entry in found if self._is_allowed(entry["host"])]:
            return min(allowed, key=lambda address: ":" in address)  # more proxies reach IPv4
        raise BotError(f"{url.host} is a private address. {_ADVICE}")

    def _socket(self, target: Any) -> socket.socket:
        """The check is on the very address that is dialled, so a name cannot change after it."""
        family, kind, protocol, _, (address, *_) = target
        if self._is_allowed(address):
            return socket.socket(family, kind, protocol)
        raise _PrivateAddress("a private address")

    def _is_allowed(self, address: str) -> bool:
        return is_public(address) or any(ip_address(address) in n for n in self._allowed_networks)


def _follow(asked: URL, response: Response, request: Request) -> tuple[URL, Request]:
    try:
        url = web_address(urljoin(str(asked.with_user(None)), response.raw.headers["Location"]))
    except ValueError:
        raise response.broken("it redirects to no address.") from None
    if response.status < 307:
        request = replace(request, method="GET", body=None)
    if url.origin() != asked.origin():
        kept = {k: v for k, v in request.headers.items() if k.lower() == "content-type"}
        request = replace(request, headers=kept, trusted=False)
    return url, request
