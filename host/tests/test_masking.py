import json
import random
from urllib.parse import quote

import pytest

from bothost.masking import Mask

CARD = "4539 1488 0343 6467"


@pytest.mark.parametrize(
    ("secret", "text", "masked"),
    [
        (CARD, "bad card 4539148803436467!", "bad card ***!"),
        (CARD, "4539-1488-0343-6467", "***"),
        (CARD, "ends in 6467, starts with 453914.", "ends in ***, starts with ***."),
        (CARD, "/pay?n=4539%201488%200343%206467&x=1", "/pay?n=***&x=1"),
        (CARD, "ref 004539148803436467", "ref ***"),
        (CARD, "order 14 of 8803436 units", "order 14 of *** units"),
        ("Tr0ub4dor&3", "KeyError: 'TR0UB4DOR&3'", "KeyError: '***'"),
        ("pa<ss>w0rd", r"got pa\u003css\u003ew0rd", "got ***"),
        ("swordfish", "begins with sword", "begins with ***"),
        ("correct horse battery", "no 'Correct Horse', but a horse", "no '***', but a horse"),
        ("!?#$%", "got !?#$% here", "got *** here"),
        ("北京朝阳", "我住在北京朝阳区", "我住在***区"),
        ("1230", "PIN1230, 1 2 3 0, １２３０", "PIN***, ***, ***"),
        ("1230", "At 12:30, order 512304 costs 12.30", "At 12:30, order 512304 costs 12.30"),
        (1230.0, "pin=1230", "pin=***"),
        ("737", "cvv 737 for 7370", "cvv *** for 7370"),
        ("no", "no, step 3 is not it", "no, step 3 is not it"),
        ("no", "no", "***"),
        ("I lost my card number", "Your card number, please", "Your card number, please"),
        ({"iban": ["DE89 3704"]}, "iban de893704", "iban ***"),
        (True, "True", "True"),
    ],
)
def test_a_secret_is_hidden_and_other_text_is_not(secret, text, masked):
    assert Mask([secret])(text) == masked


def test_a_key_is_found_only_whole_and_a_text_that_resembles_it_is_read_once():
    mask, text = Mask(["shop-key-aaaaa"], parts=False), "a " * 50_000
    assert mask(f"The shop refused SHOP-KEY-AAAAA, {text}") == f"The shop refused ***, {text}"


def test_json_keeps_its_shape():
    data = {"pin": 1230, "said": ["it is 1230", None, 7], "ok": True}
    assert Mask(["1230"])(data) == {"pin": "***", "said": ["it is ***", None, 7], "ok": True}


def test_any_spelling_of_any_secret_is_hidden():
    chance = random.Random(1)
    spellings = [str, str.upper, repr, json.dumps, quote, lambda text: "".join(text.split())]
    for _ in range(300):
        inner = "".join(chance.choices("bcd XYZ019é密\"'\\\n&%", k=chance.randint(2, 20)))
        secret = f"Q{inner}7K"
        for spell in spellings:
            masked = Mask([secret])(f"<<< {spell(secret)} >>>")
            assert not any(map(str.isalnum, masked)), (secret, spell)
