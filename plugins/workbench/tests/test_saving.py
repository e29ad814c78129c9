"""A saved test passes with no model running, until the bot's behaviour changes."""

import asyncio
import shutil
from pathlib import Path

import pytest

from bothost.testing import write_files
from bothost.testing.llm import ScriptedLlm

EXAMPLES = Path(__file__).parents[3] / "examples"
BANK = """
slots:
  pin: {type: text, secret: true}
  age: {type: float, secret: true}
flows:
  unlock:
    description: Unlock a card.
    steps:
      - {collect: pin, ask: "Your PIN?", pattern: '\\d{4}', message: Four digits.}
      - {collect: age, ask: "Your age?", type: integer, min: 18}
      - say: Unlocked with {pin}.
"""


@pytest.fixture
def example(tmp_path):
    ignore = shutil.ignore_patterns(".bothost")
    return lambda name: shutil.copytree(EXAMPLES / name, tmp_path / name, ignore=ignore)


@pytest.fixture
def save(cli):
    """Saves Ann's conversation, sees that it passes, and returns its text."""

    def save(bot):
        saving = cli("replay", bot, "--from=store", "--save-test=ann")
        assert "Wrote" in saving.output, saving.output
        text, outcome = (bot / "tests/test_ann.yml").read_text(), cli("test", bot)
        assert "1/1 passed" in outcome.stdout, outcome.output + text
        return text

    return save


@pytest.fixture
def after(cli):
    """What the tests say once a file has been edited. The edit is then undone."""

    def after(path, old, new):
        text = path.read_text()
        assert old in text
        path.write_text(text.replace(old, new))
        outcome = cli("test", path.parent)
        path.write_text(text)
        assert outcome.exit_code == 1
        return outcome.output

    return after


def said(*texts):
    return [("ann", text) for text in texts]


def choose(action, text="", **slots):
    return {"thought": "So.", "action": action, "slots": slots, "text": text}


def record(talk, bot, script, *texts, before=lambda llm: None):
    """The model has stopped when this returns."""

    async def converse():
        async with ScriptedLlm(*script) as llm:
            before(llm)
            last = await asyncio.to_thread(talk, bot, *said(*texts))
        assert not llm.script
        return last

    return asyncio.run(converse())


def test_an_agents_booking(example, talk, save, after, monkeypatch):
    def name_model(llm):
        for name, value in {"LLM_URL": llm.url, "LLM_MODEL": "m", "LLM_KEY": "none"}.items():
            monkeypatch.setenv(name, value)

    script = [
        choose("BookTable", day="Friday"),
        "For how many?",
        choose("utter_hours"),
        choose("BookTable", guests=6),
        choose("BotUtter", "Booked."),
    ]
    bot, texts = (
        example("agent"),
        ["A table on Friday", "When are you open?", "We are 6 in all, I think", "yes"],
    )
    assert record(talk, bot, script, *texts, before=name_model) == ["Booked."]
    save(bot)
    assert "Reserve for 6" in after(bot / "bot.yml", "Book a table for", "Reserve for")
    assert "Our largest table" in after(bot / "bot.yml", "max: 8", "max: 4")


def test_a_workflow_runs(example, talk, save, after):
    bot = example("workflow")
    assert "worth 110" in talk(bot, *said("hi", "100", "3", "Voucher"))[0]
    assert "stubs" not in save(bot)
    assert "worth 120" in after(bot / "returns.yml", "price * 110", "price * 120")


def test_a_workflow_has_a_stub_where_it_needs_a_model_or_chance(tmp_path, talk, save, after):
    steps = """
steps:
- choose: Which?
  options:
    Poem: [chat: Write a poem.]
    Dice: [{id: die, js: "function main() { return {n: Math.random()} }"}, say: "{{die.n}}"]
"""
    bot = write_files(tmp_path / "bot", {"pick.yml": steps})

    def write_bot(llm):
        write_files(bot, {"bot.yml": llm.config + "workflows: {pick: {file: pick.yml}}"})

    record(talk, bot, ["Roses."], "hi", "Poem", "hi", "Dice", before=write_bot)
    assert save(bot).count("stubs:") == 2
    assert "needs the node" in after(bot / "pick.yml", "steps:", "steps:\n- chat: Greet.")


def test_a_flow_keeps_the_commands_of_its_model(tmp_path, talk, save):
    def write_bot(llm):
        pipeline = "pipeline: [name: CompactLLMCommandGenerator]\n"
        write_files(tmp_path, {"bot.yml": llm.config + pipeline + BANK})

    assert record(talk, tmp_path, ["start flow unlock"], "help", before=write_bot) == ["Your PIN?"]
    assert "start flow" in save(tmp_path)


def test_secrets_give_way_to_dummies_that_pass_the_same_checks(tmp_path, talk, save, after):
    bot = write_files(tmp_path, {"bot.yml": BANK})
    assert talk(bot, *said("/StartFlow(unlock)", "907", "4821", "57"))[0] == "Unlocked with 4821."
    text = save(bot)
    assert not [secret for secret in ("907", "4821", "57") if secret in text]
    assert "Four digits" in after(bot / "bot.yml", "{4}", "{5}")


def test_a_secret_entity_is_given_and_an_exact_secret_is_refused(shop, talk, save, cli):
    text = (shop / "bot.yml").read_text().replace("type: text", "type: text\n    secret: true")
    write_files(shop, {"bot.yml": text})
    assert talk(shop, *said("order cake")) == ["One cake."]
    assert "cake" not in save(shop)
    write_files(
        shop, {"bot.yml": text.replace("[item]}", "[item], validate: {item: {choices: [cake]}}}")}
    )
    assert "exact value" in cli("replay", shop, "--from=store", "--save-test=ann").stderr
