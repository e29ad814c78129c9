"""A bot that is cut off from what it is connected to in production."""

from dataclasses import replace

from msgspec import structs

from bothost import Bot
from bothost.events import Event
from bothost.model import Model
from bothost.project import Project
from bothost.testing.memory import MemoryStore


def isolated(model: Model) -> Bot:
    """With no channels, and a store that is thrown away."""
    return Bot(keeping_lessons(model), MemoryStore())


def keeping_lessons(model: Model) -> Model:
    """A knowledge base that followed an empty store would drop all that it has been taught."""
    for base in model.context.services("knowledge").values():
        base.learn_from = lambda store: None
    return model


class LogStore(MemoryStore):
    """Shows a turn its past, which stays where it is."""

    def __init__(self, log: list[Event]) -> None:
        self._log = log

    async def events(self, conversation_id: str, since: int = 0) -> list[Event]:
        return self._log[since:]


def without_services(project: Project, *kinds: str) -> Project:
    kept = {
        kind: specs for kind, specs in project.connections.services.items() if kind not in kinds
    }
    return replace(project, connections=structs.replace(project.connections, services=kept))
