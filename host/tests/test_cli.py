import json
import re
import zipfile

import pytest
from click.testing import CliRunner

from bothost.cli import main
from bothost.testing import write_files

FILES = {
    "config.yml": """
pipeline: [name: KeywordIntentClassifier, {name: FallbackClassifier, threshold: 0.5}]
policies: [name: RulePolicy, name: MemoizationPolicy]
""",
    "domain.yml": """
intents: [hello, bye]
responses:
  utter_hello: [{text: Hello, buttons: [{title: Leave, payload: /bye}]}]
  utter_bye: [text: Goodbye]
""",
    "data/nlu.yml": "nlu:\n- intent: hello\n  examples: |\n    - hi\n    - hello\n",
    "data/stories.yml": """
stories:
- {story: s, steps: [intent: hello, action: utter_hello, intent: bye, action: utter_bye]}
""",
}
POLICIES = {"RulePolicy", "MemoizationPolicy"}


def run(*arguments, **options):
    return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False, **options)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def trained(result):
    assert result.exit_code == 0, result.output
    return set(re.findall(r"(\w+): trained", result.output))


@pytest.fixture
def bot(tmp_path):
    return write_files(tmp_path / "bot", FILES)


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("domain.yml", "Goodbye", "See you", set()),
        ("data/stories.yml", "stories:", "# a comment\n\nstories:", set()),
        ("config.yml", "0.5", "0.6", set()),
        ("data/stories.yml", "action: utter_bye", "action: utter_hello", POLICIES),
        ("data/nlu.yml", "- hi", "- howdy", {"KeywordIntentClassifier"}),
        (
            "config.yml",
            "name: RulePolicy",
            "{name: RulePolicy, restrict_rules: false}",
            {"RulePolicy"},
        ),
    ],
)
def test_an_edit_retrains_only_what_it_touches(bot, file, old, new, expected):
    assert trained(run("train", bot)) == {*POLICIES, "KeywordIntentClassifier"}
    edit(bot / file, old, new)
    result = run("train", bot)
    assert trained(result) == expected
    assert result.output.count(": cached") == 3 - len(expected)


def test_the_shell_trains_and_sees_edits(bot):
    assert "Bot: Hello\n  [1] Leave\nBot: Goodbye\n" in run("shell", bot, input="hi\n1\n").stdout
    edit(bot / "domain.yml", "Goodbye", "See you")
    assert "See you" in run("shell", bot, input="hi\n\n/bye\n/stop\nhi\n").stdout


def test_the_same_bot_gives_the_same_archive_with_no_secrets(bot, monkeypatch):
    monkeypatch.setenv("KEY", "hush")
    (bot / "endpoints.yml").write_text(
        "action_endpoint: {url: 'http://127.0.0.1:1', token: '${KEY}'}"
    )
    run("train", bot)
    first = (bot / ".bothost/model.zip").read_bytes()
    assert len(trained(run("train", bot, "--force"))) == 3
    assert (bot / ".bothost/model.zip").read_bytes() == first
    assert b"hush" not in first


def test_an_archive_is_all_that_serving_needs(bot, tmp_path):
    run("train", bot)
    model = (bot / ".bothost/model.zip").rename(tmp_path / "model.zip")
    (tmp_path / "empty").mkdir()
    result = run("shell", tmp_path / "empty", "--model", model, input="hi\n")
    assert "Hello" in result.stdout
    assert not trained(result)
    with zipfile.ZipFile(model) as archive:
        plan = json.loads(archive.read("manifest.json"))["plan"]
    assert plan["train"]["RulePolicy"] == ["stories"]
    assert plan["predict"]["FallbackClassifier"] == ["KeywordIntentClassifier"]


@pytest.mark.parametrize(
    ("manifest", "complaint"),
    [(None, "not a zip"), ('{"format": 99}', "format 99"), (" " * 2**20, "20 times its size")],
    ids=range(3),
)
def test_a_bad_archive_is_refused_but_a_bad_cache_is_not(bot, manifest, complaint):
    model = write_files(bot, {".bothost/model.zip": "junk"}) / ".bothost/model.zip"
    if manifest:
        with zipfile.ZipFile(model, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("manifest.json", manifest)
    result = run("shell", bot, "--model", model)
    assert result.exit_code == 1
    assert complaint in result.stderr
    assert len(trained(run("train", bot))) == 3


@pytest.mark.parametrize(("graph", "source"), [("train", "stories"), ("predict", "dialogue")])
def test_graphs_are_printed_as_mermaid(bot, graph, source):
    drawing = run("train", bot, "--graph", graph).stdout
    ids = {label: id_ for id_, label in re.findall(r'(n\d+)\(?\["(\w+)"', drawing)}
    assert drawing.startswith("flowchart TD")
    assert f"{ids[source]} --> {ids['RulePolicy']}" in drawing


@pytest.mark.parametrize("command", ["validate", "train", "serve", "shell"])
def test_mistakes_come_together_before_any_training(bot, command):
    (bot / "bot.yml").write_text("language: en")  # or, as in Rasa, the response would be optional
    edit(bot / "data/stories.yml", "utter_bye", "utter_bey")
    edit(bot / "config.yml", "MemoizationPolicy", "MemorizationPolicy")
    edit(bot / "config.yml", "0.5", "high")
    result = run(command, bot)
    assert result.exit_code == 1
    assert re.search(r"data/stories.yml:3: .*Did you mean 'utter_bye'", result.stderr)
    assert re.search(r"config.yml:3: .*Did you mean 'MemoizationPolicy'", result.stderr)
    assert re.search(r"config.yml:2: 'threshold' should be a valid number", result.stderr)
    assert not (bot / ".bothost").exists()


def test_init_writes_a_valid_bot_and_overwrites_nothing(tmp_path):
    assert run("init", tmp_path).exit_code == 0
    assert "No mistakes" in run("validate", tmp_path).stdout
    assert "already has" in run("init", tmp_path).stderr
    assert "Did you mean 'basic'" in run("init", tmp_path / "new", "--template", "basik").stderr


def test_the_api_needs_a_token_off_loopback(bot):
    result = run("serve", bot, "--host", "bot.invalid", "--enable-api")
    assert result.exit_code == 1
    assert "--auth-token" in result.stderr


def test_training_mends_a_damaged_archive(bot):
    run("train", bot)
    model = bot / ".bothost/model.zip"
    model.write_bytes(model.read_bytes().replace(b'"detours"', b'"detoure"'))
    assert "RulePolicy" in trained(run("train", bot))
