"""Say so when a project keeps its domain or its configuration under another name."""

from bothost.documents import Where
from bothost.project import Project
from bothost_core_dst.layout.files import YAML, Files


def report_missing_files(project: Project, files: Files) -> None:
    if not (files.domain or files.lost_definitions) and (project.stories or project.rules):
        files.lost_definitions = True
        found = _named_like(project, "domain")
        example = f" It may be in {_listed(found)}." if found else ""
        advice = "Name its file or folder with --domain."
        project.problems.error(None, f"The stories and rules have no domain.{example} {advice}")
    has_config = project.find("config", project.source.config)
    if not has_config and (found := _named_like(project, "config")):
        fact = "There is no config.yml, so the default pipeline and policies are used."
        project.problems.note(
            Where(found[0]), f"{fact} Name one of {_listed(found)} with --config."
        )


def _named_like(project: Project, word: str) -> list[str]:
    """The YAML files, and the folders that hold some, at the top or one folder down."""
    paths = [*sorted(project.root.glob(f"*{word}*")), *sorted(project.root.glob(f"*/*{word}*"))]
    names = [
        path.relative_to(project.root).as_posix()
        for path in paths
        if path.suffix in YAML or any(path.glob("*.y*ml"))
    ]
    return [
        name
        for name in names
        if not name.startswith(".") and name.split("/")[0] not in set(names) - {name}
    ]


def _listed(names: list[str]) -> str:
    return ", ".join(names[:5])
