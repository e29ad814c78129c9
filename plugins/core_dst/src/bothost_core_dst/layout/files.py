"""Find a project's files, and sort them by what they hold."""

import os
import re
from collections.abc import Iterator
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
_OURS = re.compile(rf"^(\ufeff)?({'|'.join(DATA_KEYS + DOMAIN_KEYS)}):", re.MULTILINE)
_BUILT_IN_IMPORTERS = ("RasaFileImporter", "MultiProjectImporter")


def find_domain(project: Project) -> Path | None:
    folder = project.root / "domain"
    return project.find("domain", project.source.domain) or (folder if folder.is_dir() else None)


class Files:
    """The documents of a project, each read once. `bot.yml` is not among them."""

    def __init__(self, project: Project) -> None:
        self.config = Section()
        self.domain: dict[Path, Section] = {}
        self.data: dict[Path, Section] = {}
        self._project = project
        self._problems = project.problems
        self._documents: dict[Path, Section] = {}
        self._imported = {project.root}
        self._bot_file = project.find("bot")

    def gather(self) -> None:
        project = self._project
        if config := project.find("config", project.source.config):
            self.config = project.read(config)
        if (domain := find_domain(project)) and domain.is_file():
            self.domain[domain.resolve()] = self._documents[domain.resolve()] = project.read(domain)
        elif domain:
            for path in self._yaml_files(domain):
                self._offer_as_domain(path)
        for given in project.source.data or [project.root / "data"]:
            for path in self._yaml_files(given):
                self._offer_as_data(path)
        strays = list(self._documents)

        if "MultiProjectImporter" in self._importers():
            self._follow_imports(self.config, config.parent if config else project.root)
        elif self.config.get("imports"):
            message = "'imports' has no effect. Add: importers: [{name: MultiProjectImporter}]"
            self._problems.warning(locate(self.config, "imports"), message)
        self._follow_imports(project.bot_file, project.root)
        for path in dict.fromkeys([*strays, *self.domain, *self.data]):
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
            target = Path(os.path.realpath(folder / str(item).replace("\0", "")))
            if target in self._imported:
                continue
            self._imported.add(target)
            if not os.path.lexists(target):
                message = f"There is no '{item}' to import. Paths start at this file's folder."
                self._problems.warning(where, message)
                continue
            for path in self._yaml_files(target):
                if path.stem == "config":
                    self._follow_imports(self._project.read(path), path.parent)
                elif "tests" not in path.relative_to(target).parts:
                    self._offer_as_data(path)
                    if path not in self.data:
                        self._offer_as_domain(path)

    def _offer_as_domain(self, path: Path) -> None:
        document = self._read(path)
        if document.keys() & DOMAIN_KEYS:
            self.domain[path.resolve()] = document

    def _offer_as_data(self, path: Path) -> None:
        document = self._read(path)
        if _is_test(path, document):
            message = "This is a test file, so nothing is learned from it. Move it to tests/."
            self._problems.warning(Where(self._name(path)), message)
            del self._documents[path.resolve()]
        elif document.keys() & DATA_KEYS:
            self.data[path.resolve()] = document

    def _read(self, path: Path) -> Section:
        """Folders may hold YAML that is not the bot's, so only the bot's own must be valid."""
        if (key := path.resolve()) not in self._documents:
            self._documents[key] = Section()
            try:
                self._documents[key] = read_yaml(path, self._name(path))
            except DocumentError as error:
                if _seems_ours(path):
                    self._problems.error(error.where, error.message)
                else:
                    self._problems.warning(error.where, f"This file is skipped. {error.message}")
        return self._documents[key]

    def _name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._project.root)).as_posix()

    def _yaml_files(self, start: Path) -> list[Path]:
        found = [start] if start.is_file() else sorted(_walk(start), key=str)
        return [path for path in found if path.suffix.lower() in YAML and path != self._bot_file]

    def _report_unread_keys(self, path: Path) -> None:
        document = self._documents[path]
        read = {"version", *(DOMAIN_KEYS if path in self.domain else ())}
        read.update(DATA_KEYS if path in self.data else ())
        for key in document:
            if key not in read and key in DOMAIN_KEYS + DATA_KEYS:
                home = "the domain" if key in DOMAIN_KEYS else "a file under data/"
                message = f"'{key}' has no effect in this file. Move it to {home}."
                self._problems.warning(locate(document, key), message)
        if path.stem not in ("config", "credentials", "endpoints"):
            warn_of_unknown_keys(document, ["version", *DOMAIN_KEYS, *DATA_KEYS], self._problems)


def _walk(folder: Path) -> Iterator[Path]:
    """Every file that is not hidden. Links are followed, each folder once."""
    seen = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in files if not name.startswith("."))


def _seems_ours(path: Path) -> bool:
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return _OURS.search(file.read(2**20)) is not None
    except OSError:
        return True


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
