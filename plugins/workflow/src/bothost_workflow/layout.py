"""An export as a whole bot, and the `workflows` section of `bot.yml`."""

import json
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import PositiveInt

from bothost import BotError, Settings
from bothost.documents import DocumentError, Section, Where, locate, read_yaml
from bothost.hints import did_you_mean
from bothost.language import messages_to_match
from bothost.parts import Blueprint, Spec
from bothost.project import Layout
from bothost.training_data import ActionStep

SURROUNDINGS = "workflow_surroundings"
MAX_BYTES = 32 * 2**20
DEFAULT_MAX_FILES = 10
_DIALOGUE_KEYS = (
    *("nlu", "rules", "stories", "flows", "policies"),
    *("forms", "actions", "agent", "imports"),
)
_SUGGESTION = re.compile(r"^[ \t#>*+-]*\[([^\]\n]+)\][ \t*\r]*$", re.MULTILINE)
_OTHER_BOTS = ("config", "domain", "agent", "task")
_SHARED_KEYS = ("workflows", "knowledge", "llms", "llm", "limits")
_OTHER_BOTS_ENDPOINTS = ("tracker_store", "lock_store", "base_store", "channel", "action_endpoint")


class _Entry(Settings):
    """What is archived with the model. An entry's other keys are its surroundings."""

    file: str
    description: str = ""
    plugins: dict[str, str] = {}
    slots: dict[str, str] = {}
    max_steps: PositiveInt | None = None


class WorkflowLayout(Layout):
    sections = frozenset({"workflows"})
    after = frozenset({"rasa", "agent"})

    def recognises(self) -> bool:
        """An export, or the only workflow of a `bot.yml` that has no dialogue of its own."""
        return self._is_export or (len(self._entries) == 1 and not self._has_neighbour)

    def narrow(self) -> None:
        """An export must not answer on another bot's channels, nor go on with its conversations."""
        project = self.project
        if self._has_neighbour:
            project.foreign_files |= {"credentials", *_OTHER_BOTS}
            project.bot_file = project.bot_file.only(_SHARED_KEYS)
            if not project.source.endpoints:
                project.endpoints = project.endpoints.without(_OTHER_BOTS_ENDPOINTS)

    def read_connections(self) -> None:
        for name, (entry, where) in self._entries.items():
            spec = Spec("workflow", entry.without(_Entry.model_fields), where)
            self.project.connections.services.setdefault(SURROUNDINGS, {})[name] = spec

    def read(self) -> None:
        project = self.project
        for name, (raw, where) in self._entries.items():
            if (
                name in project.blueprint.actions
                and project.blueprint.actions[name].type != "custom"
            ):
                project.problems.error(where, f"The bot already has an action named '{name}'.")
            elif entry := project.problems.parse(_Entry, raw.only(_Entry.model_fields), where):
                with project.problems.collecting(where):
                    settings = {
                        **entry.model_dump(include={"file", "slots", "max_steps"}),
                        "export": self._read_file(entry.file),
                        "children": {key: self._read_file(f) for key, f in entry.plugins.items()},
                    }
                    spec = Spec("workflow", settings, Where(entry.file), entry.description)
                    project.blueprint.actions[name] = spec

    def complete(self) -> None:
        blueprint = self.project.blueprint
        name = next(iter(self._entries), "")
        for workflow in self._entries.keys() & blueprint.actions.keys():
            files = _max_files(blueprint.actions[workflow].settings.get("export"))
            blueprint.max_files = max(blueprint.max_files, files)
        if self.project.format == "workflow" and name in blueprint.actions:
            blueprint.actions[name].settings["is_whole_bot"] = True
            blueprint.policies.append(Spec("WorkflowPolicy", {"action": name}))
            with suppress(BotError):  # the action reports a broken export
                _welcome(blueprint, blueprint.actions[name].settings["export"])
            if blueprint.language == "en" and "language" not in self.project.bot_file:
                blueprint.messages = messages_to_match(blueprint.welcome) | blueprint.messages
            # FastGPT's chats have no sessions, so history and pauses must not expire.
            if blueprint.tracker and "session_config" not in self.project.bot_file:
                blueprint.tracker.settings["session_expiration_time"] = 0
        elif self._entries:
            steps = (step for story in self.project.stories for step in story.steps)
            told = any(isinstance(s, ActionStep) and s.name in self._entries for s in steps)
            blueprint.policies.append(Spec("AfterWorkflowPolicy", {"in_stories": told}))

    def check(self) -> None:
        slots = self.project.blueprint.domain.slots
        for entry, where in self._entries.values():
            for slot in entry["slots"] if isinstance(entry.get("slots"), dict) else ():
                if slot not in slots:
                    message = f"There is no slot '{slot}'. {did_you_mean(slot, slots)}"
                    self.project.problems.error(locate(entry, "slots", slot) or where, message)
        if not (self._entries or self._has_neighbour):
            for path in filter(_looks_like_export, sorted(self.project.root.glob("*.json"))):
                message = "This workflow is not run. Name it in the command, or under 'workflows'."
                self.project.problems.warning(Where(path.name), message)

    @property
    def _is_export(self) -> bool:
        path = self.project.source.path
        return path.is_file() and path.suffix.lower() == ".json"

    @cached_property
    def _entries(self) -> dict[str, tuple[Section, Where | None]]:
        project, path = self.project, self.project.source.path
        section, entries = project.bot_file.get("workflows") or Section(), {}
        if not isinstance(section, dict):
            where = locate(project.bot_file, "workflows")
            project.problems.error(where, "'workflows' should hold 'name: {file: ...}' lines.")
            section = Section()
        for name, raw in section.items():
            entry = raw if isinstance(raw, Section) else Section()
            if raw and entry is not raw:
                entry["file"] = raw
            entries[str(name)] = entry, locate(section, name)
        if not self._is_export:
            return entries
        for name, (entry, where) in entries.items():
            file = project.root / str(entry.get("file") or f"{name}{path.suffix}")
            if file.resolve() == path.resolve():
                entry["file"] = path.name
                if self._has_neighbour:
                    entry.pop("slots", None)
                return {name: (entry, where)}
        (entry := Section())["file"] = path.name
        return {path.stem: (entry, Where(path.name))}

    @cached_property
    def _has_neighbour(self) -> bool:
        """Whether the folder holds a bot with a dialogue of its own."""
        project = self.project
        has_files = any(map(project.find, _OTHER_BOTS)) or (project.root / "domain").is_dir()
        has_data = any((project.root / "data").rglob("*.y*ml"))
        return has_files or has_data or any(project.bot_file.get(key) for key in _DIALOGUE_KEYS)

    def _read_file(self, name: str) -> Any:
        path = self.project.root / name
        if path.suffix.lower() in (".yml", ".yaml"):
            from bothost_workflow.formats.steps import compile_steps

            steps = read_yaml(path, name)
            self.project.problems.warn_of_variables(steps, None, code=("js", "python", "code"))
            return compile_steps(steps, Where(name))
        return _read_json(path, Where(name))


