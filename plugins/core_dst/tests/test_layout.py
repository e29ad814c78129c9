"""What the layout makes of a bot's files."""

from textwrap import dedent

import msgspec
import pytest

from bothost import hookimpl
from bothost._loading.plugins import PluginRegistry
from bothost.app import read_project
from bothost.documents import read_yaml
from bothost.domain import Domain, Entity, Intent, Slot
from bothost.problems import Problems
from bothost.project import Source
from bothost.testing import write_files
from bothost.training_data import ActionStep, Checkpoint, LoopStep, OrStep, SlotStep, UserStep
from bothost_core_dst import names
from bothost_core_dst.layout import parse_annotations, read_nlu, read_stories


@pytest.fixture
def read(tmp_path):
    def read(files, registry=None, **flags):
        folder = write_files(tmp_path / "shop", {n: dedent(text) for n, text in files.items()})
        project = read_project(Source(folder, **flags), registry)
        project.problems.raise_errors()
        return project

    return read


def placeless(steps):
    return [msgspec.structs.replace(step, where=None) for step in steps]


def types(specs):
    return [spec.type for spec in specs]


def nlu(intent, *examples):
    lines = "".join(f"    - {example}\n" for example in examples)
    return f"nlu:\n- intent: {intent}\n  examples: |\n{lines}"


@pytest.mark.parametrize(
    ("name", "counts"),
    {
        "rasa-demo": (33, 4995, 276, 53),
        "financial-demo": (17, 574, 19, 20),
        "helpdesk-assistant": (14, 438, 14, 7),
        "insurance-demo": (17, 314, 23, 9),
        "perfectfit-nl": (7, 19, 0, 240),
        "ptbr-boilerplate": (26, 334, 20, 4),
        "travy-de": (15, 152, 2, 14),
        "shadiao-zh": (4, 51, 1, 3),
        "sincere-bot": (12, 640, 7, 12),
        "envirocar": (12, 140, 7, 10),
    }.items(),
)
def test_real_projects_give_the_counts_that_rasa_gives(shared, name, counts):
    project = read_project(Source(shared(f"samples/rasa/{name}")))
    project.problems.raise_errors()
    examples = project.nlu.examples
    intents = {example.intent for example in examples}
    assert (len(intents), len(examples), len(project.stories), len(project.rules)) == counts


def test_the_domain(read):
    domain = read({"domain.yml": """
        intents:
        - yes
        - quiet: {use_entities: false}
        - picky: {use_entities: [city], ignore_entities: [day]}
        entities:
        - day
        - city: {roles: [to], influence_conversation: false}
        slots:
          ok: {type: rasa.shared.core.slots.BooleanSlot, mappings: []}
          notes: {type: any, mappings: []}
          place:
            type: text
            mappings:
            - {type: from_entity, entity: town}
            - {type: from_intent, intent: nope, value: x}
            - type: from_entity
              entity: city
              conditions: [{active_loop: trip_form, requested_slot: place}]
        forms:
          trip_form: {required_slots: [ok], ignored_intents: quiet}
        actions: [action_query_knowledge_base]
    """}).blueprint.domain  # fmt: skip
    assert list(domain.intents) == ["yes", "quiet", "picky", *names.BUILT_IN_INTENTS]
    assert domain.intents["yes"] == Intent(None)
    assert domain.intents["quiet"] == Intent([])
    assert domain.intents["picky"] == Intent(["city"], ["day"])
    assert domain.entities["city"] == Entity(["to"], [], False)
    assert domain.slots["ok"] == Slot("bool", True)
    assert domain.slots["notes"] == Slot("any", False)
    # The form does not list the slot: a validator may require it dynamically.
    condition = {"active_loop": "trip_form", "requested_slot": "place"}
    assert domain.slots["place"].mappings == [
        {"type": "from_entity", "entity": "city", "conditions": [condition]}
    ]
    assert list(domain.slots)[3:5] == ["requested_slot", "knowledge_base_listed_objects"]
    assert list(domain.slots)[-1] == "session_started_metadata"
    assert domain.forms["trip_form"].ignored_intents == ["quiet"]


