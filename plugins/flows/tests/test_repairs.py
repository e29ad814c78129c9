"""What each command does, alone and beside others."""

import random

import pytest

BANK = """
flows:
  pay:
    name: payment
    description: Send money
    steps:
      - collect: payee
        ask: To whom?
      - collect: amount
        ask: How much?
        type: number
        rejections:
          - {if: slots.amount <= 0, say: That is too little.}
      - if: slots.amount > 100
        then:
          - set_slots: [large: true]
          - collect: reason
            ask: What for?
            optional: true
      - collect: sure
        ask: Send {amount} to {payee}?
        type: boolean
        ask_before_filling: true
      - if: slots.sure
        then:
          - say: Sent {amount} to {payee} ({large}).
        else:
          - say: Not sent.
  add_payee:
    description: Add a payee
    steps:
      - collect: payee
        ask: Which name?
        ask_before_filling: true
      - say: Added {payee}.
  balance:
    description: Tell the balance
    steps:
      - say: You have 5.
  audit:
    description: For staff
    if: slots.is_staff
    steps:
      - say: Audited.
slots:
  is_staff: bool
"""
MORE = "Is there anything else I can do for you?"
BACK = 'Let\'s get back to "payment".'
UNCLEAR = "Sorry, I didn't understand that. Could you put it another way?"


@pytest.fixture
async def bank(chat):
    return await chat(BANK)


async def test_a_flow_asks_branches_and_forgets_its_slots(bank):
    for _ in range(2):
        assert await bank.say("/StartFlow(pay)") == ["To whom?"]
        assert await bank.say("Ann") == ["How much?"]
        assert await bank.say("0") == ["That is too little.", "How much?"]
        assert await bank.do("amount=lots") == ["This should be a number.", "How much?"]
        assert await bank.say("20") == ["Send 20 to Ann?"]
        assert await bank.say("yes") == ["Sent 20 to Ann (None).", MORE]
        assert (await bank.slots(), await bank.stack()) == ({}, [])


async def test_values_given_at_the_start_skip_their_questions_but_never_the_confirmation(bank):
    assert await bank.do("amount=5", "sure=true", "start pay", "payee=Bo") == ["Send 5 to Bo?"]


async def test_a_correction_retraces_the_steps(bank):
    assert await bank.do("start pay", "payee=Bo", "amount=500") == ["What for?"]
    assert await bank.do("amount=50") == ["OK, I have changed that to 50.", "Send 50 to Bo?"]
    assert await bank.do("amount=-1") == ["That is too little.", "Send 50 to Bo?"]
    assert await bank.do("amount=50") == ["Send 50 to Bo?"]
    assert await bank.do("payee=") == ["OK, let's change that.", "To whom?"]
    assert await bank.do("payee=Cy") == ["OK, I have changed that to Cy.", "Send 50 to Cy?"]
    assert await bank.do("sure=true") == ["Sent 50 to Cy (None).", MORE]


async def test_a_yes_beside_a_correction_confirms_nothing(bank):
    await bank.do("start pay", "payee=Bo", "amount=5")
    assert (await bank.do("sure=true", "amount=9"))[-1] == "Send 9 to Bo?"


async def test_going_back_and_skipping(bank):
    await bank.do("start pay")
    assert await bank.do("go back") == ["There is no earlier question to go back to.", "To whom?"]
    assert await bank.do("skip question") == ["I need this answer to go on.", "To whom?"]
    await bank.do("payee=Bo", "amount=500")
    assert await bank.do("go back") == ["How much?"]
    await bank.do("amount=200")
    assert await bank.do("skip question") == ["Send 200 to Bo?"]


async def test_a_digression_returns_with_the_shared_slot_as_it_was(bank):
    await bank.do("start pay", "payee=Bo")
    assert await bank.do("start balance") == ["You have 5.", BACK, "How much?"]
    assert await bank.do("start add_payee") == ["Which name?"]
    assert await bank.do("payee=Cy") == ["Added Cy.", BACK, "How much?"]
    await bank.do("start add_payee")
    assert await bank.do("cancel flow") == ['OK, I have stopped "add payee".', BACK, "How much?"]
    assert await bank.do("amount=1") == ["Send 1 to Bo?"]


