"""Each mistake in a flow is reported once, at its line."""

import pytest

from bothost.app import read_project
from bothost.project import Source
from bothost.testing import write_files

HEAD = """\
flows:
  pay:
    description: Pay
    steps:
      - collect: amount
"""
DOMAIN = """
slots: {amount: {type: float}, note: {type: text}}
responses: {utter_ask_amount: [text: How much?], utter_ok: [text: OK]}
"""
BRANCH = "  next:\n    - if: {}\n      then: END"
MISTAKES = [
    ("error", 7, BRANCH.format("slots.amount >"), "ends where it needs a value"),
    ("error", 7, BRANCH.format("slots.amount + 1 > 2"), "has '+'"),
    ("error", 7, BRANCH.format("slots.amuont > 2"), "Did you mean 'amount'?"),
    ("error", 7, BRANCH.format("__import__('os')"), "has '('"),
    ("error", 7, BRANCH.format("slots.note matches '('"), "not a regular expression"),
    ("error", 7, BRANCH.format("slots.{{ 1 + }}"), "The Jinja is wrong"),
    ("warning", 7, BRANCH.format("slots.amount is not None"), "Write null"),
    ("warning", 7, BRANCH.format("amount > 2"), "Write slots.amount"),
    ("error", 6, "  next: nowhere", "The step 'nowhere' is not defined"),
    ("error", 7, "  next:\n    - if: slots.amount", "'if' and 'then'"),
    ("warning", 7, "  next: END\n- action: utter_ok\n- action: utter_ok", "No step leads"),
    ("error", 5, "- {id: a, action: utter_ok, next: a}", "dead end"),
    ("error", 6, "- action: utter_okay", "Did you mean 'utter_ok'?"),
    ("error", 6, "- collect: note", "no question for 'note'"),
    ("error", 6, "- collect: nothing", "The slot 'nothing'"),
    ("error", 6, "- set_slots: [nothing: 1]", "The slot 'nothing'"),
    ("error", 6, "- {action: utter_ok, collect: note}", "exactly one of"),
    ("error", 6, "- utter_ok", "exactly one of"),
    ("error", 6, "- link: pay", "cannot link to itself"),
    ("error", 6, "- call: pay", "would call itself"),
    ("error", 6, "- call: helper", "Sub-agents are not supported"),
    ("error", 6, "- {call: a, exit_if: [slots.amount]}", "Sub-agents are not supported"),
    ("error", 6, "- {call: a, mcp_server: b}", "MCP tools are not supported"),
    ("warning", 6, "- action: action_restart\n- action: utter_ok", "no step after it runs"),
    ("warning", 6, "- action: action_hangup", "Voice is not supported"),
    ("warning", 6, "  ask_before_filing: true", "Did you mean 'ask_before_filling'?"),
    ("warning", 6, "- say: Sent {amont}", "Did you mean 'amount'?"),
    ("error", 6, "  rejections: [{if: slots.amount, utter: utter_no}]", "'utter_no'"),
    ("error", 7, "- {id: a, noop: true}\n- {id: a, noop: true}", "is taken"),
]


@pytest.mark.parametrize(("level", "line", "steps", "message"), MISTAKES)
def test_a_mistake(tmp_path, level, line, steps, message):
    flows = HEAD + "".join(f"      {text}\n" for text in steps.splitlines())
    files = {"config.yml": "policies: []", "domain.yml": DOMAIN, "data/flows.yml": flows}
    problems = read_project(Source(write_files(tmp_path, files))).problems
    [problem] = [*problems.of("error"), *problems.of("warning")]
    assert (problem.level, problem.where) == (level, f"data/flows.yml:{line}")
    assert message in problem.message


@pytest.mark.parametrize("junk", ["null", "5", "x", "[]", "[[]]", "{}", "[{}]", "{a: [b]}", "true"])
def test_no_shape_crashes_the_reader(tmp_path, junk):
    keys = ["action", "collect", "set_slots", "call", "link", "say", "handoff", "noop", "if"]
    options = [
        "id",
        "next",
        "ask",
        "utter",
        "rejections",
        "choices",
        "type",
        "description",
        "block_digressions",
    ]
    steps = [f"{{{key}: {junk}}}" for key in keys]
    steps += [f"{{collect: a, {key}: {junk}}}" for key in options]
    steps += [f"{{if: slots.a, {key}: {junk}}}" for key in ("then", "else", "next")]
    flows = [f"{{description: x, steps: [{step}]}}" for step in [*steps, junk]]
    keys = ["steps", "if", "nlu_trigger", "examples", "persisted_slots", "translation", "name"]
    flows += [junk, *(f"{{description: x, {key}: {junk}}}" for key in keys)]
    text = "flows:\n" + "".join(f"  f{n}: {flow}\n" for n, flow in enumerate(flows))
    text += f"  pattern_completed: {junk}\nslots: {{b: {{validation: {{rejections: {junk}}}}}}}"
    assert read_project(Source(write_files(tmp_path, {"bot.yml": text}))).problems.of("error")


def test_a_voice_channel_is_named_and_left_closed(tmp_path):
    files = {"bot.yml": HEAD + "        ask: How much?", "credentials.yml": "browser_audio: {}"}
    project = read_project(Source(write_files(tmp_path, files)))
    [warning] = project.problems.of("warning")
    assert "Voice is not supported" in warning.message and not project.connections.channels
