"""Conditions mean what they mean to pypred 0.4.0, except that none raises."""

import pytest

from bothost_core_dst.conditions import parse_condition

SLOTS = {"one": 1, "five": "5", "unset": None, "blank": "", "tags": ["a"], "order": {"id": 7}}
TRUE = r"""
slots.one = 1 AND slots.one == 1.0 and slots.one is not 2
slots.five = '5' and slots.five != 5
true or false and false
not slots.one = 2 and slots.one
slots.unset is null and slots.unset is not None and slots.other is undefined
slots.other is not null and slots.other is empty and slots.blank is empty
slots.five matches "\d" and not slots.one matches "1"
slots.tags contains "a" and "abc" contains "bc" and {"a" 1} contains slots.one
slots.order.id > -6.5 and "a" < "b"
slots.{{ context.collect }} = 1 and "n{{ slots.one }}" = "n1"
"""
FALSE = """
false and false or true
slots.five = 5
"A" = "a"
slots.unset is empty
slots.unset < 5 or slots.unset >= 5 or slots.five > 1
slots.unset contains "a"
slots.five.upper or slots.order.keys
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [(text, texts is TRUE) for texts in (TRUE, FALSE) for text in texts.strip().splitlines()],
)
def test_a_condition(text, expected):
    assert parse_condition(text).holds(SLOTS, {"collect": "one"}) is expected