async def test_starting_what_is_under_way_goes_on_with_it(bank):
    await bank.do("start pay", "payee=Bo")
    assert await bank.do("start pay") == ["How much?"]
    await bank.do("start add_payee")
    await bank.do("start pay")
    assert await bank.stack() == ["add_payee", "pay"]


async def test_two_starts_run_in_order(bank):
    assert await bank.do("start balance", "start pay") == ["You have 5.", "To whom?"]


async def test_cancel_and_start_begins_afresh(bank):
    await bank.do("start pay", "payee=Bo")
    assert await bank.do("start pay", "cancel flow") == [
        'OK, I have stopped "payment".',
        "To whom?",
    ]


@pytest.mark.parametrize(
    "command",
    [
        *("cancel flow", "go back", "skip question", "cannot handle", "amount=5", "nothing=5"),
        *("is_staff=true", "start audit", "start nothing", "start pattern_completed"),
    ],
)
async def test_a_command_that_does_not_apply_changes_nothing(bank, command):
    assert await bank.do(command) == [UNCLEAR]
    assert (await bank.slots(), await bank.stack()) == ({}, [])


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("human handoff", ["Sorry, I can't put you through to a person here."]),
        ("knowledge", ["Sorry, I can't answer that right now."]),
        ("chitchat", ["Sorry, I can't help with that."]),
        ("error", ["Sorry, something went wrong on my side. Please try again."]),
        ("cannot handle", [UNCLEAR]),
        ("repeat", []),
    ],
)
async def test_the_question_is_asked_again_after_a_remark(bank, command, said):
    await bank.do("start pay")
    assert await bank.do(command) == [*said, "To whom?"]
    assert await bank.say("Bo") == ["How much?"]


async def test_repeat(bank):
    await bank.do("start balance")
    assert await bank.do("repeat") == ["You have 5."]
    await bank.do("start balance", "start pay")
    assert await bank.do("repeat") == ["You have 5.", "To whom?"]


async def test_a_clarification_offers_what_can_be_started(bank):
    unclear = {"command": "clarify", "options": ["pay", "audit", "add_payee", "nothing"]}
    assert await bank.do(unclear) == ["Which do you mean: payment, add payee?"]
    offered = [e for e in await bank.handle.events() if e["event"] == "bot"][-1]["data"]["buttons"]
    assert await bank.say(offered[1]["payload"]) == ["Which name?"]
    assert await bank.do(unclear, "payee=Bo") == ["Added Bo.", MORE]


async def test_no_run_of_commands_breaks_a_conversation(bank):
    commands = [
        *(f"start {flow}" for flow in ("pay", "add_payee", "balance", "audit")),
        *("payee=Al", "payee=Bo", "payee=", "amount=5", "amount=500", "amount=-1", "amount=x"),
        *("reason=rent", "sure=true", "sure=false", "sure=", "cancel flow", "go back", "repeat"),
        *("skip question", "chitchat", "knowledge", "human handoff", "error", "clarify"),
    ]
    for seed in range(12):
        choose, who, last = random.Random(seed), str(seed), ""
        for _ in range(40):
            given = choose.sample(commands, choose.randint(1, 3))
            said = await bank.do(*given, conversation_id=who)
            state = await bank.handle.state(who)
            assert said or given == ["repeat"] or not last, given
            assert "core_dst.failure" not in state.notes, given
            if state.stack:
                assert state.stack[-1].data["phase"] == "asked" and said[-1].endswith("?"), given
            else:
                assert not any(state.slots.values()), given
            # Only what the user was last shown can be sent.
            for sent in (text for text in said if text.startswith("Sent ")):
                assert "repeat" in given or sent.split(" (")[0][4:] == last[4:-1], given
            last = said[-1] if said else last
