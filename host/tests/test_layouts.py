"""One layout is primary, the others add to it, and their order is declared."""

from types import SimpleNamespace

import pytest

from bothost import BotError, hookimpl
from bothost._loading.plugins import PluginRegistry
from bothost.app import read_project
from bothost.parts import Spec
from bothost.project import Layout, Source
from bothost.testing import write_files

MODEL = "llms: {main: {model: m, apibase: 'http://127.0.0.1'}}\n"
RASA = {"domain.yml": "intents: [greet]"}
AGENT = {"agent.yml": "system: {name: Ada}", "endpoints.yml": MODEL}
FLOW = {"flow.yml": "steps: [say: Hi]", "bot.yml": MODEL + "workflows: {flow: flow.yml}"}
TASK = {"task.yml": "description: Talk", "agents/a/bot.yml": ""}


def adding(name, is_whole=False, after=()):
    """A layout that adds a policy of its name."""
    members = {
        "after": frozenset(after),
        "recognises": lambda self: is_whole,
        "read": lambda self: self.project.blueprint.policies.append(Spec(name)),
    }
    return type(name, (Layout,), members)


def read(folder, files, **layouts):
    plugin = SimpleNamespace(register_layouts=hookimpl(lambda: layouts))
    return read_project(Source(write_files(folder, files)), PluginRegistry(extra={"mine": plugin}))


def policies(project):
    return [spec.type for spec in project.blueprint.policies]


@pytest.mark.parametrize(
    ("files", "primary"),
    [
        ({"bot.yml": ""}, None),
        (RASA, "rasa"),
        (AGENT, "agent"),
        (FLOW, "workflow"),
        (TASK, "task"),
        (RASA | AGENT, "rasa"),
        (RASA | FLOW, "rasa"),
        (AGENT | FLOW, "agent"),
    ],
)
def test_the_source_chooses_the_format(tmp_path, files, primary):
    project = read(tmp_path, files)
    assert project.format == primary
    assert "formats" not in str(project.problems.of("warning"))


def test_two_formats_that_do_not_build_on_each_other_are_explained(tmp_path):
    warnings = read(tmp_path, RASA | TASK).problems.of("warning")
    assert "formats: rasa, task. They are read as one, with rasa" in str(warnings)


def test_the_primary_goes_first_and_the_rest_as_declared(tmp_path):
    layouts = {"a": adding("a", after=["b", "absent"]), "b": adding("b"), "c": adding("c", True)}
    assert policies(read(tmp_path, {}, **layouts)) == ["c", "b", "a"]
    with pytest.raises(BotError, match="a, b wait for each other"):
        read(tmp_path, {}, a=adding("a", after=["b"]), b=adding("b", after=["a"]))


def test_a_workflow_keeps_what_others_added_and_gets_no_agent(tmp_path):
    project = read(tmp_path, FLOW, mine=adding("Guard"))
    assert policies(project) == ["Guard", "WorkflowPolicy"]
    assert not any(spec.type.startswith("llm") for spec in project.blueprint.actions.values())


def test_an_export_does_not_read_its_neighbour(tmp_path):
    files = {"bot.json": "{}", "credentials.yml": "[", "bot.yml": "rules: 5\nagent: 5\nrest:"}
    project = read_project(Source(write_files(tmp_path, files) / "bot.json"))
    assert (project.problems.of("error"), project.connections.channels) == ([], {})
    assert policies(project) == ["WorkflowPolicy"]
    assert project.state_folder != read_project(Source(tmp_path)).state_folder
