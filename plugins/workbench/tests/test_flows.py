"""End-to-end test files, diagrams, cards and replays of a bot with flows."""

import json

import pytest

from bothost.testing import write_files
from bothost_workbench.tracing.cards import stored_cards

BOT = """\
slots:
  vip: {type: bool}
responses:
  utter_done: Ordered {size}.
  utter_vip: On the house.
actions:
  action_cook: {function: kitchen.cook}
flows:
  order:
    description: Order a pizza.
    steps:
      - collect: size
        ask: Which size?
        choices: [small, large]
      - action: action_cook
      - action: utter_done
        next:
          - if: slots.vip
            then: [action: utter_vip]
          - else: END
"""
START = {"user": "/StartFlow(order)"}


@pytest.fixture
def pizza(tmp_path):
    files = {"bot.yml": BOT, "kitchen.py": "def cook(call): return f'Cooking {call.metadata}'"}
    return write_files(tmp_path / "pizza", files)


@pytest.fixture
def run(cli, pizza):
    def run(steps, status=0, case=None, **shared):
        document = {"test_cases": [{"test_case": "one", "steps": steps, **(case or {})}], **shared}
        write_files(pizza, {"tests/e2e/order.yml": json.dumps(document, indent=1)})
        result = cli("test", pizza)
        assert result.exit_code == status, result.output
        return result.output

    return run


def test_plain_steps_hold_in_any_order_and_actions_really_run(run):
    checks = [{"utter": "utter_done"}, {"bot": "Cooking {}"}, {"slot_was_set": [{"size": "small"}]}]
    assert "1/1 passed" in run([START, {"bot": "Which size?"}, {"user": "small"}, *checks])


@pytest.mark.parametrize(
    ("assertion", "holds"),
    [
        ({"flow_completed": {"flow_id": "order"}}, True),
        ({"flow_cancelled": {"flow_id": "order"}}, False),
        ({"flow_started": {"flow_ids": ["x", "pattern_completed"], "operator": "any"}}, True),
        ({"flow_started": {"flow_ids": ["x", "pattern_completed"], "operator": "all"}}, False),
        ({"action_executed": "action_cook"}, True),
        ({"slot_was_set": [{"name": "size", "value": "large"}]}, False),
        ({"slot_was_not_set": [{"name": "vip"}]}, True),
        ({"slot_was_not_set": [{"name": "size"}]}, False),
        ({"bot_uttered": {"utter_name": "utter_done", "text_matches": "sm.ll"}}, True),
        ({"bot_uttered": {"utter_name": "utter_done", "buttons": [{"title": "x"}]}}, False),
        ({"bot_did_not_utter": {"utter_name": "utter_done"}}, False),
        ({"generative_response_is_relevant": {"threshold": 0.1}}, False),  # there is no model
    ],
)
def test_an_assertion(run, assertion, holds):
    output = run([START, {"user": "small", "assertions": [assertion]}], status=int(not holds))
    assert f"{int(holds)}/1 passed" in output
    assert holds or "tests/e2e/order.yml:" in output


def test_order_counts_only_when_asked_for(run):
    backwards = [{"action_executed": "utter_done"}, {"action_executed": "action_cook"}]
    step = {"user": "small", "assertions": backwards}
    assert "1/1 passed" in run([START, step])
    assert "In this order" in run([START, {**step, "assertion_order_enabled": True}], status=1)


def test_fixtures_metadata_and_stubs(run, pizza):
    write_files(pizza, {"tests/conftest.yml": "fixtures: [regular: [vip: true]]"})
    steps = [START, {"user": "small", "metadata": "app"}, {"utter": "utter_vip"}]
    shared = {"case": {"fixtures": ["regular"]}, "metadata": [{"app": {"os": "x"}}]}
    assert "1/1 passed" in run([*steps, {"bot": "Cooking {'os': 'x'}"}], **shared)
    stubs = {f"{case}action_cook": {"responses": [{"text": case}]} for case in ("one::", "two::")}
    assert "1/1 passed" in run([*steps, {"bot": "one::"}], stub_custom_actions=stubs, **shared)
    assert "Did you mean 'regular'" in run([START], status=1, case={"fixtures": ["regula"]})


def test_a_misspelt_assertion_is_a_mistake(run):
    step = {**START, "assertions": [{"flow_startd": "order"}]}
    assert "Did you mean 'flow_started'" in run([step], status=1)


@pytest.mark.parametrize(("score", "status"), [(0.9, 0), (0.2, 1)])
def test_the_bots_model_judges(run, pizza, scripted_llm, score, status):
    llm = scripted_llm({"score": score})
    write_files(pizza, {"bot.yml": BOT + llm.config})
    judged = {"generative_response_is_grounded": {"threshold": 0.8, "ground_truth": "Two sizes."}}
    run([{**START, "assertions": [judged]}], status=status)
    assert "Which size?" in llm.prompts[0] and "Two sizes." in llm.prompts[0]


def test_a_flow_is_drawn(cli, pizza):
    drawn = cli("draw", pizza).output
    assert 'n0["collect size"]' in drawn and '-->|"slots.vip"|' in drawn
    assert "say On the house." in drawn
    assert "action_cancel_flow" in cli("draw", pizza, "--flow", "pattern_cancel_flow").output


def test_a_card_shows_the_commands_and_the_stack(start_bot, pizza):
    bot = start_bot(pizza)
    bot.say(START["user"])
    bot.say("small")
    asking, done = stored_cards(bot.events(), bot.handle.bot.model)
    assert [frame["name"] for frame in asking["stack"]] == ["order"]
    assert [(c["command"], c["value"]) for c in done["commands"]] == [("set slot", "small")]
    assert done["stack"] == []


def test_a_replay_asks_no_model_and_finds_an_edit(cli, pizza, talk, scripted_llm):
    llm = scripted_llm("start flow order", "set slot size large")
    write_files(pizza, {"bot.yml": BOT + llm.config})
    talk(pizza, ("ann", "I am hungry"), ("ann", "the biggest that you have"))
    assert "All 2 turns" in cli("replay", pizza, "--from", "store").output
    edited = BOT.replace("      - action: action_cook\n", "")
    write_files(pizza, {"bot.yml": edited + llm.config})
    assert "action_cook → utter_done" in cli("replay", pizza, "--from", "store").output
    assert len(llm.requests) == 2