def _looks_like_export(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return bool(re.search(rb'"flow(Node)?Type"', file.read(2**20)))
    return False


def _welcome(blueprint: Blueprint, export: Any) -> None:
    """The `[lines]` of an export's welcome text are suggestions."""
    from bothost_workflow.formats import read_export

    text = read_export(export).welcome
    blueprint.welcome = blueprint.welcome or _SUGGESTION.sub("", text).strip()
    blueprint.suggestions = blueprint.suggestions or _SUGGESTION.findall(text)


def _max_files(export: Any) -> int:
    """How many documents FastGPT's own chat window would let a message carry."""
    from bothost_workflow.values import first_object

    config = first_object(first_object(export).get("chatConfig"))
    allowed = first_object(config.get("fileSelectConfig"))
    if not (allowed.get("canSelectFile") or allowed.get("canSelectCustomFileExtension")):
        return 0
    return most if isinstance(most := allowed.get("maxFiles"), int) else DEFAULT_MAX_FILES


def _read_json(path: Path, where: Where) -> Any:
    from bothost_workflow.values import plain

    try:
        if path.stat().st_size > MAX_BYTES:
            raise DocumentError(where, f"The file is over {MAX_BYTES >> 20} MB.")
        return plain(json.loads(path.read_bytes()))
    except OSError as error:
        raise DocumentError(where, f"The file cannot be read: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        message = f"This is not valid JSON: {error.msg}, at column {error.colno}."
        raise DocumentError(Where(where.file, error.lineno), message) from None
    except (ValueError, RecursionError):
        raise DocumentError(where, "This is not JSON in UTF-8, or is nested too deeply.") from None