def test_what_runs_for_each_action(read):
    class Weather:
        @hookimpl
        def register_actions(self):
            return {"forecast": object, "webhook": object}

    files = {
        "bot.yml": """
            responses: {utter_hi: Hi, utter_faq/hours: At nine}
            forms:
              own_form: {required_slots: [], description: Ours, validate: {}}
              their_form: []
            actions:
            - their_form
            - action_restart
            - utter_silent
            - forecast
            - text
            - action_pay: {send_domain: true, description: Pays}
            - ticket: {function: actions.ticket, timeout: 5}
            - ping: {type: webhook, path: /ping}
            stories:
            - story: s
              steps: [{user: hello}, {bot: Good day}]
        """,
        "data/nlu.yml": nlu("faq/hours", "when"),
    }
    actions = read(files, PluginRegistry(extra={"weather": Weather()})).blueprint.actions
    assert {n: (a.type, a.settings) for n, a in actions.items() if a.type != n} == {
        "utter_hi": ("response", {}),
        "utter_silent": ("response", {}),
        "utter_faq/hours": ("response", {}),
        "utter_faq": ("retrieval", {}),
        "own_form": ("form", {"repairs": True, "validate": {}}),
        "their_form": ("custom", {}),
        "action_restart": ("custom", {}),
        "action_pay": ("custom", {}),
        "text": ("custom", {}),
        "ticket": ("function", {"function": "actions.ticket", "timeout": 5}),
        "ping": ("webhook", {"path": "/ping"}),
        "Good day": ("text", {}),
    }
    assert actions["forecast"].type == "forecast"
    assert (actions["action_pay"].description, actions["own_form"].description) == ("Pays", "Ours")


def test_steps_are_kept_as_written(read):
    project = read({"bot.yml": """
        slots: {note: text, items: list, flag: bool}
        forms: {a_form: []}
        stories:
        - story: s
          steps:
          - checkpoint: start
            slot_was_set: [flag: true]
          - intent: faq/hours
            entities: [day, {city: Oslo, role: to}]
          - slot_was_set: [note, items, flag]
          - action: a_form
          - active_loop: null
          - or: [intent: /yes, slot_was_set: [flag: false, note: null]]
        rules:
        - rule: r
          condition: [active_loop: a_form]
          conversation_start: true
          wait_for_user_input: false
          steps: [action: a_form]
    """})  # fmt: skip
    *steps, choice = project.stories[0].steps
    entities = [{"entity": "day", "value": ""}, {"entity": "city", "value": "Oslo", "role": "to"}]
    assert placeless(steps) == [
        Checkpoint("start", {"flag": True}),
        UserStep("faq", None, entities, "hours"),
        SlotStep("note", "filled"),
        SlotStep("items", ["filled"]),
        SlotStep("flag", None),
        ActionStep("a_form"),
        LoopStep(None),
    ]
    assert isinstance(choice, OrStep)
    options = [UserStep("yes"), SlotStep("flag", False), SlotStep("note", None)]
    assert placeless(choice.options) == options
    [rule] = project.rules
    assert placeless(rule.condition) == [LoopStep("a_form")]
    assert (rule.conversation_start, rule.wait_for_user_input) == (True, False)


@pytest.mark.parametrize(
    ("annotated", "text", "found"),
    [
        (
            "to [Oslo](city) or [NY](city:New York)",
            "to Oslo or NY",
            [(3, "Oslo"), (11, "New York")],
        ),
        ('来[两]{"entity": "n", "value": 2}份', "来两份", [(1, 2)]),
        ('[x][{"entity": "a"}, {"entity": "b"}] [y](c)', "x y", [(0, "x"), (0, "x"), (2, "y")]),
        ("a[0][1] (b)", "a[0][1] (b)", []),
    ],
)
def test_annotations(annotated, text, found):
    parsed, entities = parse_annotations(annotated)
    assert (parsed, [(entity["start"], entity["value"]) for entity in entities]) == (text, found)


