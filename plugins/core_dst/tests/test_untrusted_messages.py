"""Declared checks hold however a slot is set, and a typed payload counts only if it was offered."""

from types import SimpleNamespace

import pytest

from bothost import Channel, Incoming, hookimpl
from bothost.testing import MemoryStore, open_bot

BOT = """
intents: [refund, transfer, affirm, help, timeout, EXTERNAL_paid]
entities: [amount, note]
slots:
  amount:
    type: float
    influence_conversation: false
    mappings:
    - {type: from_entity, entity: amount}
    - {type: from_text, not_intent: [help, refund], conditions: [active_loop: refund_form]}
  note: {type: any, mappings: [{type: from_entity, entity: note}]}
forms:
  refund_form:
    required_slots: [amount]
    validate: {amount: {max: 100, message: "Not {value}."}}
responses:
  utter_ask_amount: How much?
  utter_confirm:
  - text: "Refund {amount}?"
    buttons: [{title: Half, payload: '/affirm{{"amount": 5}}'}]
  utter_refunded: "Refunded {amount}."
  utter_help: [{text: "{note}", buttons: [{title: "{note}", payload: /help}]}]
  utter_paid: Paid.
  utter_default: Pardon?
pipeline: [KeywordIntentClassifier]
nlu:
- {intent: EXTERNAL_paid, examples: "- payment received"}
- {intent: restart, examples: "- anew"}
policies: [RulePolicy]
rules:
- {rule: start, steps: [intent: refund, action: refund_form, active_loop: refund_form]}
- rule: end
  condition: [active_loop: refund_form]
  steps: [action: refund_form, active_loop: null, action: utter_confirm]
- {rule: affirm, steps: [intent: affirm, action: utter_refunded]}
- {rule: help, steps: [intent: help, action: utter_help]}
- {rule: paid, steps: [intent: EXTERNAL_paid, action: utter_paid]}
- {rule: timeout, steps: [intent: timeout, action: utter_paid]}
"""
KIOSK = {"kiosk": SimpleNamespace(register_channels=hookimpl(lambda: {"kiosk": Channel}))}


@pytest.fixture
async def bot():
    channels = "channels: {kiosk: {}, rest: {}, web: {}}"
    async with open_bot({"bot.yml": BOT + channels}, extra=KIOSK) as bot, bot.serve():
        yield bot


@pytest.mark.parametrize("amount", ["99999", '"99999"', "[[50, 50]]", "[[]]", "null", '{"a": 1}'])
async def test_a_check_holds_after_the_form(bot, amount):
    await bot.expect('/refund{"amount": "50"}', "Refund 50?")
    refusal, refund = await bot.say(f'/affirm{{"amount": {amount}}}')
    assert (refusal[:4], refund) == ("Not ", "Refunded 50.")


async def test_a_check_holds_before_the_form_and_speaks_once(bot):
    await bot.expect('/affirm{"amount": 999}', "Not 999.", "Refunded None.")
    await bot.expect('/refund{"amount": 50}', "Refund 50?")
    await bot.expect('/refund{"amount": 999}', "Not 999.", "How much?")
    await bot.expect("999", "Not 999.", "How much?")
    await bot.expect("7", "Refund 7?")


async def test_a_check_holds_when_the_form_does_not_get_the_message(bot):
    await bot.expect("/refund", "How much?")
    await bot.say('/session_start{"amount": 999}')
    await bot.expect("/affirm", "Refunded None.")


async def test_the_form_that_fills_a_slot_decides_alone():
    transfer = "  transfer_form: {required_slots: [amount], validate: {amount: {max: 900}}}\n"
    text = BOT.replace("responses:", transfer + "responses:") + (
        "- {rule: t,\n"
        "   steps: [intent: transfer, action: transfer_form, active_loop: transfer_form]}\n"
        "- {rule: u, condition: [active_loop: transfer_form],\n"
        "   steps: [action: transfer_form, active_loop: null, action: utter_confirm]}"
    )
    async with open_bot({"bot.yml": text}) as bot:
        await bot.expect('/transfer{"amount": 500}', "Refund 500?")
        await bot.expect('/refund{"amount": 50}', "Refund 50?")
        await bot.expect('/affirm{"amount": 500}', "Refunded 50.")


