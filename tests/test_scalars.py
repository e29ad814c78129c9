"""Where text is expected, an unquoted YAML scalar is kept as written. Bots run from archives."""

import pytest
from click.testing import CliRunner

from bothost import Action, Channel, Settings, events, hookimpl
from bothost.cli import main
from bothost.testing import open_bot, write_files

NUMBERS = ["0123", "1e3", "1.10", "0x1F", "+4912", "-0", ".5"]
SETTINGS = """{password: &secret @, headers: {@: *secret}, names: [@], count: 010, ratio: 1e3,
  body: {zip: 01067, temperature: 0.70, stream: true}}"""
each_scalar = pytest.mark.parametrize("text", [*NUMBERS, "12", "true", "False"])


def written(template, text):
    return template.replace("@", text)


class Options(Settings):
    password: str
    headers: dict[str, str]
    names: list[str] | str
    count: int
    ratio: float
    body: dict


class Report(Action):
    settings: Options

    async def run(self, turn):
        return [events.bot(custom=self.settings.model_dump())]


class Mine(Channel):
    settings: Options


class Plugin:
    @hookimpl
    def register_channels(self):
        return {"mine": Mine}

    @hookimpl
    def register_actions(self):
        return {"report": Report}


@each_scalar
async def test_settings(text):
    bot_file = "intents: [go]\nrules: [{rule: go, steps: [intent: go, action: report]}]\n"
    bot_file += f"actions: {{report: {SETTINGS}}}"
    async with open_bot({"bot.yml": written(bot_file, text)}, extra={"p": Plugin()}) as bot:
        assert (await bot.send("/go"))[0].custom == {
            "password": text,
            "headers": {text: text},
            "names": [text],
            "count": 10,
            "ratio": 1000.0,
            "body": {"zip": "01067", "temperature": 0.7, "stream": True},
        }


@each_scalar
async def test_connections(text):
    bot_file = "agent: {actions: {Ask: {executer: {url: 'http://127.0.0.1', headers: {Key: @}}}}}"
    endpoints = "llms: {main: {model: @, key: @, apibase: 'http://127.0.0.1'}}"
    files = {"bot.yml": written(bot_file, text), "endpoints.yml": written(endpoints, text)}
    async with open_bot(files) as bot:
        services = bot.bot.model.context.services
        assert services("executers")["Ask"].settings.headers == {"Key": text}
        model = services("models")["main"].settings
        assert (model.model, model.key) == (text, text)


@each_scalar
async def test_lists_in_connections(text):
    async with (
        open_bot(
            {"bot.yml": written(f"channels: {{mine: {SETTINGS}}}", text)}, extra={"p": Plugin()}
        ) as bot,
        bot.serve(),
    ):
        assert bot.bot.channels["mine"].settings.names == [text]


@each_scalar
async def test_names_responses_and_conditions(text):
    bot_file = """
intents: [@]
slots: {code: {type: text}}
entities: [code]
responses:
  utter_short: @
  utter_listed: [@]
  utter_full: [{text: @, buttons: {title: @, payload: @}}]
  utter_if: [other, {text: equal, condition: [{name: code, value: @}]}]
rules:
- rule: @
  steps: [intent: @, action: utter_short, action: utter_listed, action: utter_full,
          action: utter_if, bot: @]
"""
    async with open_bot({"bot.yml": written(bot_file, text)}) as bot:
        replies = await bot.expect(f'/{text}{{"code": "{text}"}}', text, text, text, "equal", text)
        assert replies[2].buttons == [{"title": text, "payload": text}]


FORM = """
intents: [go]
slots:
  preset: {initial_value: @}
  mapped: {mappings: [{type: from_intent, intent: go, value: @}]}
  kind: {type: categorical, values: [@, other], initial_value: @}
  zip: text
  size: {type: float, initial_value: 010}
forms: {form: {required_slots: [zip], validate: {zip: {choices: [@], message: refused}}}}
responses: {utter_ask_zip: "{preset} {mapped} {kind} {size}", utter_done: "{zip}"}
rules:
- {rule: go, steps: [intent: go, action: form, active_loop: form]}
- rule: done
  condition: [active_loop: form]
  steps: [action: form, active_loop: null, action: utter_done]
"""


@pytest.mark.parametrize("text", NUMBERS)
async def test_slot_values_and_choices(text):
    async with open_bot({"bot.yml": written(FORM, text)}) as bot:
        await bot.expect("/go", f"{text} {text} {text} 10")
        await bot.expect("7", "refused", ...)
        await bot.expect(text, text)


@pytest.mark.parametrize("text", ["01067", "1.10"])
def test_conversation_tests(tmp_path, text):
    test = (
        "conversations: [{conversation: @, steps: [user: /go, {user: @, bot: @, slots: {zip: @}}]}]"
    )
    write_files(tmp_path, {"bot.yml": written(FORM, text), "tests/a.yml": written(test, text)})
    result = CliRunner().invoke(main, ["test", str(tmp_path)])
    assert result.exit_code == 0, result.output
    assert "1 passed" in result.output


async def test_a_rasa_project_keeps_its_numbers_and_booleans():
    domain = """
intents: [go]
slots:
  count: {type: text, initial_value: 5, mappings: []}
  flag: {type: text, initial_value: false, mappings: []}
  digits: {type: text, initial_value: "5", mappings: []}
  zip: {type: text, initial_value: 01067, mappings: []}
  price: {type: categorical, values: [1.50], initial_value: 1.50, mappings: []}
  other: {type: any, initial_value: [010], mappings: []}
responses:
  utter_go:
  - custom: {n: 010}
  - {text: never, condition: [{type: slot, name: digits, value: 5}]}
"""
    rules = "rules: [{rule: go, steps: [intent: go, action: utter_go]}]"
    async with open_bot({"domain.yml": domain, "data/rules.yml": rules}) as bot:
        assert (await bot.send("/go"))[0].custom == {"n": 10}
        slots = (await bot.state()).slots
        held = [slots[name] for name in ("count", "flag", "zip", "price", "other")]
        assert held == [5, False, "01067", 1.5, [10]]


@each_scalar
async def test_workflow_steps(text):
    steps = """
variables: {zip: 01067, price: 1.50}
steps:
- {id: first, choose: @, options: {@: [say: @], other: [say: "{{zip}} {{price}}"]}}
"""
    files = {"bot.yml": "workflows: {flow: flow.yml}", "flow.yml": written(steps, text)}
    async with open_bot(files) as bot:
        question = (await bot.send("hi"))[0]
        assert (question.text, question.buttons[0]["title"]) == (text, text)
        await bot.expect(text, text)
        await bot.send("hi")
        await bot.expect("other", "01067 1.5")
