"""The outbound proxy that HTTP_PROXY, HTTPS_PROXY and NO_PROXY give for a URL."""

from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network

from yarl import URL

_LOOPBACK = "localhost,127.0.0.0/8,::1"
"""A proxy's own machine is never what these mean."""


class Proxies:
    """Reads the environment once. aiohttp's `trust_env` would also send out `~/.netrc`."""

    def __init__(self) -> None:
        from urllib.request import getproxies_environment

        self._given = getproxies_environment()
        exempt = f"{self._given.get('no', '')},{_LOOPBACK}".replace(",", " ").lower().split()
        self._names = [name.lstrip("*.") for name in exempt]
        self._networks: list[IPv4Network | IPv6Network] = []
        for name in exempt:
            with suppress(ValueError):
                self._networks.append(ip_network(name.strip("[]"), strict=False))

    def for_url(self, url: URL) -> URL | None:
        proxy = self._given.get("https" if url.scheme in ("https", "wss") else "http")
        if not proxy or self._is_exempt(url):
            return None
        return URL(proxy if "://" in proxy else f"http://{proxy}")

    def _is_exempt(self, url: URL) -> bool:
        host = (url.raw_host or "").rstrip(".")
        with suppress(ValueError):
            if any(ip_address(host) in network for network in self._networks):
                return True
        spellings = f".{host}", f".{host}:{url.port}"
        return any(not n or s.endswith(f".{n}") for n in self._names for s in spellings)
