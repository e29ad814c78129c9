"""A console for the people behind a bot: an inbox of handoffs, and an overview."""

from pathlib import Path

from bothost import Offers, hookimpl

STATIC = Path(__file__).with_name("static")
"""The page. The inspector uses its `dom.js`, `transcript.js`, `base.css` and `transcript.css`."""


@hookimpl
def register_channels() -> Offers:
    return {"console": "bothost_console.channel:Console"}


@hookimpl
def register_layouts() -> Offers:
    return {"console": "bothost_console.layout:ConsoleLayout"}
