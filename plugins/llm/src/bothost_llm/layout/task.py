"""COTA's `task.yml`: several agents, each a bot in a folder under `agents/`."""

from bothost import BotError
from bothost.documents import Where, locate
from bothost.parts import Spec
from bothost.project import Layout, Project
from bothost_llm.layout.shapes import section_at

TASK_ACTION = "action_run_task"
LONG_TURN_SECONDS = 1_800


def allow_long_turns(project: Project) -> None:
    """For a turn that holds whole conversations, each of whose turns has the usual limit."""
    if "turn_seconds" not in section_at(project.endpoints, "limits"):
        project.connections.limits.turn_seconds = LONG_TURN_SECONDS


class TaskLayout(Layout):
    def recognises(self) -> bool:
        project = self.project
        has_agents = project.source.path.is_dir() and (project.root / "agents").is_dir()
        return has_agents and project.find("task") is not None

    def read_connections(self) -> None:
        if not self.recognises():
            return
        allow_long_turns(self.project)
        root = self.project.root
        folders = sorted({file.parent for file in root.glob("agents/*/*.y*ml")})
        if not folders:
            raise BotError("The task has no agents. Give each a bot's folder under agents/.")
        paths = {folder.name: folder.relative_to(root).as_posix() for folder in folders}
        self.project.connections.services["agents"] = {
            name: Spec("folder", {"path": path}, Where(path)) for name, path in paths.items()
        }

    def read(self) -> None:
        project = self.project
        if self.recognises() and (path := project.find("task")):
            from bothost_llm.layout.actions import as_template

            task = project.read(path)
            if isinstance(task.get("prompt"), str):
                task["prompt"] = as_template(task["prompt"], locate(task, "prompt"), project)
            project.blueprint.actions[TASK_ACTION] = Spec("llm_task", task, Where(path.name))
            project.blueprint.policies.append(Spec("OpeningPolicy", {"action": TASK_ACTION}))
