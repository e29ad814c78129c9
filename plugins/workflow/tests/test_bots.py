"""Pauses, slots, layouts and what `bothost validate` says."""

import json
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from bothost import BotError
from bothost.app import read_project
from bothost.cli import main
from bothost.project import Source
from bothost.testing import open_bot, write_files
from bothost.testing.memory import MemoryStore

EXAMPLES = Path(__file__).parents[3] / "examples"
FORM = """
steps:
  - {id: a, js: "function main() { return {zero: 0, no: false, blank: ''} }"}
  - form: Your order
    id: order
    fields:
      count: {label: How many?, type: number, min: 0, max: 5}
      size: {label: Which size?, options: [S, M]}
      note: {label: Any note?, required: false, maxLength: 3}
  - say: "{{order.count}} {{order.size}} [{{order.note}}] {{a.zero}} {{a.no}} {{start.text}}"
"""


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


async def test_a_form_is_asked_field_by_field_across_a_restart(start):
    store = MemoryStore()
    bot = await start(FORM, store=store)
    assert await bot.say("hello") == ["Your order\n\nHow many?"]
    assert await bot.say("9") == ["How many: this should be at most 5.\n\nHow many?"]
    (reply,) = await bot.send("0")
    assert [button["payload"] for button in reply.buttons] == ["S", "M"]
    bot = await start(FORM, store=store)
    await bot.say("m")
    assert await bot.say("-") == ["0 M [] 0 false hello"]
    assert (await bot.state()).active_loop is None


async def test_a_form_takes_json_and_keeps_what_was_valid(start):
    bot = await start(FORM)
    await bot.say("hello")
    (reply,) = await bot.say(json.dumps({"count": 2, "size": "XL", "note": "long", "other": 1}))
    assert "one of S, M" in reply and "at most 3 characters" in reply
    assert await bot.say('{"size": "S"}') == ["2 S [] 0 false hello"]


async def test_a_choice_is_asked_again_or_cancelled(start):
    bot = await start("steps: [{choose: Tea?, options: {Yes: [{say: Here.}], No: []}}]")
    await bot.say("hi")
    assert "choose one of the options" in (await bot.say("maybe"))[0]
    assert await bot.say("1") == ["Here."]
    assert await bot.say("hi") == ["Tea?"]
    assert await bot.say("/cancel") == ["Cancelled."]
    assert await bot.say("Yes") == ["Tea?"]


async def test_required_variables_are_asked_for_once(start, export):
    flow = export().declare("name", label="Your name", required=True)
    flow.declare("role", type="internal", defaultValue="guest")
    flow.add("say", "answerNode", "start", text="{{name}}, {{role}}: {{$start.userChatInput$}}")
    bot = await start(flow.data)
    assert await bot.say("hello") == ["Your name"]
    assert await bot.say("Ann") == ["Ann, guest: hello"]
    assert await bot.say("again") == ["Ann, guest: again"]
    variables = {"name": "Bo", "role": "admin"}
    assert await bot.say("hi", "b", metadata={"variables": variables}) == ["Bo, guest: hi"]


async def test_a_rule_starts_a_workflow_and_slots_go_in_and_out(start):
    flow = """
steps:
  - {choose: "Ship to {{town}}?", id: ask, options: {Yes: [{set: {fee: 0}}], No: []}}
"""
    rest = """
intents: [ship, hello]
entities: [city]
slots: {city: any, fee: any, agreed: any}
responses: {utter_done: "{agreed}, for {fee}.", utter_hello: Hello.}
rules:
  - {rule: ship, steps: [{intent: ship}, {action: flow}, {action: utter_done}]}
  - {rule: hello, steps: [{intent: hello}, {action: utter_hello}]}
"""
    bot = await start(flow, bot_file=rest, slots={"city": "town", "agreed": "ask.choice"})
    assert await bot.say('/ship{"city": "Oslo"}') == ["Ship to Oslo?"]
    assert await bot.say("Yes") == ["Yes, for 0."]
    assert await bot.say("/hello") == ["Hello."]


def test_validate_lists_what_is_wrong_and_what_to_map(tmp_path, export):
    flow = export().add("chat", "chatNode", "start", model="gpt", systemPrompt="{{$gone.text$}}")
    flow.add("odd", "chatNod", "start").add("alone", "answerNode").link("start", "nowhere")
    flow.add("plugin", "pluginModule", "start", {"pluginId": "65f0"})
    models = "llms: {a: {model: x, apibase: 'http://a.invalid'}, b: {model: y, apibase: 'http://a.invalid'}}"
    write_files(tmp_path, {"flow.json": "\ufeff" + json.dumps(flow.data), "bot.yml": models})
    output = command("validate", tmp_path / "flow.json").output
    for expected in [
        "unknown type 'chatNod', so it does nothing. Did you mean 'chatNode'?",
        "'alone' can never run",
        "the node 'gone', which does not exist",
        "start -> nowhere",
        "models:\n      gpt: <a or b>",
        "plugins:\n      65f0: <",
    ]:
        assert expected in output


