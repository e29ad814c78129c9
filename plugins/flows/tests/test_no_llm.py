"""Flows understand their users with no LLM."""

import random
from datetime import date, timedelta
from pathlib import Path

import pytest

from bothost.testing.llm import Answer, ScriptedLlm
from bothost_nlu.encoders.onnx import OnnxEncoder

BANK = """
flows:
  transfer:
    description: Send money to someone
    examples: [make a transfer, I have to pay a friend]
    run_pattern_completed: false
    steps:
      - {collect: amount, ask: "How much?", type: number}
      - {collect: account, ask: "From where?", choices: [savings, checking]}
      - {collect: name, ask: "To whom?"}
      - {collect: sure, ask: "{amount} from {account} to {name}?", type: boolean}
      - {if: slots.sure, then: [say: Sent.], else: [say: Sent nothing.]}
  cancel_transfer:
    description: Cancel a transfer
    steps: [say: Transfer cancelled.]
  block_card:
    description: Block a lost or stolen card
    examples: [I lost my card]
    steps: [say: Blocked.]
  order_debit_card: {description: Order a debit card, steps: [say: Debit.]}
  order_credit_card: {description: Order a credit card, steps: [say: Credit.]}
  close_account: {description: Close the account, if: slots.is_known, steps: [say: Closed.]}
  complain:
    description: Make a complaint
    steps:
      - {collect: problem, ask: "What happened?"}
      - say: "Noted: {problem}"
  leave:
    description: Book leave
    steps:
      - {collect: first_day, ask: "When?", type: date}
      - {collect: days, ask: "How long?", type: integer}
      - say: "{days} from {first_day}"
slots: {is_known: bool}
responses: {utter_default: Pardon?}
"""
TOMORROW = date.today() + timedelta(days=1)
STOPPED = 'OK, I have stopped "transfer".'
AT_NAME = ["make a transfer", "5", "savings"]


async def last_reply(bot, texts):
    conversation = str(random.random())
    return [await bot.say(text, conversation) for text in texts][-1]


async def test_conversations(chat):
    bot = await chat(BANK)
    for *texts, expected in [
        ["somebody took my wallet with the bank card in it", "Blocked."],
        ["cancel the transfer to Bob", "Transfer cancelled."],
        ["what is the capital of Peru?", "Pardon?"],
        ["make a trasnfer", "How much?"],
        [*AT_NAME, "Ann", "hmm no, don't send it", "Sent nothing."],
        ["close the account", "Pardon?"],
        ["I don't want to book leave", "Pardon?"],
        ["order a card", "/StartFlow(order_debit_card)", "Debit."],
        ["book leave from tomorrow for three days", f"3 from {TOMORROW}"],
        ["book leave from tomorrow for two weeks", "How long?"],
        ["book leave from tomorrow", "two weeks", "This should be a number."],
        ["book leave", "2 days, starting 12 March 2040", "2 from 2040-03-12"],
        ["transfer $50 from savings", "To whom?"],
        ["transfer $50, but not from savings", "From where?"],
        ["make a transfer", "50 from checking", "it's Will", "50 from checking to Will?"],
        [*AT_NAME, "my name is Ann Lee", "5 from savings to Ann Lee?"],
        [*AT_NAME, "Card Ltd", "5 from savings to Card Ltd?"],
        [*AT_NAME, "Ann", "no, 7 from checking", "OK, I have changed that to checking, 7."],
        [*AT_NAME, "Ann", "yes, that's right", "Sent."],
        ["make a transfer", "5", "savnigs", "To whom?"],
        [
            "make a transfer",
            "5",
            "I don't want savings",
            "This should be one of savings, checking.",
        ],
        [*AT_NAME, "what?", "Pardon?"],
        [*AT_NAME, "wrong amount", "5", "OK, I have changed that to 5."],
        [*AT_NAME, "go back", "From where?"],
        [*AT_NAME, "never mind", STOPPED],
        [*AT_NAME, "get me a human", "Sorry, I can't put you through to a person here."],
        [*AT_NAME, "wait, my card was stolen, block it", "Blocked."],
        [*AT_NAME, "forget it, I lost my card", STOPPED],
        ["book leave", "cancel the request", 'OK, I have stopped "leave".'],
        ["make a complaint", "the machine ate my card", "Noted: the machine ate my card"],
    ]:
        assert (await last_reply(bot, texts))[0] == expected, texts
    [question] = await bot.say("order a card")
    assert "order debit card" in question and "order credit card" in question


async def test_an_answer_is_not_encoded(chat, monkeypatch):
    bot = await chat(BANK)
    monkeypatch.setattr(OnnxEncoder, "encode", lambda *_: pytest.fail("The encoder ran."))
    texts = ["make a transfer", "about fifty dollars", "savings please", "Priya Patel", "yes"]
    assert await last_reply(bot, texts) == ["Sent."]


async def test_a_secret_is_never_a_request(chat):
    steps = "[{collect: word, ask: 'Password?', secret: true}, {say: Welcome.}]"
    bot = await chat(
        BANK.replace("flows:", f"flows:\n  login: {{description: Log in, steps: {steps}}}")
    )
    for password in ("what is up?", "I lost my card"):
        assert (await last_reply(bot, ["log in", password]))[0] == "Welcome."


async def test_ngrams_serve_without_an_encoder(chat):
    bot = await chat(f"{BANK}pipeline: [{{name: Encoder, enabled: false}}]")
    assert await bot.say("please block my card") == ["Blocked."]
    assert await bot.say("what is the weather like") == ["Pardon?"]


async def test_it_serves_while_the_model_is_down(chat):
    async with ScriptedLlm() as llm:
        llm.script.append(Answer(status=401))
        bot = await chat(f"{BANK}llms: {{main: {{model: m, apibase: '{llm.url}'}}}}")
        assert await bot.say("transfer $50 from savings") == ["To whom?"]
        assert len(llm.requests) == 1


async def test_the_chinese_example(chat):
    bot = await chat((Path(__file__).parents[3] / "examples/restaurant-zh/bot.yml").read_text())
    assert await bot.say("我想订明天四个人的位子") == ["坐大厅还是包间？"]
    assert "22:00" in (await bot.say("你们几点关门"))[0]
    for text in ("包厢吧", "张伟"):
        await bot.say(text)
    assert (await bot.say("不对，改成五个人"))[-1] == f"张伟，{TOMORROW}，5 位，包间，对吗？"
    assert (await bot.say("是的没错"))[0].startswith("已为您订好")
    assert await bot.say("能帮我留张桌子吗") == ["请问哪天来？"]
    for text in ("明天，两个人", "大厅"):
        await bot.say(text)
    assert (await bot.say("我姓王"))[-1].startswith("王，")
