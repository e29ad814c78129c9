"""The connections that COTA keeps in `endpoints.yml`: models and the store."""

from bothost.documents import DocumentError, Section, locate
from bothost.parts import Spec
from bothost.project import Layout
from bothost_llm.layout.shapes import placed, section_at


class ModelsLayout(Layout):
    after = frozenset({"rasa"})
    endpoint_sections = frozenset({"llms", "llm", "base_store", "channel"})

    def read_connections(self) -> None:
        endpoints = self.project.endpoints
        entries = section_at(endpoints, "llms")
        specs = {str(name): model_spec(entries, name) for name in entries}
        if single := section_at(endpoints, "llm"):  # one unnamed model, as COTA used to spell it
            if all(isinstance(value, dict) for value in single.values()):
                message = "'llm' holds one model's settings. For models by name, write 'llms'."
                raise DocumentError(locate(endpoints, "llm"), message)
            specs.setdefault("llm", model_spec(endpoints, "llm"))
        if specs:
            self.project.connections.services.setdefault("models", {}).update(specs)
        self._read_channel()
        self._read_store()

    def _read_channel(self) -> None:
        """COTA never reads it, so what it names is often a leftover, and is not connected to."""
        if channel := section_at(self.project.endpoints, "channel"):
            is_redis = str(channel.get("type")).lower() == "redis"
            self.project.problems.note(
                locate(self.project.endpoints, "channel"),
                "'channel' has no effect, as in COTA. To turn the Redis channel on, put these "
                "settings, without 'type', under 'redis:' in credentials.yml."
                if is_redis
                else "'channel' has no effect, as in COTA. Channels are named in credentials.yml.",
            )

    def _read_store(self) -> None:
        """Any type but SQL is memory in COTA, and here the default store, which loses nothing."""
        project, where = self.project, locate(self.project.endpoints, "base_store")
        store = section_at(project.endpoints, "base_store")
        kind = str(store.get("type")).lower()
        if not store or kind == "memory":
            return
        if project.endpoints.get("tracker_store"):
            raise DocumentError(where, "'tracker_store' names a store too. Keep one of them.")
        if kind != "sql":
            project.problems.warning(
                where,
                "'base_store' has no effect, so conversations go to an SQLite file in .bothost/. "
                "Give it 'type: SQL', or name another kind of store under 'tracker_store'.",
            )
            return
        dialect = str(store.get("dialect") or "mysql").partition("+")[0]
        settings = placed(store, dialect=dialect, db=store.get("db"))
        if dialect == "mysql":
            settings["db"] = store.get("db") or "mysql"
        if dialect != "sqlite":
            settings.update(store.without({"type", "dialect", "host"}))
            settings["url"] = store.get("host") or "127.0.0.1"
        project.connections.store = Spec("sql", settings, where)


def model_spec(parent: Section, key: str) -> Spec:
    entry = section_at(parent, key)
    kind = str(entry.get("apitype") or entry.get("type") or "openai").lower()
    settings = entry.without({"type", "apitype"})
    if kind == "custom":
        from bothost_llm.models.chat import ChatSettings

        own = ChatSettings.model_fields.keys()
        settings["body"] = {**settings.without(own), **section_at(settings, "body")}
        settings = settings.without(settings.keys() - own)
    return Spec(kind, settings, locate(parent, key))
