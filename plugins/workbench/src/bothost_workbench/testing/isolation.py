"""A bot that is cut off from what it is connected to in production."""

from dataclasses import replace

from msgspec import structs

from bothost import Bot
from bothost.model import Model
from bothost.project import Project
from bothost.testing.memory import MemoryStore


def isolated(model: Model) -> Bot:
    """With no channels, and a store that is thrown away."""
    return Bot(model, MemoryStore())


def without_services(project: Project, *kinds: str) -> Project:
    kept = {
        kind: specs for kind, specs in project.connections.services.items() if kind not in kinds
    }
    return replace(project, connections=structs.replace(project.connections, services=kept))