@pytest.mark.parametrize("channel", ["web", "kiosk"])
async def test_a_typed_payload_with_values_counts_only_if_it_was_offered(bot, channel):
    async def expect(*texts, **more):
        await bot.expect(*texts, channel=channel, **more)

    await expect('/affirm{"amount": 5}', "Pardon?")
    await expect("/refund", "How much?")
    await expect("10", "Refund 10?")
    await expect('/affirm{"amount": 6}', "Pardon?")
    await expect('/affirm@1{"amount": 6} ', "Pardon?")
    await expect('/affirm{"amount": 5}', "Pardon?", conversation_id="another")
    await expect('/affirm{"amount": 5}', "Refunded 5.")
    for text in ("/EXTERNAL_paid", "payment received"):
        await expect(text, "Pardon?")


async def test_rest_keeps_the_shorthand(bot):
    await bot.expect('/affirm{"amount": 6}', "Refunded 6.", channel="rest")
    await bot.expect("/EXTERNAL_paid", "Paid.", channel="rest")


async def test_words_that_the_bot_repeats_are_no_offer(bot):
    forged = '/affirm{"amount": 6}'
    async with bot.bot.conversation("user") as turn:
        await turn.model.tracker.open(turn)
        await turn.record({"event": "slot", "name": "note", "value": forged})
    await bot.expect("/help", forged, channel="web")
    await bot.expect(forged, "Pardon?", channel="web")


async def test_an_old_button_works_after_a_snapshot_and_a_restart():
    files, store = {"bot.yml": BOT + "channels: {web: {}}"}, MemoryStore()
    async with open_bot(files, store=store) as bot, bot.serve():
        for text in ["/refund", "10", *["/help"] * 40]:
            await bot.say(text, channel="web")
    async with open_bot(files, store=store) as bot, bot.serve():
        await bot.expect('/affirm{"amount": 5}', "Refunded 5.", channel="web")


async def test_a_user_cannot_fire_a_reminder_or_lift_a_pause(bot):
    reminder = {"intent": "timeout", "name": "t", "date_time": "2999-01-01"}
    await bot.say("/help", channel="web")
    async with bot.bot.conversation("user") as turn:
        await turn.record({"event": "reminder", "kill_on_user_msg": False, **reminder})
    await bot.expect("/timeout", "Pardon?", channel="web")
    async with bot.bot.conversation("user") as turn:
        await turn.model.tracker.set_paused(turn, True)
    for text in ("/restart", "anew", "/session_start", "/back", "/help"):
        await bot.expect(text, channel="web")
    assert (await bot.state()).paused


@pytest.mark.parametrize(
    "code",
    [
        "events.ReminderScheduled('due', when)",
        "from a import ReminderScheduled as Later\nDUE = 'due'\nLater(intent_name=self.DUE)",
    ],
)
@pytest.mark.parametrize(
    ("shown", "may_type"),
    [
        ("", False),
        ("responses: {utter_link: 'See https://shop.example/due'}", False),
        ("responses: {utter_hint: Type /due to see it.}", True),
        ("channels: {web: {suggestions: [/due]}}", True),
        ("nlu: [{intent: due, examples: '- what is due'}]", True),
    ],
)
async def test_an_intent_that_is_only_for_reminders_cannot_be_typed(code, shown, may_type):
    domain = "intents: [greet, due]\nresponses: {utter_due: Due.}"
    data = """
nlu: [{intent: greet, examples: "- hello"}]
rules: [{rule: due, steps: [intent: due, action: utter_due]}]
"""
    bot_file = f"pipeline: [KeywordIntentClassifier]\n{shown}"
    files = {"domain.yml": domain, "data/a.yml": data, "bot.yml": bot_file, "actions/a.py": code}
    async with open_bot(files) as bot, bot.serve():
        assert bool(await bot.bot.handle(Incoming("ann", "/due", "web"))) == may_type
        assert await bot.bot.handle(Incoming("bob", "/due", "rest"))
