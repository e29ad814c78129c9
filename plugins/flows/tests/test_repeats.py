"""No correction runs an action again that may have changed something."""

import pytest

ACTIONS = "def ran(call):\n    return f\"Ran with {call.slots['amount']}.\"\n"
AMOUNT = "{collect: amount, ask: 'How much?', type: number}"
EMAIL = "{collect: email, ask: 'Address?'}"
NOTE = "{collect: note, ask: 'Note?'}"
TOO_LATE = "That has already been carried out, so I can't change it."


def files(steps, inner=NOTE, action="pay"):
    flows = f"""
flows:
  task: {{description: Send money, steps: [{steps}]}}
  inner: {{description: Leave a note, steps: [{inner}]}}
actions:
  {action}: {{function: actions.ran}}
"""
    return {"bot.yml": flows, "actions.py": ACTIONS}


@pytest.mark.parametrize("command", ["amount=9", "amount=", "go back"])
@pytest.mark.parametrize(
    ("steps", "inner"),
    [
        (f"{AMOUNT}, action: pay, {EMAIL}", NOTE),
        (f"{AMOUNT}, call: inner, {EMAIL}", "action: pay"),
        (f"{AMOUNT}, call: inner", f"action: pay, {EMAIL}"),
        (f"call: inner, {EMAIL}", f"{AMOUNT}, action: pay"),
    ],
)
async def test_a_payment_is_made_once(chat, steps, inner, command):
    bot = await chat(files(steps, inner))
    assert await bot.do("start task", "amount=5") == ["Ran with 5.", "Address?"]
    assert await bot.do(command) == [TOO_LATE, "Address?"]
    assert await bot.slots() == {"amount": 5}


async def test_nor_from_a_digression(chat):
    bot = await chat(files(f"{AMOUNT}, action: pay, {EMAIL}"))
    await bot.do("start task", "amount=5")
    await bot.do("start inner")
    assert await bot.do("amount=9") == [TOO_LATE, "Note?"]


async def test_nor_by_running_a_called_flow_again(chat):
    bot = await chat(files(f"{AMOUNT}, call: inner, {NOTE}", f"action: pay, {EMAIL}"))
    await bot.do("start task", "amount=5", "email=a")
    assert await bot.do("email=b") == [TOO_LATE, "Note?"]


async def test_later_answers_can_still_be_corrected(chat):
    bot = await chat(files(f"{AMOUNT}, action: pay, {EMAIL}, {NOTE}"))
    await bot.do("start task", "amount=5", "email=a")
    assert await bot.do("email=b") == ["OK, I have changed that to b.", "Note?"]
    assert await bot.do("go back") == ["Address?"]


@pytest.mark.parametrize(
    ("action", "more", "runs_again"),
    [
        ("action_check_funds", "", True),
        ("quote", "repeatable: true", True),
        ("action_check_funds", "repeatable: false", False),
        ("check_out", "", False),
        ("checkout", "", False),
        ("verify_and_pay", "", False),
    ],
)
async def test_a_lookup_runs_again(chat, action, more, runs_again):
    bot = await chat(files(f"{AMOUNT}, {{action: {action}, {more}}}, {EMAIL}", action=action))
    await bot.do("start task", "amount=5")
    assert ("Ran with 9." in await bot.do("amount=9")) == runs_again
    notes = " ".join(map(str, bot.handle.project.problems.of("note")))
    assert ("add 'repeatable: true'" in notes) == (not runs_again and not more)
