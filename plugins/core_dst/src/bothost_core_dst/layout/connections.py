"""`credentials.yml` and `endpoints.yml`: channels, the store and the action server."""

import re

from bothost.documents import Section, expand_variables, locate
from bothost.parts import Spec
from bothost.project import Project
from bothost_core_dst.layout.shapes import Entry, entries, merged, settings_of

ENDPOINT_KEYS = ("action_endpoint", "tracker_store", "lock_store")
RASA_X = "rasa"
"""`rasa init` puts this stub into every project's credentials."""


def read_channels(project: Project) -> None:
    bot_file, problems = project.bot_file, project.problems
    path = project.find("credentials", project.source.credentials)
    in_credentials = _entries(project.read(path)) if path else []
    offered = project.registry.names("channels")
    in_bot_file = [entry for entry in _entries(bot_file) if entry.name in offered]
    in_bot_file += entries(bot_file, "channels", problems)
    # A file named on the command line outranks `bot.yml`, which outranks the folder's own.
    overridden = project.source.credentials is not None
    for entry in in_bot_file + in_credentials if overridden else in_credentials + in_bot_file:
        name = re.sub(r"^rasa\.core\.channels\.(\w+)\.\w+$", r"\1", entry.name)
        if name != RASA_X:
            project.connections.channels[name] = Spec(
                name, settings_of(entry, problems), entry.where
            )


def read_store(project: Project) -> None:
    store, lock_store = _endpoint(project, "tracker_store"), _lock_store(project)
    if not (store or lock_store):
        return
    where = locate(project.endpoints, "tracker_store" if store else "lock_store")
    if not store and "base_store" in project.endpoints:
        project.problems.error(
            where, "'lock_store' needs 'tracker_store' in place of 'base_store'."
        )
    elif kind := _store_type(store) if store else "sql":
        settings = merged(store, lock_store, without=["type"])
        project.connections.store = Spec(kind, settings, where)
    else:
        project.problems.error(where, "'tracker_store' needs a type, such as 'type: sql'.")


def read_action_server(project: Project) -> None:
    where = locate(project.endpoints, "action_endpoint")
    settings = _endpoint(project, "action_endpoint")
    if module := project.source.actions or settings.get("actions_module"):
        kept = merged(settings, without=settings.keys() - {"timeout", "max_events", "threads"})
        spec = Spec("in_process", merged({"module": module}, kept), where)
    elif settings:
        spec = Spec("http", settings, where)
    else:
        return
    project.connections.services.setdefault("action_servers", {})["action_server"] = spec


def _store_type(store: Section) -> str | None:
    """As it is written, or else as a whole URL implies."""
    if written := store.get("type"):
        kind = re.sub(r"^rasa\.core\.tracker_store\.(\w+)TrackerStore$", r"\1", str(written))
        return kind if "." in kind else kind.lower()
    url = expand_variables(str(store.get("url")), locate(store, "url"))
    if "://" in url:
        return "redis" if url.lower().startswith(("redis", "unix")) else "sql"
    return None


def _lock_store(project: Project) -> Section:
    """As a setting of the store, which has locks of its own if none is named."""
    given = _endpoint(project, "lock_store")
    kind = str(given.get("type") or ("redis" if given.get("url") else "in_memory"))
    if kind.lower() in ("redis", "rasa.core.lock_store.redislockstore"):
        setting = merged(project.endpoints, without=project.endpoints.keys() - {"lock_store"})
        setting["lock_store"] = merged(given, without=["type"])
        return setting
    if kind.lower() != "in_memory":
        message = f"bothost cannot use the lock_store '{kind}'. Use 'redis', or remove it."
        project.problems.error(locate(given, "type"), message)
    return Section()


def _entries(section: Section) -> list[Entry]:
    return [Entry(str(key), body, locate(section, key)) for key, body in section.items()]


def _endpoint(project: Project, key: str) -> Section:
    entry = Entry(key, project.endpoints.get(key), locate(project.endpoints, key))
    return settings_of(entry, project.problems)
