"""`credentials.yml` and `endpoints.yml`: channels, the store and the action server."""

import re

from bothost.documents import Section, Where, expand_variables, locate
from bothost.parts import LenientSpec, Spec
from bothost.project import Project
from bothost_core_dst.layout.shapes import Entry, entries, merged, settings_of

ENDPOINT_KEYS = ("action_endpoint", "tracker_store", "lock_store")
RASA_X = "rasa"
"""`rasa init` puts this stub into every project's credentials."""
_RASA_CHANNELS = ("rest", "socketio", "callback", "telegram", "slack", "facebook", "twilio")
_IN_MEMORY = ("in_memory", "inmemory", "memory")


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
        if name == RASA_X:
            continue
        settings = settings_of(entry, problems)
        make = _spec if name in _RASA_CHANNELS else Spec
        project.connections.channels[name] = make(name, settings, entry.where)


def read_store(project: Project) -> None:
    store, lock_store = _endpoint(project, "tracker_store"), _lock_store(project)
    where = locate(project.endpoints, "tracker_store" if store else "lock_store")
    kind = _store_type(store) if store else None
    if store and not kind:
        report = project.problems.warning if _is_rasas(where) else project.problems.error
        report(where, "'tracker_store' needs a type to have any effect, such as 'type: sql'.")
    if not kind or (kind in _IN_MEMORY and kind not in project.registry.names("stores")):
        store, kind = Section(), "sql"  # the default, which forgets nothing
        if not lock_store:
            return
    if not store and "base_store" in project.endpoints:
        project.problems.error(
            where, "'lock_store' needs 'tracker_store' in place of 'base_store'."
        )
    else:
        project.connections.store = _spec(kind, merged(store, lock_store, without=["type"]), where)


def read_action_server(project: Project) -> None:
    where = locate(project.endpoints, "action_endpoint")
    settings = _endpoint(project, "action_endpoint")
    if module := project.source.actions or settings.get("actions_module"):
        kept = merged(settings, without=settings.keys() - {"timeout", "max_events", "threads"})
        spec = Spec("in_process", merged({"module": module}, kept), where)
    elif settings:
        spec = _spec("http", settings, where)
    else:
        return
    project.connections.services.setdefault("action_servers", {})["action_server"] = spec


def _spec(kind: str, settings: Section, where: Where | None) -> Spec:
    """Rasa passes over the settings that it does not know."""
    return (LenientSpec if _is_rasas(where) else Spec)(kind, settings, where)


def _is_rasas(where: Where | None) -> bool:
    return where is not None and not where.file.lower().startswith("bot.")


def _store_type(store: Section) -> str | None:
    """As it is written, or else as a whole URL implies."""
    if written := store.get("type"):
        kind = re.sub(r"^(?:rasa\.core\.tracker_store\.)?(\w+)TrackerStore$", r"\1", str(written))
        return kind if "." in kind else {"mongo": "mongod"}.get(kind.lower(), kind.lower())
    url = expand_variables(str(store.get("url")), locate(store, "url"))
    if url.startswith(("mongodb://", "mongodb+srv://")):
        return "mongod"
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
    if kind.lower() not in _IN_MEMORY and not kind.endswith("InMemoryLockStore"):
        message = f"bothost cannot use the lock_store '{kind}'. Use 'redis', or remove it."
        project.problems.error(locate(given, "type"), message)
    return Section()


def _entries(section: Section) -> list[Entry]:
    return [Entry(str(key), body, locate(section, key)) for key, body in section.items()]


def _endpoint(project: Project, key: str) -> Section:
    entry = Entry(key, project.endpoints.get(key), locate(project.endpoints, key))
    return settings_of(entry, project.problems)
