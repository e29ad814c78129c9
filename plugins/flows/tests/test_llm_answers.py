"""Reading commands from what real models write."""

import random

import pytest

from bothost.commands import (
    CancelFlow,
    Chitchat,
    Clarify,
    HumanHandoff,
    Repeat,
    Search,
    SetSlot,
    SkipQuestion,
    StartFlow,
)
from bothost_flows.llm.parsing import parse_commands

PAY = [StartFlow("pay"), SetSlot("payee", "Ann Lee")]


@pytest.mark.parametrize(
    "answer",
    [
        "start flow pay\nset slot payee Ann Lee",
        "StartFlow(pay)\nSetSlot(payee, Ann Lee)",
        """StartFlow("pay"), SetSlot('payee', 'Ann Lee');""",
        'StartFlow(flow_name="pay") SetSlot(slot_name="payee", slot_value="Ann Lee")',
        "```text\r\nStart Flow pay\r\nSet slot payee = “Ann Lee”\r\n```",
        "Here is the list:\n1. `start flow pay`\n2. `set slot payee Ann Lee` - as asked\nDone!",
        "- **StartFlow(pay)**\n* SetSlot(payee, Ann Lee)  # the payee",
        'Action 1: start_flow pay.\n**Action 2:** set_slot payee: "Ann Lee".',
        '["start flow pay", "set slot payee \\"Ann Lee\\""]',
        "start flow pay, set slot payee Ann Lee",
        "Maybe\ncancel flow\n</think>\nstart flow pay\nstart flow pay\nset slot payee Ann Lee",
        "Not CancelFlow().\nGo back to the task:\nStartFlow(pay)\nSetSlot(payee, Ann Lee)",
        "I would use `start flow pay` and then SetSlot(payee, Ann Lee).",
    ],
)
def test_noise_is_passed_over(answer):
    assert parse_commands(answer) == PAY


@pytest.mark.parametrize(
    ("old", "new", "command"),
    [
        ("CancelFlow()", "cancel flow", CancelFlow()),
        ("CancelFlow", "cancel flow pay", CancelFlow()),
        ('Clarify("a", b-c)', "disambiguate flows a b-c", Clarify(("a", "b-c"))),
        ("SkipQuestion()", "skip question", SkipQuestion()),
        ("SearchAndReply()", "provide info", Search()),
        ('SearchAndReply("Why?")', "search and reply Why?", Search("Why?")),
        ('ChitChat("Hallo (du)!")', "offtopic reply", Chitchat()),
        ("HumanHandoff()", "hand over", HumanHandoff()),
        ("RepeatLastBotMessages()", "repeat message", Repeat()),
    ],
)
def test_both_syntaxes(old, new, command):
    assert parse_commands(old) == parse_commands(new) == [command]


@pytest.mark.parametrize(
    "value",
    [
        "5 Oak St, Leeds (rear)",
        "O'Neil's",
        "apartment # 5",
        "cancel flow",
        "a, StartFlow(b)",
        "三号楼",
        "-5",
    ],
)
def test_a_value_is_whole_and_is_no_command(value):
    for answer in [f"set slot x {value}", f"SetSlot(x, {value})", f'SetSlot("x", "{value}")']:
        assert parse_commands(answer) == [SetSlot("x", value)]


def test_any_text_can_be_read():
    pieces = [
        *"()\"'`*,\\\n :1.-",
        "SetSlot(",
        "start flow ",
        "Clarify",
        "go back",
        "İ",
        "ſet ſlot",
    ]
    rng = random.Random(0)
    for _ in range(2000):
        assert len(parse_commands("".join(rng.choices(pieces, k=12)))) <= 12
    for piece in [*pieces, "go back ", "ChitChat()", '"a', "SetSlot(a, '"]:
        assert len(parse_commands(piece * 50_000)) <= 2