@pytest.mark.parametrize(
    ("flow", "message"),
    [
        ({"name": "x"}, "not a FastGPT export"),
        ({"nodes": [{"flowNodeType": "code"}]}, "Node 1 has no 'nodeId'"),
        ("steps:\n  - say: a\n  - sya: b", "flow.yml:3: A step should have one of"),
        ("steps:\n  - {if: a equalto 1, than: []}", "Did you mean 'then'?"),
        ("", "has no 'steps'"),
        ("steps:\n  - goto: top", "No step has the id 'top'"),
    ],
)
async def test_a_bad_file_is_explained(start, flow, message):
    with pytest.raises(BotError, match=message):
        await start(flow)


def test_exports_in_another_bots_folder_keep_apart(tmp_path, export):
    flow = json.dumps(export().data)
    files = {
        "a.json": flow,
        "b.json": flow,
        "domain.yml": "responses: {utter_hi: [{text: Hi}]}",
        "credentials.yml": "rest:",
        "endpoints.yml": "tracker_store: {type: sql, db: theirs.db}",
    }
    write_files(tmp_path, files)
    a, b = (read_project(Source(tmp_path / name)) for name in ("a.json", "b.json"))
    assert a.connections.store is None and a.state_folder != b.state_folder
    assert not a.connections.channels and "utter_hi" not in a.blueprint.actions


def test_an_export_that_its_folder_does_not_run_is_named(tmp_path, export):
    flow = json.dumps(export().add("say", "answerNode", "start", text="hi").data)
    write_files(tmp_path, {"flow.json": flow, "other.json": "{}", "bot.yml": "language: en"})
    said = command("validate", tmp_path).output
    assert "flow.json: This workflow is not run" in said and "other.json" not in said
    assert "not run" not in command("validate", tmp_path / "flow.json").output


def test_a_model_runs_without_its_export_and_holds_no_secret(tmp_path, export, monkeypatch):
    monkeypatch.setenv("FLOW_TOKEN", "sesame")
    flow = export().add("say", "answerNode", "start", text="open {{token}}")
    bot_file = "workflows: {flow: {file: flow.json, variables: {token: '${FLOW_TOKEN}'}}}"
    write_files(tmp_path, {"flow.json": json.dumps(flow.data), "bot.yml": bot_file})
    assert command("train", tmp_path).exit_code == 0
    (tmp_path / "flow.json").unlink()
    with zipfile.ZipFile(model := tmp_path / ".bothost" / "model.zip") as archive:
        assert not any(b"sesame" in archive.read(name) for name in archive.namelist())
    result = CliRunner().invoke(main, ["shell", str(tmp_path), "--model", str(model)], "hi\n")
    assert "Bot: open sesame" in result.output


async def test_a_misspelt_step_id_is_reported(start):
    bot = await start("steps: [{text: a, id: order}, {say: 'Got {{oder.text}}'}]")
    assert "'oder', which does not exist" in str(bot.project.problems.of("warning"))


def test_draw():
    output = command("draw", EXAMPLES / "workflow").output
    assert output.startswith("flowchart TD") and '-->|"Refund"|' in output


async def test_the_workflow_example():
    async with open_bot(EXAMPLES / "workflow") as bot:
        assert not bot.project.problems.of("warning")
        for text in ("hello", "40", "12"):
            await bot.say(text)
        assert await bot.say("Voucher") == ["Your voucher is worth 44.\nReturns so far: 1."]


async def test_the_hybrid_example():
    async with open_bot(EXAMPLES / "hybrid") as bot:
        assert (await bot.say("hello"))[0].startswith("Hello!")
        for day in ("Friday", "Monday"):
            assert await bot.say("I want to book a repair") == ["What is your e-mail address?"]
            assert "doesn't look like" in (await bot.say("nobody"))[0]
            await bot.say("ann@example.com")
            assert (await bot.say(day))[0].startswith(f"Bring it in on {day}.")
        assert "ten years" in (await bot.say("How long is the warranty on frames?"))[0]

        for text in ("What would you pay for my old bike?", "1000"):
            await bot.say(text)
        assert await bot.say("1") == ["We can offer 480. Do you accept?"]
        assert await bot.say("Accept") == ["Agreed. Ask for the papers at the counter."]
        assert (await bot.state()).slots["offer"] == 480


