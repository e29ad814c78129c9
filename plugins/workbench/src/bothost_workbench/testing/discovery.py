"""Find a bot's test files and read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bothost.documents import Section, locate
from bothost.hints import did_you_mean
from bothost.parts import Blueprint
from bothost.problems import Problems
from bothost.project import Project
from bothost.training_data import Example, Story
from bothost_core_dst.layout import read_nlu, read_stories, walk
from bothost_workbench.testing import e2e
from bothost_workbench.testing.e2e import E2eCase
from bothost_workbench.testing.script import Script, read_scripts

_KINDS = ("conversations", "stories", "nlu", "test_cases")
_KEYS = (*_KINDS, "stubs", "version", *e2e.KEYS)
_FOLDERS = ("tests", "e2e_tests", "e2e_test")
_INSTALLED = ("node_modules", "site-packages")  # packages bring test files of their own


@dataclass(frozen=True)
class Tests:
    stories: list[Story]
    scripts: list[Script]
    examples: list[Example]
    e2e: list[E2eCase]


def find_documents(project: Project, paths: Sequence[Path]) -> list[Section]:
    """The files that hold tests, among `paths` or else among the bot's own."""
    given = [file for path in paths for file in _yaml_files(path)]
    files = given if paths else _own_test_files(project)
    documents = [project.read(file) for file in {file.resolve(): file for file in files}.values()]
    for document in documents:
        _check_keys(document, project.problems)
    return [document for document in documents if document.keys() & _KINDS]


def _check_keys(document: Section, problems: Problems) -> None:
    """A misspelt key is an error, lest its tests pass unrun. Another tool's file is let be."""
    has_tests = bool(document.keys() & _KINDS)
    unknown = [key for key in document if key not in _KEYS]
    for key in unknown:
        hint = did_you_mean(key, _KEYS, " ").strip()
        message = f"'{key}' is no kind of test"
        if hint and (has_tests or isinstance(document[key], list)):
            problems.error(locate(document, key), f"{message}. {hint}")
        elif key == unknown[0]:
            advice = f"Use one of: {', '.join(_KINDS)}."
            problems.warning(locate(document, key), f"{message}, and is skipped. {advice}")


def read_tests(documents: list[Section], blueprint: Blueprint, project: Project) -> Tests:
    problems, domain = project.problems, blueprint.domain
    tests = Tests(
        [story for document in documents for story in read_stories(document, domain, problems)],
        [
            script
            for document in documents
            for script in read_scripts(document, blueprint, problems)
        ],
        read_nlu(documents, problems).examples,
        [
            case
            for document in documents
            if "test_cases" in document
            for case in e2e.read_cases(document, _conftests(document, project), problems)
        ],
    )
    for example in {example.intent: example for example in reversed(tests.examples)}.values():
        if example.intent not in domain.intents:
            hint = did_you_mean(example.intent, domain.intents, " ")
            problems.warning(example.where, f"The bot has no intent '{example.intent}'. {hint}")
    return tests


def _conftests(document: Section, project: Project) -> list[Section]:
    """Those of a test file's folders, from the bot's own inwards."""
    path = project.root / document.places["test_cases"].file
    folders = [folder for folder in path.parents if folder.is_relative_to(project.root)]
    files = (folder / "conftest.yml" for folder in reversed(folders or [path.parent]))
    return [project.read(file) for file in files if file.is_file()]


def _own_test_files(project: Project) -> list[Path]:
    root = project.root
    # A bot that is one file may lie in any folder, among other things.
    near = sorted(root.glob("*.y*ml")) if project.source.path.is_file() else _yaml_files(root)
    learnt: list[Example | Story] = [*project.nlu.examples, *project.stories, *project.rules]
    training = {root / name for name in {item.where.file for item in learnt if item.where}}
    named = [file for file in near if file.name.startswith("test_") and file not in training]
    return [*(file for name in _FOLDERS for file in _yaml_files(root / name)), *named]


def _yaml_files(start: Path) -> list[Path]:
    if start.is_file():
        return [start]
    found = (file for file in walk(start, _INSTALLED) if file.suffix.lower() in (".yml", ".yaml"))
    return sorted(found, key=lambda file: (file.parent, file.name))
