"""An agent's executers. They are connections: an archive carries neither their code nor keys."""

from bothost.documents import Section, keep_text, locate
from bothost.parts import Spec
from bothost.project import Project
from bothost_llm.layout.models import model_spec
from bothost_llm.layout.shapes import ExecuterKeys, placed, section_at

# These hand all of their keys to the bot's code, as `config`.
_OWN_KEYS = {"python": ["code"], "plugin": ["plugin_name", "plugin_path"]}


def executer_key(action: Section) -> str | None:
    return next((key for key in ("executer", "executor") if key in action), None)


def outputs_of(action: Section) -> list[str]:
    keep_text(entry := section_at(action, executer_key(action)), "output")
    output = entry.get("output") or []
    return [str(item) for item in (output if isinstance(output, list) else [output])]


def read_executer(project: Project, name: str, action: Section) -> None:
    if (key := executer_key(action)) is None:
        return
    entry, services = section_at(action, key), project.connections.services
    if (keys := project.problems.parse(ExecuterKeys, entry.without(), locate(action, key))) is None:
        return
    kind = "mock" if keys.mock else keys.type.lower()
    settings = entry.without({"type", "mock", "output"})
    if kind == "mock":
        settings = placed(entry, output=outputs_of(action))
    elif kind in _OWN_KEYS:
        own = {key: entry.get(key) for key in [*_OWN_KEYS[kind], "timeout", "with"]}
        settings = placed(entry, **own, config=entry)
    elif isinstance(entry.get("llm"), Section):
        settings["llm"] = f"{name}.llm"
        services.setdefault("models", {})[settings["llm"]] = model_spec(entry, "llm")
    services.setdefault("executers", {})[name] = Spec(kind, settings, locate(action, key))