async def test_the_web_chat_gets_a_whole_form(start):
    bot = await start(FORM)
    await bot.send("hello", channel="web")
    (reply,) = await bot.send('{"count": 2, "size": "XL"}', channel="web")
    assert reply.text == "Which size: this should be one of S, M."
    assert [f["defaultValue"] for f in reply.custom["params"]["inputForm"]] == [2, "XL", ""]
    remark, again = await bot.send("M", channel="web")
    assert remark.text == "Please fill in the form, or cancel it." and again.custom
    assert [reply.text for reply in await bot.send("/cancel", channel="web")] == ["Cancelled."]


async def test_a_form_keeps_a_password_and_checks_dates(start):
    fields = "{pin: {type: password, required: false}, day: {type: date}}"
    bot = await start(
        f"steps: [{{form: F, fields: {fields}, id: f}}, say: '{{{{f.pin}}}} {{{{f.day}}}}']"
    )
    await bot.send("hello", channel="web")
    (reply,) = await bot.send('{"pin": "s3cret", "day": "banana"}', channel="web")
    pin, day = reply.custom["params"]["inputForm"]
    assert (pin["defaultValue"], pin["isKept"], day["defaultValue"]) == (None, True, "banana")
    assert "a date" in day["error"]
    (reply,) = await bot.send('{"day": "2030-02-03"}', channel="web")
    assert reply.text == "s3cret 2030-02-03"


async def test_a_link_in_a_message_is_a_file(start, service):
    service.answers["/a.txt"] = "Some words."
    flow = "steps: [{read: '{{start.files}}', id: file}, {say: '{{file.text}}'}]"
    bot = await start(flow, allow_hosts=["127.0.0.1"])
    assert await bot.say(f"Read {service.url}/a.txt please") == ["## a.txt\nSome words."]


async def test_a_form_goes_on_after_a_workflow_that_interrupted_it(start):
    rest = """
intents: [book, drink]
slots: {day: any}
forms: {booking: {required_slots: [day], ignored_intents: [drink]}}
responses: {utter_ask_day: Which day?, utter_booked: "{day} it is."}
rules:
  - {rule: book, steps: [{intent: book}, {action: booking}, {active_loop: booking}]}
  - {rule: drink, steps: [{intent: drink}, {action: flow}]}
  - rule: booked
    condition: [{active_loop: booking}]
    steps: [{action: booking}, {active_loop: null}, {action: utter_booked}]
"""
    bot = await start("steps: [{choose: Tea?, options: {Yes: [{say: Here.}]}}]", bot_file=rest)
    await bot.say("/book")
    assert await bot.say("/drink") == ["Tea?"]
    assert await bot.say("Yes") == ["Here.", "Which day?"]
    assert await bot.say("Friday") == ["Friday it is."]


SHIPPING = """
intents: [ship]
slots: {city: any}
responses: {utter_sent: "Sent to {city}."}
rules: [{rule: Ship, steps: [{intent: ship}, {action: flow}, {action: utter_sent}]}]
"""


async def test_an_answer_for_a_required_variable_fills_its_slot(start, export):
    flow = export().declare("city", required=True)
    flow.add("ask", "userSelect", "start", userSelectOptions=[{"key": "y", "value": "Yes"}])
    bot = await start(flow.add("say", "answerNode", "ask:y", text="{{city}}").data, None, SHIPPING)
    await bot.say("/ship")
    await bot.say("Oslo")
    assert await bot.say("Yes") == ["Oslo", "Sent to Oslo."]


async def test_an_undeclared_variable_lasts_through_a_pause(start):
    bot = await start("steps: [{set: {n: 0}}, {choose: Go?, options: {Go: [{say: 'n {{n}}'}]}}]")
    await bot.say("hi")
    assert await bot.say("Go") == ["n 0"]


@pytest.mark.parametrize(
    ("answer", "said"),
    [("/cancel", "Cancelled."), ("Go", "Sorry, a step of this workflow failed.")],
)
async def test_a_rule_ends_with_a_workflow_that_is_cancelled_or_fails(start, answer, said):
    bot = await start("steps: [{choose: Go?, options: {Go: [{js: 'throw 1'}]}}]", None, SHIPPING)
    await bot.say("/ship")
    assert await bot.say(answer) == [said]
    assert await bot.say("/ship") == ["Go?"]


async def test_a_form_goes_on_after_a_cancelled_workflow(start):
    bot_file = """
intents: [book, ship]
slots: {day: {type: text, mappings: [{type: from_text, not_intent: [book, ship],
  conditions: [{active_loop: booking, requested_slot: day}]}]}}
forms: {booking: {required_slots: [day]}}
responses: {utter_ask_day: "Which day?"}
rules:
  - {rule: Book, steps: [{intent: book}, {action: booking}, {active_loop: booking}]}
  - {rule: Ship, steps: [{intent: ship}, {action: flow}]}
"""
    bot = await start("steps: [{choose: Go?, options: {Go: []}}]", None, bot_file)
    await bot.say("/book")
    assert await bot.say("/ship") == ["Go?"]
    assert await bot.say("/cancel") == ["Cancelled.", "Which day?"]


