"""Find a project's files, and sort them by what they hold."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from bothost.documents import DocumentError, Section, Where, locate, read_yaml
from bothost.hints import did_you_mean
from bothost.project import Project
from bothost_core_dst.layout.shapes import as_list, items, warn_of_unknown_keys

DATA_KEYS = ("nlu", "stories", "rules", "responses")
DOMAIN_KEYS = (
    "intents",
    "entities",
    "slots",
    "forms",
    "actions",
    "responses",
    "session_config",
    "config",
    "e2e_actions",
)
YAML = (".yml", ".yaml")
FLOWS = "flows"
"""A key of data files that the plugin of that name reads."""
_ALL_KEYS = {*DATA_KEYS, *DOMAIN_KEYS, FLOWS}
_BUILT_IN_IMPORTERS = ("RasaFileImporter", "MultiProjectImporter")
_OTHER_FORMATS = re.compile(
    r'"luis_schema_version"|"supportedLanguages"|\A\s*\{\s*"utterances"|^## intent:', re.MULTILINE
)


def find_domain(project: Project) -> Path | None:
    folder = project.root / "domain"
    return project.find("domain", project.source.domain) or (folder if folder.is_dir() else None)


class Files:
    """The documents of a project, each read once. `bot.yml` is not among them."""

    def __init__(self, project: Project) -> None:
        self.config = Section()
        self.domain: dict[Path, Section] = {}
        self.data: dict[Path, Section] = {}
        self.json_nlu: dict[Path, Section] = {}
        self.lost_definitions = False
        """Whether a file that defines names could not be read."""
        self._project = project
        self._problems = project.problems
        self._documents: dict[Path, Section] = {}
        self._tests: set[Path] = set()
        self._imported = {project.root}
        self._bot_file = _real(project.find("bot") or project.root / "bot.yml")

    def gather(self) -> None:
        project = self._project
        if config := project.find("config", project.source.config):
            self.config = project.read(config)
        if (domain := find_domain(project)) and domain.is_file():
            self.domain[_real(domain)] = self._read(domain, required=True)
        elif domain:
            for path in self._files(domain, YAML):
                self._offer_as_domain(path)
        for given in project.source.data or [project.root / "data"]:
            for path in self._files(given, (*YAML, ".json", ".md")):
                self._offer_as_data(path)
        own = list(self._documents)

        if "MultiProjectImporter" in self._importers():
            self._follow_imports(self.config, config.parent if config else project.root)
        elif self.config.get("imports"):
            message = "'imports' has no effect. Add: importers: [{name: MultiProjectImporter}]"
            self._problems.warning(locate(self.config, "imports"), message)
        self._follow_imports(project.bot_file, project.root)
        for path in dict.fromkeys([*own, *self.domain, *self.data]):
            if path not in self._tests and path not in self.json_nlu:
                self._report_unread_keys(path)

    def _importers(self) -> list[str]:
        names = []
        for document in (self.config, self._project.bot_file):
            for item, where in items(document, "importers", self._problems):
                name = str(item.get("name") if isinstance(item, dict) else item)
                names.append(name.rpartition(".")[2] if name.startswith("rasa.") else name)
                if names[-1] not in _BUILT_IN_IMPORTERS:
                    advice = "Save its data as YAML under data/, and remove it."
                    hint = did_you_mean(name, _BUILT_IN_IMPORTERS, advice)
                    self._problems.error(where, f"bothost cannot run the importer '{name}'. {hint}")
        return names

    def _follow_imports(self, config: Section, folder: Path) -> None:
        for item, where in items(config, "imports", self._problems):
            if not os.path.lexists(folder / str(item)):
                message = f"There is no '{item}' to import. Paths start at this file's folder."
                self._problems.warning(where, message)
            elif (target := _real(folder / str(item))) not in self._imported:
                self._imported.add(target)
                self._import(target)

    def _import(self, target: Path) -> None:
        for path in self._files(target, (*YAML, ".json")):
            if path.stem == "config" and path.suffix.lower() in YAML:
                self._follow_imports(self._project.read(path), path.parent)
            elif "tests" not in path.relative_to(target).parts:
                self._offer_as_data(path)
                if self._documents.get(_real(path), {}).keys() & set(DOMAIN_KEYS) - {"responses"}:
                    self._offer_as_domain(path)

    def _offer_as_domain(self, path: Path) -> None:
        if (document := self._read(path)).keys() & DOMAIN_KEYS:
            self.domain[_real(path)] = document

    def _offer_as_data(self, path: Path) -> None:
        if path.is_file() and not path.stat().st_size:
            self._problems.note(Where(self._name(path)), "This file is empty.")
        if path.suffix.lower() not in YAML:
            self._offer_other_format(path)
        elif _is_test(path, document := self._read(path)):
            message = "This is a test file, so nothing is learned from it. Move it to tests/."
            self._problems.warning(Where(self._name(path)), message)
            self._tests.add(_real(path))
        elif document.keys() & {*DATA_KEYS, FLOWS}:
            self.data[_real(path)] = document

    def _offer_other_format(self, path: Path) -> None:
        start = _start_of(path)
        is_json = path.suffix.lower() == ".json"
        if is_json and '"rasa_nlu_data"' in start:
            self.json_nlu[_real(path)] = self._read(path, required=True)
        elif _OTHER_FORMATS.search(start):
            # Rasa 3 passes over Markdown, but learns from other services' exports.
            report = self._problems.error if is_json else self._problems.warning
            advice = "Convert it to YAML, with: rasa data convert nlu -f yaml"
            report(Where(self._name(path)), f"NLU data in this format is not read. {advice}")

    def _read(self, path: Path, required: bool = False) -> Section:
        """Folders may hold YAML that is not the bot's, so only the bot's own must be valid."""
        if (real := _real(path)) not in self._documents:
            self._documents[real] = Section()
            try:
                self._documents[real] = read_yaml(path, self._name(path))
            except DocumentError as error:
                keys = set(re.findall(r"^(\w+):", _start_of(path), re.MULTILINE))
                if required or keys & _ALL_KEYS or not os.access(path, os.R_OK):
                    self._problems.error(error.where, error.message)
                    self.lost_definitions |= required or not keys.isdisjoint(DOMAIN_KEYS)
                else:
                    self._problems.warning(error.where, f"This file is skipped. {error.message}")
        return self._documents[real]

    def _name(self, path: Path) -> str:
        path, root = Path(os.path.abspath(path)), self._project.root  # noqa: PTH100
        return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)

    def _files(self, start: Path, suffixes: tuple[str, ...]) -> list[Path]:
        found = [start] if start.is_file() else sorted(walk(start), key=str)
        return [p for p in found if p.suffix.lower() in suffixes and _real(p) != self._bot_file]

    def _report_unread_keys(self, path: Path) -> None:
        document = self._documents[path]
        if path.stem in ("config", "credentials", "endpoints") and not document.keys() & _ALL_KEYS:
            return
        read = {
            *(DOMAIN_KEYS if path in self.domain else ()),
            *((*DATA_KEYS, FLOWS) if path in self.data else ()),
        }
        for key in document:
            if key in _ALL_KEYS - read:
                home = "the domain" if key in DOMAIN_KEYS else "a file under data/"
                message = f"'{key}' has no effect in this file. Move it to {home}."
                self._problems.warning(locate(document, key), message)
        if read:
            warn_of_unknown_keys(document, ["version", *_ALL_KEYS], self._problems)
        elif strangers := [key for key in document if key not in {"version", *_ALL_KEYS}]:
            hint = did_you_mean(strangers[0], _ALL_KEYS, "Move it out of this folder.")
            message = f"This file is skipped: '{strangers[0]}' is no part of a bot. {hint}"
            self._problems.warning(locate(document, strangers[0]), message)


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, this survives a link to itself."""
    return Path(os.path.realpath(path))


def walk(folder: Path, skipped_folders: Collection[str] = ()) -> Iterator[Path]:
    """Every file that is not hidden. Links are followed, each folder once."""
    seen = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        if (real := _real(Path(parent))) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(
            n for n in folders if not n.startswith(".") and n not in skipped_folders
        )
        yield from (Path(parent, name) for name in files if not name.startswith("."))


def _start_of(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(2**20)
    except OSError:
        return ""


def _is_test(path: Path, document: Section) -> bool:
    """The prefix is not enough: `test_drive.yml` may be about test drives."""
    if not path.name.startswith("test_"):
        return False
    return path.stem.startswith(("test_stories", "test_nlu")) or any(
        isinstance(step, dict) and "user" in step and "intent" in step
        for story in as_list(document.get("stories"))
        if isinstance(story, dict)
        for step in as_list(story.get("steps"))
    )
