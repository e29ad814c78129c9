"""Secrets: the headers that FastGPT keeps as such, and keeping keys out of reports."""

from typing import Any

from bothost.jsonio import JsonObject, dumps
from bothost.masking import Mask
from bothost.secret_slots import masked
from bothost_workflow.values import as_text, first_object

HEADERS_INPUT = "system_header_secret"
SHORTEST_KEY = 4
_NOT_MASKED = ("nodeId", "moduleName", "moduleType", "pluginOutput")
_SCHEMES = ("Bearer", "Basic")


def encrypted(secrets: Any) -> list[str]:
    """The names of the headers that only FastGPT's own server can read."""
    entries = _entries(secrets).items()
    return [name for name, entry in entries if entry.get("secret") and not entry.get("value")]


def plain_headers(secrets: Any) -> dict[str, str]:
    headers = {}
    for name, entry in _entries(secrets).items():
        if (value := as_text(entry.get("value") or "").strip()) and name in _SCHEMES:
            headers["Authorization"] = f"{name} {value}"
        elif value and name:
            headers[name] = value
    return headers


def masked_reports(reports: list[JsonObject], secrets: list[Any]) -> list[JsonObject]:
    """A script may return a key, and a service may echo it. A plugin's result stays whole."""
    keys = [
        str(key) for key in secrets if type(key) in (str, int) and len(str(key)) >= SHORTEST_KEY
    ]
    raw = dumps(reports) if keys else b""
    # Most reports hold none, and looking is far quicker than masking.
    mask = Mask([key for key in keys if dumps(key)[1:-1] in raw], parts=False)
    return [{k: v if k in _NOT_MASKED else masked(mask(v)) for k, v in r.items()} for r in reports]


def _entries(secrets: Any) -> dict[str, JsonObject]:
    """An export has `{name: {secret, value}}`, and `bot.yml` has `{name: value}`."""
    raw = first_object(secrets)
    return {k: v if isinstance(v, dict) else {"value": v} for k, v in raw.items()}
