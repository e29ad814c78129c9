"""Command lines as they stand in published Makefiles, Dockerfiles and CI files."""

import json
import logging
import os
import shlex
import tarfile

import pytest
from click.testing import CliRunner

from bothost.cli import main, serving
from bothost.testing import write_files

STORY = "stories: [{story: greet, steps: [intent: greet, action: %s]}]"
PROJECT = {
    "config.yml": "pipeline: [name: KeywordIntentClassifier]\npolicies: [name: MemoizationPolicy]",
    "domain.yml": "intents: [greet, bye]\nresponses: {utter_hi: [text: Hi], utter_bye: [text: By]}",
    "endpoints.yml": "version: '3.1'",
    "credentials.yml": "rest:\nsocketio:",
    "data/nlu.yml": 'nlu:\n- {intent: greet, examples: "- hi\\n- hi you\\n- oh hi"}\n'
    '- {intent: bye, examples: "- bye\\n- bye now\\n- ok bye"}',
    "data/stories.yml": STORY % "utter_hi",
    "tests/test_stories.yml": STORY % "utter_hi",
}


@pytest.fixture
def bothost(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, PROJECT))
    monkeypatch.setattr(logging.root, "handlers", [logging.NullHandler()])

    def bothost(line, status=0, **options):
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False, **options)
        assert result.exit_code == status, result.output
        return result

    yield bothost
    logging.getLogger("bothost").setLevel(logging.NOTSET)
    for handler in logging.root.handlers:
        handler.close()


@pytest.fixture
def served(bothost, monkeypatch):
    """What `bothost run` would serve, and how. Nothing listens, as it would be on every address."""
    calls = []
    monkeypatch.setattr(serving, "serve", lambda *arguments: calls.append(arguments))
    return lambda flags: bothost(f"run {flags}") and calls.pop()


@pytest.mark.parametrize(
    "line",
    [
        "train -vv --domain domain.yml --data data --out models --force",
        "train --data data/nlu.yml data/stories.yml --augmentation 0 --quiet",
        "train nlu -u data/nlu.yml -c config.yml",
        "train core -s data/stories.yml -d domain.yml",
        "train --data data .",
        "data validate -vv --data data/ -vv",
        "data validate stories --max-history 10 --fail-on-warnings",
        "test --fail-on-prediction-errors --no-plot",
        "test -s tests -u /dev/null --fail-on-prediction-errors -vv",
        "test core --stories tests/test_stories.yml --e2e",
        "test nlu",
        "test nlu -f 3 --cross-validation --config config.yml",
        "shell -m models/ -v --endpoints endpoints.yml --port 5005",
    ],
)
def test_a_line_runs(bothost, line):
    bothost(line)


def test_help_lists_only_bothosts_own_commands(bothost):
    listed = [line.split()[0] for line in bothost("--help").output.split("\n") if line[:2] == "  "]
    assert not {"run", "data"} & set(listed)
    assert "--force" in bothost("train --help").output


def test_a_bot_in_a_folder_named_nlu_is_still_trained(bothost, tmp_path):
    write_files(tmp_path / "nlu", PROJECT)
    bothost("train nlu")
    assert (tmp_path / "nlu/.bothost/model.zip").is_file()


def test_train_nlu_does_not_fail_over_the_stories(bothost, tmp_path):
    write_files(tmp_path, {"data/stories.yml": STORY % "action_lost"})
    bothost("train", 1)
    bothost("train nlu")
    assert json.loads(bothost("shell nlu", input="hi\n").stdout)["intent"]["name"] == "greet"


def test_shell_nlu_prints_the_parse(bothost):
    assert json.loads(bothost("shell nlu", input="bye\n").stdout)["intent"]["name"] == "bye"


def test_a_folder_means_its_newest_model(bothost, tmp_path):
    bothost("train --out built --fixed-model-name b")
    write_files(tmp_path, {"domain.yml": PROJECT["domain.yml"].replace("Hi", "Hello")})
    bothost("train --out built --fixed-model-name a")
    assert "Hello" in bothost("shell -m built", input="hi").stdout
    assert "Hi" in bothost("shell -m built/b.tar.gz", input="hi").stdout
    os.utime(tmp_path / "built/a.tar.gz", (0, 0))
    assert "Hi" in bothost("shell --model built", input="hi").stdout


def test_what_train_made_is_used_without_its_flags(bothost, served, tmp_path):
    (tmp_path / "domain.yml").rename(tmp_path / "other.yml")
    bothost("train --domain other.yml")
    bothost("test core --fail-on-prediction-errors")
    for flags in ("", "-m models"):
        assert served(flags)[0].source.model == tmp_path / ".bothost/model.zip"


def test_a_model_of_rasas_is_named_as_such(bothost, served, tmp_path):
    (tmp_path / "models").mkdir()
    tarfile.open(tmp_path / "models/old.tar.gz", "w:gz").close()
    for line in ("shell -m models", "test -m models/old.tar.gz"):
        assert "a model that Rasa has trained" in bothost(line, 1).output
    assert served("")[0].source.model is None


def test_a_failed_story_sets_the_status_as_in_rasa(bothost, tmp_path):
    write_files(tmp_path, {"tests/test_stories.yml": STORY % "utter_bye"})
    assert "--fail-on-prediction-errors" in bothost("test core").output
    bothost("test core --fail-on-prediction-errors", 1)
    bothost("test nlu --fail-on-prediction-errors")
    bothost("test --out results --nlu data/nlu.yml --cross-validation -f 3", 1)
    assert {"tests.xml", "nlu.html"} < {path.name for path in (tmp_path / "results").iterdir()}


def test_data_validate_checks_the_data_alone(bothost, tmp_path):
    write_files(tmp_path, {"endpoints.yml": "tracker_store: {type: sql, url: '${NOT_SET}'}"})
    bothost("data validate")
    write_files(tmp_path, {"data/more.yml": "nlu: [{intent: odd, examples: '- odd'}]"})
    bothost("data validate")
    bothost("data validate --fail-on-warnings", 1)


def test_run_listens_as_rasa_does_unless_the_api_would_be_open(bothost, served):
    exposure = served('-p 5006 --cors "*" https://a.example --debug')[1].exposure
    assert (exposure.host, exposure.port) == ("0.0.0.0", 5006)
    assert exposure.cors == ("*", "https://a.example")
    assert served("--enable-api")[1].exposure.host == "127.0.0.1"
    assert served("--enable-api -t secret")[1].exposure.host == "0.0.0.0"
    assert served("--enable-api --jwt-secret secret")[1].exposure.host == "0.0.0.0"
    assert "it listens on 0.0.0.0" in bothost("run --help").output
    assert "--auth-token" in bothost("run --enable-api -i 0.0.0.0", 1).output


@pytest.mark.parametrize("flags", ["''", "a --jwt-method none", "a --jwt-method RS256"])
def test_a_key_that_could_check_no_jwt_is_refused(bothost, served, flags):
    assert "--jwt-" in bothost(f"run -i 127.0.0.1 --jwt-secret {flags}", 1).output


def test_run_chooses_channels_as_rasa_does(served, tmp_path):
    assert served("")[1].channel is None
    assert served("--connector socketio")[1].channel == "socketio"
    (tmp_path / "credentials.yml").unlink()
    assert served("")[1].channel == "rest"
