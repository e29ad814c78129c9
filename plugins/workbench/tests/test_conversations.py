import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


def conversation(*steps, stubs="{}"):
    """The first step is on line 5."""
    head = f"stubs: {stubs}\nconversations:\n- conversation: it\n  steps:\n"
    return head + "".join(f"  - {step}\n" for step in steps)


@pytest.fixture
def action_server():
    """Yields the bot's endpoints file, and the actions that the server was asked to run."""
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            calls.append(request["next_action"])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"events": [{"event": "slot", "name": "paid", "value": true}]}')

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/webhook"
        yield {"endpoints.yml": f"action_endpoint: {{url: '{url}'}}"}, calls
        server.shutdown()


def test_every_kind_of_expectation_can_hold(mismatches):
    tests = conversation(
        "{user: hello, intent: greet, bot: {response: utter_greet, buttons: [Order]}}",
        "{user: order, bot: 'Which item?', active_loop: order_form, slots: {item: null}}",
        "{user: tea, entities: {item: tea}, actions: [order_form, utter_ordered]}",
        "{user: joke, bot_includes: {contains: HA}, bot_excludes: [{matches: '^B'}, Bye.]}",
        "{user: goodbye, bot: [Bye.], slots: {item: tea}, active_loop: null}",
    )
    assert mismatches(tests) == []


@pytest.mark.parametrize(
    ("expectation", "mismatch"),
    [
        ("intent: bye", ("intent", "bye", "order")),
        ("entities: {item: tea}", ("entity item", '["tea"]', "[]")),
        ("actions: []", ("actions", "none", "order_form")),
        ("bot: Which", ("reply 1", '"Which"', '"Which item?"')),
        ("bot: []", ("reply 1", "no more replies", '"Which item?"')),
        ("bot: ['Which item?', More]", ("reply 2", '"More"', "no reply")),
        ("bot_includes: {matches: ^item}", ("some reply", '{"matches": "^item"}', '"Which item?"')),
        ("bot_excludes: Which item?", ("every reply", 'not "Which item?"', '"Which item?"')),
        ("slots: {item: tea}", ("slot item", '"tea"', "null")),
        ("active_loop: null", ("active loop", "null", "order_form")),
    ],
)
def test_every_kind_of_expectation_can_fail_at_its_line(mismatches, expectation, mismatch):
    tests = conversation(f"user: order\n    {expectation}", "{user: hello, bot: not reached}")
    assert mismatches(tests) == [(6, *mismatch)]


def test_conversations_start_afresh_with_their_own_slots_and_channel(mismatches):
    tests = """
conversations:
- conversation: given
  channel: slack
  slots: {item: cake}
  steps: [{user: hello, bot: Hello Slack!}, {user: order, bot: One cake.}]
- conversation: not given
  steps: [{user: hello, bot: Hello!}, {user: order, bot: 'Which item?'}]
"""
    assert mismatches(tests) == []


def test_a_stub_steers_the_dialogue_and_the_nearest_wins(mismatches):
    stubs = "{action_pay: {say: Wait, respond: utter_total, variables: {total: 2}, "
    stubs += "slots: {paid: true, total: 1}}}"
    assert (
        mismatches(conversation("{user: pay, bot: [Wait, That is 2., Thanks.]}", stubs=stubs)) == []
    )
    nearer = "{user: pay, stubs: {action_pay: {slots: {paid: false}}}, bot: Declined.}"
    assert mismatches(conversation(nearer, stubs=stubs)) == []
    assert mismatches(conversation("{user: pay, slots: {total: true}}", stubs=stubs)) == [
        (5, "slot total", "true", "1")
    ]


def test_a_failure_that_was_asked_for_can_be_tested(mismatches, caplog):
    step = "{user: pay, bot: {contains: something went wrong}, slots: {paid: null}}"
    assert mismatches(conversation(step, stubs="{action_pay: {error: down}}")) == []
    assert not caplog.records


def test_an_unstubbed_action_fails_the_test_and_reaches_no_server(mismatches, action_server):
    files, calls = action_server
    tests = conversation("user: pay", stubs="{utter_bye: real}")
    [(line, what, _, got)] = mismatches(tests, files=files)
    assert (line, what, calls) == (5, "error", [])
    assert "action_pay failed: It has no stub" in got


@pytest.mark.parametrize(
    ("stubs", "flags"), [("{action_pay: real}", []), ("{}", ["--real-actions"])]
)
def test_real_actions_run_on_request(mismatches, action_server, stubs, flags):
    files, calls = action_server
    tests = conversation("{user: pay, bot: Thanks.}", stubs=stubs)
    assert mismatches(tests, *flags, files=files) == []
    assert calls == ["action_pay"]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("{user: hi, intnet: greet}", "Did you mean 'intent'?"),
        ("{user: hi, intent: gret}", "no intent 'gret'. Did you mean 'greet'?"),
        ("{user: hi, slots: {itme: null}}", "no slot 'itme'. Did you mean 'item'?"),
        ("{user: hi, entities: {itme: []}}", "no entity 'itme'. Did you mean 'item'?"),
        ("{user: hi, actions: [utter_by]}", "Did you mean 'utter_bye'?"),
        ("{user: hi, bot: [{contain: x}]}", "Did you mean 'contains'?"),
        ("{user: hi, bot: {matches: '('}}", "not a regular expression"),
        ("{user: hi, bot_excludes: {response: utter_by}}", "Did you mean 'utter_bye'?"),
        ("{user: hi, bot: {contains: null}}", "nothing would be checked"),
        ("{user: hi, stubs: {action_py: {}}}", "Did you mean 'action_pay'?"),
        ("{user: hi, stubs: {action_pay: {sya: x}}}", "no setting 'sya'"),
        ("{user: hi, stubs: {action_pay: Paid}}", "a stub is 'real'"),
        ("{user: hi, stubs: {action_pay: {events: [{event: slto}]}}}", "no event of type 'slto'"),
        ("{bot: Hello!}", "'user' is missing"),
    ],
)
def test_a_mistake_has_its_line_and_a_suggestion(run, step, message):
    outcome = run(conversation(step))
    assert outcome.exit_code == 1
    assert any("test_it.yml:5: " in line and message in line for line in outcome.stderr.split("\n"))


def test_a_function_needs_leave_too_and_its_prints_do_not_spoil_the_json(mismatches):
    files = {
        "bot.yml": "intents: [go]\nactions: {work: {function: worker.work}}\n"
        "rules: [{rule: go, steps: [intent: go, action: work]}]",
        "worker.py": "def work(call):\n    print('working')\n    return 'Done.'",
    }
    step = "{user: /go, bot: Done.}"
    assert "It has no stub" in mismatches(conversation(step), files=files)[0][-1]
    assert mismatches(conversation(step, stubs="{work: real}"), files=files) == []


def test_a_real_action_runs_in_the_bots_folder(mismatches):
    files = {
        "bot.yml": "intents: [go]\nactions: {look: {function: looker.look}}\n"
        "rules: [{rule: go, steps: [intent: go, action: look]}]",
        "looker.py": "def look(call):\n    with open('a.txt') as file: return file.read()",
        "a.txt": "Found.",
    }
    assert mismatches(conversation("{user: /go, bot: Found.}"), "--real-actions", files=files) == []


def test_an_accent_is_the_same_however_it_was_typed(mismatches):
    stubs = "{action_pay: {say: Caf\u00e9, slots: {total: caf\u00e9, paid: true}}}"
    step = "{user: pay, bot: [Cafe\u0301, Thanks.], slots: {total: cafe\u0301}}"
    assert mismatches(conversation(step, stubs=stubs)) == []
