"""A chatbot host whose channels, policies, actions and stores are plugins.

The names below load on first use, so that a plugin's entry module costs nothing at start.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bothost.errors import BotError
from bothost.hookspecs import Offer, Offers, hookimpl, hookspec

if TYPE_CHECKING:
    from bothost._runtime.bot import Bot
    from bothost.channel import Channel
    from bothost.dialogue import Action, Policy, Proposal, Tier, Tracker, View
    from bothost.graph.nodes import Component
    from bothost.messages import Incoming, Message, Reply
    from bothost.parts import Settings
    from bothost.services import Knowledge
    from bothost.store import Store
    from bothost.turn import Turn

__all__ = [
    "Action",
    "Bot",
    "BotError",
    "Channel",
    "Component",
    "Incoming",
    "Knowledge",
    "Message",
    "Offer",
    "Offers",
    "Policy",
    "Proposal",
    "Reply",
    "Settings",
    "Store",
    "Tier",
    "Tracker",
    "Turn",
    "View",
    "hookimpl",
    "hookspec",
]

_HOMES = {
    "_runtime.bot": ["Bot"],
    "channel": ["Channel"],
    "dialogue": ["Action", "Policy", "Proposal", "Tier", "Tracker", "View"],
    "graph.nodes": ["Component"],
    "messages": ["Incoming", "Message", "Reply"],
    "parts": ["Settings"],
    "services": ["Knowledge"],
    "store": ["Store"],
    "turn": ["Turn"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"bothost.{module}"), name)
    raise AttributeError(f"module 'bothost' has no attribute {name!r}")