async def test_a_variable_is_stored_only_when_it_changes(start):
    bot = await start("""
variables: {first: '', last: '', flag: 1}
steps:
  - {if: first isEmpty, then: [{set: {first: "{{start.text}}!", flag: true}}]}
  - say: "{{first}} {{last}} {{flag}}"
  - set: {last: "{{start.text}}"}
""")
    said = [(await bot.say(text, "ann"))[0] for text in ("a", "b", "", "c")]
    assert said == ["a!  true", "a! a true", "a! b true", "a!  true"]
    assert [event.get("value") for event in await bot.events("ann")].count("a!") == 1


async def test_answers_to_pauses_do_not_crowd_out_the_history(start, llm):
    llm.respond = lambda request: "Noted."
    fields = "{a: A, b: B, c: C}"
    bot = await start(f"steps: [{{form: Go, fields: {fields}}}, {{chat: Be., history: 2}}]")
    for question in ("one", "two", "three", "four"):
        for text in (question, "x", "y", "z"):
            await bot.say(text)
    assert llm.prompts[-1] == "Be.\ntwo\nNoted.\nthree\nNoted.\nfour"


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("say: '{{strat.text}}'", "No step has the id 'strat'. Did you mean 'start'?"),
        ("say: 'a {{start.text.size}}'", "'start.text.size' looks inside an output"),
        ("set: {a: ['{{start.text}}']}", "{{start.text}} cannot stand in a list"),
        ("{say: a, id: a.b}", "The id 'a.b' may not have a dot"),
        ("choose: Tea?", "'choose' needs 'options'"),
        ("{form: a, fields: {b: {lable: c}}}", "There is no 'lable' here. Did you mean 'label'?"),
        ("{form: a, fields: {b: {type: nummber}}}", "A field has no type 'nummber'"),
        ("parallel: [{say: a}]", "'parallel' should hold a list of steps for each"),
    ],
)
async def test_a_step_that_would_go_wrong_unseen_is_refused(start, step, message):
    with pytest.raises(BotError) as caught:
        await start(f"steps:\n  - say: Hi.\n  - {step}")
    assert f"flow.yml:3: {message}" in str(caught.value)


async def test_conditions_and_lists_as_people_write_them(start):
    bot = await start("""
steps:
  - if: ["start.text equalTo 'a b'", "{{ start.text }} include a"]
    then: [{each: [start, text], id: word, do: [{say: "{{word_pass.item}}"}]}]
""")
    assert await bot.say("a b") == ["start\ntext"]


async def test_max_items_bounds_a_loop(start):
    flow = f"steps: [{{each: {list(range(101))}, do: [{{text: a}}]}}, {{say: Done.}}]"
    assert await (await start(flow)).say("go") == ["Sorry, a step of this workflow failed."]
    assert await (await start(flow, max_items=101)).say("go") == ["Done."]


async def test_an_observer_sees_every_nodes_values_on_any_channel(start):
    bot, runs = await start("steps: [{say: '{{start.text}}!'}]"), []
    bot.bot.model.actions["flow"].observers.append(runs.append)
    await bot.say("hi")
    assert runs[0].reports[-1]["outputs"] == {"answerText": "hi!"}


async def test_every_branch_that_pauses_is_asked(start):
    steps = """
steps:
  - parallel:
      - [{choose: Size?, id: size, options: {S: [], L: []}}]
      - [{choose: Color?, id: color, options: {red: [], blue: []}}]
      - - each: [1, 2]
          id: loop
          do: [{form: Guest, id: guest, fields: {name: Name?}}]
          collect: "{{guest.name}}"
  - say: "{{size.choice}} {{color.choice}} {{loop.results}}"
"""
    answers = {"Size?": ["L"], "Color?": ["red"], "Guest\n\nName?": ["Ann", "Bo"]}
    store, text = MemoryStore(), "hi"
    for _ in range(4):
        (question,) = await (await start(steps, store=store)).say(text)
        text = answers[question].pop(0)
    await (await start(steps, store=store)).expect(text, 'L red ["Ann","Bo"]')


@pytest.mark.parametrize("name", ["bot.yml", "data/flows.yml"])
def test_the_only_workflow_of_a_bot_with_flows_is_not_the_whole_bot(tmp_path, name):
    files = {"bot.yml": "workflows: {w: w.yml}\n", "w.yml": "steps: [say: Hi]"}
    files[name] = files.get(name, "") + "flows: {f: {description: F, steps: [action: w]}}"
    write_files(tmp_path, files)
    policies = [spec.type for spec in read_project(Source(tmp_path)).blueprint.policies]
    assert "FlowPolicy" in policies and "WorkflowPolicy" not in policies
