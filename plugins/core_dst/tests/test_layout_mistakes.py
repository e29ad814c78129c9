"""Each mistake is reported at its own line, and none is a crash."""

import copy
import random
from pathlib import Path

import pytest
import yaml

from bothost._loading.plugins import PluginRegistry
from bothost.app import read_project
from bothost.project import Source
from bothost.testing import write_files

HELPDESK = Path(__file__).parents[3] / "examples/helpdesk"
DOMAIN = "intents: [greet]\nresponses: {utter_hello: [text: Hi]}\n"


def rule(*steps):
    return "rules:\n- rule: r\n  steps:\n  - intent: greet\n" + "".join(f"  {s}\n" for s in steps)


def slot(*lines):
    return "slots:\n  s:\n" + "".join(f"    {line}\n" for line in lines)


def mapping(text):
    return slot("type: text", "mappings:", f"- {text}")


def example(line):
    return f"nlu:\n- intent: greet\n  examples: |\n    - hi\n    {line}\n"


ERRORS = [
    ("data/r.yml:5", rule("- action: utter_helo"), "Did you mean 'utter_hello'?"),
    ("data/r.yml:5", rule("- action: action_pay"), "Add it under 'actions:'"),
    ("data/r.yml:5", rule("- active_loop: a_form"), "The form 'a_form' is not defined"),
    ("data/r.yml:5", rule("  action: utter_hello"), "two steps"),
    ("data/r.yml:5", rule("- acton: utter_hello"), "Did you mean 'action'?"),
    ("data/r.yml:5", rule("- utter_hello"), "- action: "),
    ("data/r.yml:5", rule("- checkpoint: c"), "cannot stand in a rule"),
    ("data/r.yml:5", rule("conditions: []"), "Did you mean 'condition'?"),
    ("data/r.yml:5", rule("wait_for_user_input: no"), "true or false"),
    ("data/r.yml:2", "rules:\n\t- rule: r", "indented with a tab"),
    ("data/r.yml:1", "```yaml\nrules: []\n```", "code fence"),
    ("data/r.yml:1", "version:\xa0'3.1'\nrules: []", "no-break space"),
    ("data/r.yml:2", "rules:\n- rule: a: b", "quote text"),
    ("data/n.JSON:1", '```\n{"rasa_nlu_data": {}}', "not valid JSON"),
    ("data/n.yml:5", example("- [x]{entity: city}"), "not valid JSON"),
    ("data/n.yml:5", example('- [x]{"role": "to"}'), "names no entity"),
    ("data/n.yml:3", "nlu:\n- intent: greet\n  exampels: x", "Did you mean 'examples'?"),
    ("data/n.json", '{"luis_schema_version": "7"}', "Convert it to YAML"),
    ("domain/d.yml:2", slot("type: text"), "rasa data migrate"),
    ("domain/d.yml:3", "forms:\n  f:\n    required_slots: {s: []}", "rasa data migrate"),
    ("domain/d.yml:4", "forms:\n  f:\n    required_slots:\n    - s", "The slot 's' is not defined"),
    ("domain/d.yml:3", slot("type: txt", "mappings: []"), "Did you mean 'text'?"),
    ("domain/d.yml:3", slot("type: my.Slot", "mappings: []"), "slot class 'my.Slot'"),
    ("domain/d.yml:3", slot("max_value: 0", "type: float", "mappings: []"), "above 'min_value'"),
    ("domain/d.yml:5", mapping("type: from_entitiy"), "Did you mean 'from_entity'?"),
    ("domain/d.yml:5", mapping("type: from_intent"), "needs 'value:'"),
    ("domain/d.yml:5", mapping("{type: from_text, conditions: [active_loop: f]}"), "form 'f'"),
    ("domain/d.yml:3", "responses:\n  utter_a:\n  - txt: A", "Did you mean 'text'?"),
    ("domain/d.yml:3", "responses:\n  utter_a:\n  - text: {name}", "Put it in quotes"),
    ("config.yml:1", "recipe: graph.v1", "'graph.v1'"),
    ("config.yml:2", "policies:\n- name: rasa.core.Invented", "'rasa.core.Invented'"),
    ("config.yml:2", "importers:\n- name: my.Importer", "'my.Importer'"),
    ("endpoints.yml:1", "nlg: {url: x}", "'nlg'"),
    ("endpoints.yml:1", "models: {url: x}", "'models'"),
    ("endpoints.yml:2", "lock_store:\n  type: my.Lock", "'my.Lock'"),
    ("bot.yml:1", "max_actions: 0", "max_actions"),
]
WARNINGS = [
    ("endpoints.yml:1", "tracker_store: {db: x}", "needs a type"),
    ("data/r.yml:5", rule("- intent: gret"), "Did you mean 'greet'?"),
    ("data/r.yml:5", rule("- slot_was_set: [s: 1]"), "The slot 's' is not defined"),
    ("data/r.yml:3", "rules:\n- rule: r\n  steps: [action: a_form]", "never applies"),
    ("data/s.yml:3", "stories:\n- story: s\n  steps: [checkpoint: c, intent: greet]", "leads to"),
    ("data/s.yml:3", "stories:\n- story: s\n  steps: [intent: greet, checkpoint: c]", "starts at"),
    ("data/r.yml:1", "rule: []", "Did you mean 'rules'?"),
    ("data/d.yml:1", "slots: {}", "Move it to the domain"),
    ("data/n.yml:5", example("hello"), "start it with '- '"),
    ("data/n.yml:5", example("- [Oslo](city"), "broken entity annotation"),
    ("data/n.yml:5", example("- [Oslo](city)"), "The entity 'city' is not defined"),
    ("domain/d.yml:5", mapping("{type: from_entity, entity: city}"), "mapping is skipped"),
    ("domain/d.yml:1", "responses: {utter_hello: [text: Yo]}", "defined at domain/a.yml:2"),
    ("domain/d.yml:1", "actions: [action_pay]", "No action server"),
    ("domain/d.yml:1", "actions: [utter_bye]", "says nothing"),
    (
        "domain/d.yml:2",
        "responses:\n  utter_a: '{nmae}!'\nslots: {name: {mappings: []}}",
        "'name'?",
    ),
    ("domain/d.yml:2", "responses:\n  utter_a: {buttons: [title: '{x}']}", "{x} is sent as it is"),
    ("config.yml:1", "language: English", "no language code"),
    ("config.yml:1", "polices: []", "Did you mean 'policies'?"),
    ("config.yml:1", "imports: [other]", "MultiProjectImporter"),
]