def test_test_files_are_read_by_the_public_readers(tmp_path):
    text = nlu("go", "to [NY](city:New York)") + dedent("""
        - synonym: New York
          examples: |
            - Big Apple
        - regex: zip
          examples: |
            - [0-9]{5}
        - lookup: city
          examples: |
            - Oslo
        stories:
        - story: s
          steps:
          - intent: go
            user: |
              to [Oslo]{"entity": "city", "role": "to"}
          - intent: go
            user: '/go{"city": "Rome"}'
    """)
    document = read_yaml(write_files(tmp_path, {"t.yml": text}) / "t.yml", "t.yml")
    data = read_nlu([document], Problems())
    assert [(e.text, str(e.where)) for e in data.examples] == [("to NY", "t.yml:4")]
    assert data.synonyms == {"NY": "New York", "Big Apple": "New York"}
    assert (data.regexes[0].pattern, data.lookups) == ("[0-9]{5}", {"city": ["Oslo"]})
    typed, clicked = read_stories(document, Domain(), Problems())[0].steps
    assert (typed.intent, typed.text) == ("go", "to Oslo")
    assert typed.entities == [
        {"entity": "city", "value": "Oslo", "role": "to", "start": 3, "end": 7}
    ]
    assert clicked.entities[0]["value"] == "Rome"


def test_which_files_are_training_data(read):
    project = read(
        {
            "domain/b/more.yaml": "intents: [b]\nresponses: {utter_a: [text: second]}",
            "domain/a.yml": "intents: [a]\nresponses: {utter_a: [text: first], utter_b: [text: x]}",
            "data/deep/texts.yml": "responses: {utter_b: [text: from data]}",
            "data/test_drive.yml": nlu("a", "drive", "drive"),
            "data/test_nlu.yml": nlu("a", "held out"),
            "data/.backup/nlu.yml": nlu("a", "old"),
            "data/cities.yml": "- Oslo",
            "data/stock.json": "[1, 2]",
            "data/empty.yml": "",
            "data/old.json": """{"rasa_nlu_data": {"common_examples": [{"text": "to NY",
                "intent": "b", "entities": [{"entity": "c", "start": 3, "end": 5}]}]}}""",
            "tests/test_nlu.yml": nlu("a", "tested"),
        }
    )
    assert [example.text for example in project.nlu.examples] == ["drive", "to NY"]
    assert project.nlu.examples[1].entities[0]["value"] == "NY"
    responses = project.blueprint.domain.responses
    assert responses == {"utter_a": [{"text": "first"}], "utter_b": [{"text": "from data"}]}


def test_imports_are_followed_once(read):
    project = read(
        {
            "config.yml": "importers: [name: MultiProjectImporter]\nimports: [one]",
            "one/config.yml": "imports: [../two, ..]",
            "one/domain.yml": "intents: [a]",
            "one/data/rules.yml": "rules: [{rule: r, steps: [intent: a, action: utter_b]}]",
            "one/tests/test_a.yml": "stories: [{story: s, steps: [intent: a]}]",
            "two/config.yml": "imports: [../one]",
            "two/domain.yml": "responses: {utter_b: [text: B]}",
            "three/domain.yml": "intents: [c]",
        }
    )
    assert (len(project.rules), project.stories) == (1, [])
    assert project.blueprint.domain.intents.keys() - names.BUILT_IN_INTENTS == {"a"}
    assert project.problems.of("warning") == []


def test_flags_replace_the_usual_files(read, tmp_path):
    files = {
        "domain.yml": "intents: [unused]",
        "data/nlu.yml": nlu("unused", "x"),
        "all/everything.yml": "intents: [a]\nresponses: {utter_a: A}\n" + nlu("a", "y"),
        "other.yml": "language: de",
    }
    folder = tmp_path / "shop"
    flags = {"domain": folder / "all", "data": (folder / "all",), "config": folder / "other.yml"}
    project = read(files, **flags)
    assert [example.text for example in project.nlu.examples] == ["y"]
    assert "unused" not in project.blueprint.domain.intents
    assert (project.blueprint.language, project.problems.of("warning")) == ("de", [])


