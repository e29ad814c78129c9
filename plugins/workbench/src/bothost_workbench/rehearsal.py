"""A bot that is cut off from what it is connected to in production, and keeps nothing."""

from dataclasses import replace

from msgspec import structs

from bothost import Bot
from bothost.app import create_bot
from bothost.project import Project
from bothost.testing import MemoryStore
from bothost.turn import Model


def for_rehearsal(project: Project, *without: str) -> Project:
    """Its parts are told to keep nothing, and it has no brokers or services in `without`."""
    connections, without = project.connections, (*without, "brokers")
    services = {kind: specs for kind, specs in connections.services.items() if kind not in without}
    connections = structs.replace(connections, is_rehearsal=True, services=services)
    return replace(project, connections=connections)


def rehearsing(model: Model) -> Bot:
    """With no channels, and a store that is thrown away."""
    assert model.context.connections.is_rehearsal, "build it from a project for_rehearsal"
    return create_bot(model, MemoryStore())