@pytest.fixture(scope="module")
def registry():
    return PluginRegistry()


@pytest.mark.parametrize(
    ("level", "where", "text", "expected"),
    [("error", *case) for case in ERRORS] + [("warning", *case) for case in WARNINGS],
)
def test_one_mistake_gives_one_message(tmp_path, registry, level, where, text, expected):
    write_files(tmp_path, {"domain/a.yml": DOMAIN, where.partition(":")[0]: text})
    problems = read_project(Source(tmp_path), registry).problems
    [problem] = problems.of("error") + problems.of("warning")
    assert (problem.level, problem.where) == (level, where)
    assert expected in problem.message


@pytest.mark.parametrize(("steps", "count"), [("- action: pay", 0), ("- action: utter_paid", 1)])
def test_a_response_that_only_code_sends_may_have_any_variable(tmp_path, steps, count):
    bot = "intents: [greet]\nactions: {pay: {function: a.pay}}\nresponses: {utter_paid: '{sum}'}\n"
    problems = read_project(Source(write_files(tmp_path, {"bot.yml": bot + rule(steps)}))).problems
    assert len(problems.of("warning")) == count


def test_mistakes_are_reported_together(tmp_path):
    files = {
        "domain.yml": DOMAIN + mapping("type: nonsense"),
        "config.yml": "recipe: graph.v1",
        "data/broken.yml": "nlu: [",
        "data/rules.yml": rule("- action: utter_a", "- action: utter_b"),
    }
    errors = read_project(Source(write_files(tmp_path, files))).problems.of("error")
    assert sorted(error.where.partition(":")[0] for error in errors) == sorted(
        [*files, "data/rules.yml"]
    )


@pytest.mark.parametrize("name", ["domain.yml", "domain/a.yml", "bot.yml"])
def test_an_unreadable_domain_is_not_blamed_on_the_rules(tmp_path, name):
    files = {
        name: DOMAIN + "slots: [",
        "config.yml": "",
        "data/r.yml": rule("- action: utter_hello"),
    }
    [error] = read_project(Source(write_files(tmp_path, files))).problems.of("error")
    assert error.where.startswith(name)


def places_in(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


def test_no_shape_of_yaml_is_a_crash(tmp_path, registry):
    bot = yaml.safe_load(
        (HELPDESK / "bot.yml").read_text()
        + (HELPDESK / "data/rules.yml").read_text()
        + example("- [x](y)")
        + "intents: [a: {use_entities: [y]}]\nentities: [y: {roles: [r]}]\nchannels: [rest]\n"
        + "stories: [{story: s, steps: [checkpoint: c, {intent: a, entities: [y: 1]}, bot: b]}]\n"
        + "session_config: {session_expiration_time: 1}\naction_endpoint: {url: x}\nimports: [a]"
    )
    junk = [None, True, 0, 1.5, "", "a/b/c", [], {}, [[]], [None], {"a": None}, {1: [2]}, [{}]]
    chance = random.Random(1)
    refused = 0
    for _ in range(200):
        damaged = copy.deepcopy(bot)
        for parent, key in chance.sample(list(places_in(damaged)), 4):
            parent[key] = copy.deepcopy(chance.choice(junk))
        write_files(tmp_path, {"bot.yml": yaml.dump(damaged, Dumper=yaml.CSafeDumper)})
        errors = read_project(Source(tmp_path), registry).problems.of("error")
        assert all(error.where.startswith("bot.yml:") for error in errors), errors
        refused += bool(errors)
    assert refused > 100