def test_bot_yml_adds_to_a_rasa_project(read):
    blueprint = read({
        "config.yml": "assistant_id: ada\nlanguage: de\npolicies: [name: TEDPolicy]",
        "domain.yml": """
            slots: {email: {type: text, mappings: [type: from_text]}}
            forms: {a_form: {required_slots: [email]}}
            actions: [action_send]
            responses: {utter_ask_email: [text: old]}
            session_config: {session_expiration_time: 5, carry_over_slots_to_new_session: false}
        """,
        "bot.yml": """
            policies: [RulePolicy]
            max_actions: 20
            session_config: {session_expiration_time: 0}
            slots: {email: {initial_value: a@example.com}}
            forms: {a_form: {validate: {email: {type: email}}}}
            actions: {action_send: {function: actions.send}}
            responses: {utter_ask_email: [new, newer]}
        """,
    }).blueprint  # fmt: skip
    assert (blueprint.name, blueprint.language) == ("ada", "de")
    assert types(blueprint.policies) == ["RulePolicy"]
    assert blueprint.tracker.settings == {
        "session_expiration_time": 0,
        "carry_over_slots_to_new_session": False,
        "max_actions": 20,
    }
    email = Slot("text", True, "a@example.com", mappings=[{"type": "from_text"}])
    assert blueprint.domain.slots["email"] == email
    assert blueprint.domain.forms["a_form"].required_slots == ["email"]
    assert blueprint.actions["a_form"].settings == {"validate": {"email": {"type": "email"}}}
    assert blueprint.actions["action_send"].type == "function"
    assert blueprint.domain.responses["utter_ask_email"] == [{"text": "new"}, {"text": "newer"}]


@pytest.mark.parametrize(
    ("config", "data", "last_component", "policies"),
    [
        ("pipeline:\npolicies:", nlu("a", "x"), "FallbackClassifier", 4),
        ("language: en", "", "RegexMessageHandler", 4),
        ("pipeline: []\npolicies: []", nlu("a", "x"), "RegexMessageHandler", 0),
        ("pipeline: [name: rasa.nlu.classifiers.diet.DIETClassifier]", "", "DIETClassifier", 4),
    ],
)
def test_default_pipeline_and_policies(read, config, data, last_component, policies):
    blueprint = read({"config.yml": config, "data/nlu.yml": data}).blueprint
    assert blueprint.name == "shop"
    assert types(blueprint.pipeline)[0] == "RegexMessageHandler"
    assert (types(blueprint.pipeline)[-1], len(blueprint.policies)) == (last_component, policies)


CONNECTED = {
    "credentials.yml": "rest:\nrasa: {url: x}",
    "endpoints.yml": """
        action_endpoint: {url: "${ACTIONS}", timeout: 3}
        tracker_store: {type: SQL, db: x.db}
        lock_store: {type: in_memory}
    """,
}


def test_connections_need_nothing_else_beside_a_model(read, tmp_path):
    connections = read(CONNECTED, model=tmp_path / "model.zip").connections
    assert list(connections.channels) == ["rest"]
    assert (connections.store.type, connections.store.settings) == ("sql", {"db": "x.db"})
    server = connections.services["action_servers"]["action_server"]
    assert (server.type, server.settings) == ("http", {"url": "${ACTIONS}", "timeout": 3})


def test_the_actions_flag_outranks_the_endpoint(read):
    services = read({**CONNECTED, "domain.yml": ""}, actions="acts").connections.services
    server = services["action_servers"]["action_server"]
    assert (server.type, server.settings) == ("in_process", {"module": "acts", "timeout": 3})


@pytest.mark.parametrize("text", ["rest:", "rest: {}", "channels: [rest]", "channels: {rest: }"])
def test_channels_in_bot_yml(read, text):
    assert list(read({"bot.yml": text}).connections.channels) == ["rest"]
