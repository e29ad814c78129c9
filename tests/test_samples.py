"""Real Rasa projects train, answer and pass their own test stories, as they are."""

import json
import shutil
import socket

import pytest

from bothost.app import read_project
from bothost.project import Source
from bothost_workbench.testing.run import Options, run_tests

# A text that is not among the project's examples, its intent, and the response that it gets.
FREE_TEXTS = {
    "envirocar": ("are you a bot or a human?", "bot_challenge", "utter_iamabot"),
    "financial-demo": ("tell me, are you a bot?", "check_human", "utter_bot"),
    "helpdesk-assistant": ("are you a bot or a human?", "bot_challenge", "utter_iamabot"),
    "insurance-demo": ("are you a bot or a human?", "bot_challenge", "utter_iamabot"),
    "perfectfit-nl": ("wat is mijn stappendoel", "doel_intent", "utter_idle_commands_today_steps"),
    "ptbr-boilerplate": ("olá, bom dia para você", "cumprimentar", "utter_cumprimentar"),
    "rasa-demo": ("put me on your newsletter please", "signup_newsletter", "utter_can_do"),
    "shadiao-zh": ("请问你是机器人吗", "bot_challenge", "utter_iamabot"),
    "sincere-bot": ("ma sei un bot?", "bot_challenge", "utter_iamabot"),
    "travy-de": ("ich brauche bitte Hilfe", "get_help", "utter_help"),
}
TEST_STORIES = {
    "financial-demo": 48,
    "helpdesk-assistant": 12,
    "insurance-demo": 6,
    "rasa-demo": 25,
}


@pytest.fixture(scope="module")
def closed_port():
    """Held, and never listened on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def project(name, shared, tmp_path, closed_port):
    """A copy whose training cannot reach a Duckling server that happens to run on this machine."""
    folder = shutil.copytree(
        shared(f"samples/rasa/{name}"), tmp_path / name, copy_function=shutil.copyfile
    )
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o700)
    config = folder / "config.yml"
    config.write_bytes(
        config.read_bytes().replace(b"localhost:8000", b"127.0.0.1:%d" % closed_port)
    )
    return read_project(Source(folder))


@pytest.mark.parametrize("name", FREE_TEXTS)
def test_a_sample_answers_free_text_and_passes_its_stories(name, project, tmp_path):
    text, intent, response = FREE_TEXTS[name]
    assert text.lower() not in {example.text.lower() for example in project.nlu.examples}
    step = {"user": text, "intent": intent, "bot_includes": {"response": response}}
    custom = [action for action, spec in project.blueprint.actions.items() if spec.type == "custom"]
    test = {"conversation": name, "stubs": {action: {} for action in custom}, "steps": [step]}
    (tmp_path / "test.yml").write_text(json.dumps({"conversations": [test]}))

    [case] = run_tests(project, Options((tmp_path / "test.yml",))).conversations.cases
    assert case.passed, case.lines

    if name in TEST_STORIES:
        stories = run_tests(project, Options(dialogue_only=True)).stories
        assert [case for case in stories.cases if not case.passed] == []
        assert stories.total == TEST_STORIES[name]
