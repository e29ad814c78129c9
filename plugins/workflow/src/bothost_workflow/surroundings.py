"""What an export only names: models, datasets, servers and secrets. None of it is archived."""

from typing import Any

from pydantic import Field, PositiveFloat, PositiveInt

from bothost import BotError, Settings
from bothost.parts import Part
from bothost.services import ChatModel, Knowledge
from bothost.services.chat import chat_model
from bothost_workflow.graph import Node
from bothost_workflow.sandbox.javascript import JavaScript
from bothost_workflow.sandbox.python import Python
from bothost_workflow.values import objects
from bothost_workflow.web import Web

DEFAULT = "default"


class McpServer(Settings):
    url: str = Field(repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)


class Database(Settings):
    url: str = Field(repr=False)
    writable: bool = False


class SurroundingsSettings(Settings):
    models: dict[str, str] = {}
    datasets: dict[str, str] = {}
    urls: dict[str, str] = {}
    allow_hosts: list[str] = []
    variables: dict[str, Any] = Field(default={}, repr=False)
    inputs: dict[str, dict[str, Any]] = Field(default={}, repr=False)
    mcp: dict[str, McpServer] = {}
    database: Database | None = None
    public_url: str = ""
    max_items: PositiveInt = 100
    code_seconds: PositiveFloat = 10
    code_megabytes: PositiveInt = 128


class Surroundings(Part):
    settings: SurroundingsSettings

    def prepare(self) -> None:
        settings = self.settings
        self.web = Web(self.context, settings.urls, settings.allow_hosts)
        self.javascript = JavaScript(settings.code_seconds, settings.code_megabytes << 20)
        self.python = Python(settings.code_seconds, settings.code_megabytes << 20)

    async def stop(self) -> None:
        await self.web.close()
        await self.python.close()

    @property
    def models(self) -> dict[str, ChatModel]:
        services = self.context.services("models")
        return {name: model for name, model in services.items() if isinstance(model, ChatModel)}

    @property
    def bases(self) -> dict[str, Knowledge]:
        return self.context.services("knowledge")

    def model_name(self, wanted: str) -> str | None:
        """The bot's name for a model of the export, if it is mapped or goes by the same name."""
        alike = (name for name, model in self.models.items() if wanted in (name, model.vendor_name))
        mapping = self.settings.models
        return mapping.get(wanted) or next(alike, None) or mapping.get(DEFAULT)

    def model(self, wanted: str) -> ChatModel:
        return chat_model(self.context, self.model_name(wanted))

    def base_name(self, dataset: str) -> str | None:
        mapping, names = self.settings.datasets, list(self.bases)
        only = names[0] if len(names) == 1 else None
        return mapping.get(dataset) or (dataset if dataset in names else mapping.get(DEFAULT, only))

    def base(self, dataset: str) -> Knowledge:
        if not self.bases:
            raise BotError("This needs a knowledge base. Add one under 'knowledge'.")
        if (name := self.base_name(dataset)) not in self.bases:
            raise BotError(f"Map the dataset '{dataset}' under the workflow's 'datasets'.")
        return self.bases[name]


def datasets_of(node: Node, chosen: Any) -> list[str]:
    """A template has no datasets yet, so its search nodes are mapped by their own ids."""
    return [str(dataset.get("datasetId")) for dataset in objects(chosen)] or [node.id]
