"""The connections that COTA keeps in `endpoints.yml`: models, the channel and the store."""

from bothost.documents import Section, locate
from bothost.parts import Spec
from bothost.project import Layout
from bothost_llm.layout.shapes import placed, section_at, without


class ModelsLayout(Layout):
    endpoint_sections = frozenset({"llms", "llm", "base_store", "channel"})

    def read_connections(self) -> None:
        endpoints = self.project.endpoints
        entries = section_at(endpoints, "llms")
        specs = {str(name): model_spec(entries, name) for name in entries}
        if endpoints.get("llm"):  # one unnamed model, as COTA used to spell it
            specs.setdefault("llm", model_spec(endpoints, "llm"))
        if specs:
            self.project.connections.services.setdefault("models", {}).update(specs)
        self._read_channel()
        self._read_store()

    def _read_channel(self) -> None:
        project = self.project
        channel, where = (
            section_at(project.endpoints, "channel"),
            locate(project.endpoints, "channel"),
        )
        is_redis = str(channel.get("type")).lower() == "redis"
        if is_redis and "redis" in project.registry.names("channels"):
            spec = Spec("redis", without(channel, {"type"}), where)
            project.connections.channels.setdefault("redis", spec)
        elif channel:
            message = "'channel' has no effect here. Channels are named in credentials.yml."
            project.problems.note(where, message)

    def _read_store(self) -> None:
        """Any other type is memory in COTA, and here the default store, which loses nothing."""
        project = self.project
        store = section_at(project.endpoints, "base_store")
        if str(store.get("type")).lower() != "sql" or project.connections.store:
            return
        dialect = str(store.get("dialect") or "mysql").partition("+")[0]
        settings = placed(store, dialect=dialect, db=store.get("db"))
        if dialect == "mysql":
            settings["db"] = store.get("db") or "mysql"
        if dialect != "sqlite":
            settings.update(without(store, {"type", "dialect", "host"}))
            settings["url"] = store.get("host") or "127.0.0.1"
        project.connections.store = Spec("sql", settings, locate(project.endpoints, "base_store"))


def model_spec(parent: Section, key: str) -> Spec:
    entry = section_at(parent, key)
    kind = str(entry.get("apitype") or entry.get("type") or "openai").lower()
    settings = without(entry, {"type", "apitype"})
    if kind == "custom":
        from bothost_llm.models.chat import ChatSettings

        own = ChatSettings.model_fields.keys()
        settings["body"] = {**without(settings, own), **section_at(settings, "body")}
        settings = without(settings, settings.keys() - own)
    return Spec(kind, settings, locate(parent, key))
