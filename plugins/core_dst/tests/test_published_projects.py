"""What published Rasa projects hold, and Rasa accepts. The bots are model-written."""

import pytest
from click.testing import CliRunner

from bothost.cli import main
from bothost.testing import write_files

DOMAIN = "intents: [greet]\nresponses: {utter_greet: [text: Hello]}\n"
STEPS = "steps: [intent: greet, action: utter_greet]"
BOT = {
    "config.yml": "pipeline: []\npolicies: [name: RulePolicy]\n",
    "domain.yml": DOMAIN,
    "data/rules.yml": f"rules: [{{rule: greet, {STEPS}}}]",
    "tests/test_stories.yml": f"stories: [{{story: greet, {STEPS}}}]",
}


@pytest.fixture
def run(tmp_path):
    def run(command, files, without=None):
        write_files(tmp_path, {k: text for k, text in (BOT | files).items() if k != without})
        return CliRunner().invoke(main, [command, str(tmp_path)])

    return run


@pytest.mark.parametrize(
    ("file", "text", "key"),
    [
        ("endpoints.yml", 'version: "3.1"', "version"),
        ("endpoints.yml", "health: {port: 1}", "health"),
        ("endpoints.yml", "socketio: {cors: '*'}", "socketio"),
        ("endpoints.yml", "action_endpoint: {url: 'http://127.0.0.1:1', retries: 2}", "retries"),
        ("endpoints.yml", "tracker_store: {type: SQL, db: a.db, query: {driver: x}}", "query"),
        ("endpoints.yml", "tracker_store: {type: SQLTrackerStore, dialect: , pool: 2}", "pool"),
        ("endpoints.yml", "tracker_store: {db: a.db}", "tracker_store"),
        ("endpoints.yml", "lock_store: {type: redis, url: 127.0.0.1, port: 1, odd: 1}", "odd"),
        ("credentials.yml", "rest: {url: 'http://127.0.0.1:1', cors: ['*']}", "url"),
        ("credentials.yml", "socketio: {session_persistence: , cors: '*'}", "cors"),
        ("domain.yml", "entities: [size: [small, large]]\n" + DOMAIN, "size"),
        ("domain.yml", DOMAIN.replace("[greet]", "[greet: {triggers: utter_greet}]"), "triggers"),
    ],
)
def test_a_key_that_rasa_ignores_is_a_warning(run, file, text, key):
    result = run("validate", {file: text})
    assert result.exit_code == 0, result.output
    assert any(f"{file}:1: " in line and f"'{key}'" in line for line in result.stderr.split("\n"))


@pytest.mark.parametrize(("policy", "status"), [("MemoizationPolicy", 0), ("TEDPolicy", 1)])
def test_a_storys_undefined_response_stops_only_what_it_stops_in_rasa(run, policy, status):
    files = {
        "config.yml": f"pipeline: []\npolicies: [name: {policy}]",
        "data/rules.yml": "stories: [{story: a, steps: [intent: greet, action: utter_lost]}]",
    }
    result = run("train", files)
    assert result.exit_code == status
    assert "'utter_lost' is not defined" in result.output


def test_the_same_key_in_bot_yml_is_a_mistake(run):
    result = run("validate", {"bot.yml": "rest: {url: x}"})
    assert result.exit_code == 1
    assert "bot.yml:1: There is no setting 'url'" in result.output


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("endpoints.yml", "action_endpoint: {url: '${NOT_SET}'}"),
        ("endpoints.yml", "action_endpoint: somewhere"),
        ("endpoints.yml", "tracker_store: {url: '${NOT_SET}'}"),
        ("endpoints.yml", "tracker_store: {type: dynamo}"),
        ("endpoints.yml", "lock_store: {type: locks.Own}"),
        ("endpoints.yml", "event_broker: {type: brokers.Own, url: '${NOT_SET}'}"),
        ("endpoints.yml", "nlg: {url: 'http://127.0.0.1:1'}"),
        ("endpoints.yml", "a: [b"),
        ("credentials.yml", "facebook: {secret: '${NOT_SET}'}"),
        ("credentials.yml", "a: [b"),
    ],
)
def test_train_and_test_do_not_fail_over_a_connection_that_they_do_not_open(run, file, text):
    assert run("validate", {file: text}).exit_code == 1
    for command in ("train", "test"):
        result = run(command, {file: text})
        assert result.exit_code == 0, result.output


@pytest.mark.parametrize("path", ["domains/all.yml", "data/domain.yml", "domain_en.yml"])
def test_a_domain_in_another_place_is_one_mistake(run, path):
    result = run("validate", {path: DOMAIN}, without="domain.yml")
    assert "has a mistake" in result.output
    assert f"It may be in {path.removesuffix('/all.yml')}. Name its" in result.output


def test_a_configuration_under_another_name_gets_a_note(run):
    result = run("validate", {"en_config.yml": "language: en"}, without="config.yml")
    assert result.exit_code == 0
    assert "Name one of en_config.yml with --config" in result.output
