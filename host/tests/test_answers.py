"""Replies to a question, understood with no model. The labels are model-written."""

import random
from types import SimpleNamespace

import pytest

from bothost._loading.plugins import PluginRegistry
from bothost.answers import Field, read_answer, read_repair
from bothost.commands import CancelFlow, GoBack, HumanHandoff, SetSlot, SkipQuestion
from bothost.language import Language
from bothost.questions import Check

COUNT = Field("count", Check(type="integer", max=9), 2)
PRICE = Field("price", Check(type="number"))
DAY = Field("day", Check(choices=["Monday", "Friday", "周三"]), "Monday")
SIZE = Field("size", Check(choices=["L", "XL"], synonyms={"large": "L", "extra large": "XL"}))
DATE = Field("date", Check(type="date"))
EMAIL = Field("email", Check(type="email"), "ann@example.org")
ORDER = Field("order", Check(pattern=r"A\d{4}"), "A1001")
ADDRESS = Field("address", value="5 Oak St")
NAME = Field("name", value="Jon")
PROBLEM = Field("problem")
SURE = Field("sure", Check(choices=["Yes, return it", "No, keep it"]))
CLOSING = Field("closing", Check(choices=["Cancel", "Renew"]))
AGREES = Field("agrees", Check(type="boolean"))
REGISTRY = PluginRegistry(["nlu"])


def read(text, asked, *earlier, code="en", registry=REGISTRY, **options):
    blueprint = SimpleNamespace(language=code)
    context = SimpleNamespace(language=Language(code), registry=registry, blueprint=blueprint)
    context.secret_slots = ()
    return read_answer(text, context, asked, earlier, **options)


@pytest.mark.parametrize("asked", [DAY, NAME, PROBLEM, None])
@pytest.mark.parametrize(
    ("command", "texts"),
    [
        (CancelFlow(), "/cancel|never mind, cancel|No, forget it.|sorry, cancel that|算了，取消吧"),
        (GoBack(), "go back|wait, can we go back?|previous question please|返回上一步"),
        (SkipQuestion(), "-|skip|skip it, thanks|跳过"),
        (HumanHandoff(), "get me a human|Useless. I want to talk to someone!|agent|我要转人工"),
    ],
)
def test_a_repair(asked, command, texts):
    for text in texts.split("|"):
        assert read_repair(text, Language(), asked) == command, text


@pytest.mark.parametrize(
    ("code", "texts"),
    [
        ("de", "Ich möchte abbrechen|einen Schritt zurück|Ich will mit einem Menschen sprechen"),
        ("es", "no, quiero cancelar|volver atrás|quiero hablar con una persona"),
        ("fr", "en fait, laissez tomber|revenir en arrière|je veux parler à un conseiller"),
        ("it", "lascia stare, annulla|torna indietro|voglio parlare con un operatore"),
        ("nl", "laat maar zitten|ga terug|ik wil een medewerker spreken"),
        ("pt", "deixa pra lá|quero voltar|quero falar com um atendente"),
    ],
)
def test_repairs_in_other_languages(code, texts):
    found = [read_repair(text, Language(code), NAME) for text in texts.split("|")]
    assert found == [CancelFlow(), GoBack(), HumanHandoff()]


@pytest.mark.parametrize(
    ("asked", "texts"),
    [
        (PROBLEM, "I want to cancel my subscription|it would just stop|make it stop|the back"),
        (
            PROBLEM,
            "the agent was rude|No, it does not start|Actually my order is late|wrong address",
        ),
        (PROBLEM, "I changed my mind|change my address|我想取消订阅|it broke on Friday|Friday"),
        (Field("job"), "manager|Human Resources|customer service|Actually I teach|don't cancel"),
        (
            DAY,
            "not Friday|Friday is bad|Monday or Friday|Are you open Friday?|can I cancel?|不是周三",
        ),
        (
            PRICE,
            "one moment|3 or 4|I don't know, maybe 5|more than 5|等一下|有一个问题",
        ),
        (PRICE, "$5-10|5m|under 5|the blue one|order 1001"),
        (EMAIL, "john smith@example.org|a b@example.org"),
        (AGREES, "yes, cancel it|yes but not today"),
        (None, "no, not 7 Oak St|no, send it next week|yes but to my office|no, is 7 Oak St near?"),
    ],
)
async def test_what_only_looks_like_a_repair_or_a_value(asked, texts):
    earlier = [each for each in (ORDER, ADDRESS, DAY) if each is not asked]
    for text in texts.split("|"):
        assert await read(text, asked, *earlier) is None, text


@pytest.mark.parametrize(
    ("asked", "value", "texts"),
    [
        (PRICE, 800, "800|$800|about 800 dollars|it cost eight hundred|八百块"),
        (COUNT, 3, "three|three people please|no, three|我要三个"),
        (COUNT, 30, "thirty"),
        (COUNT, 2, "俩人"),
        (COUNT, 1, "just one|一个"),
        (DAY, "Friday", "friday|Friday works for me|How about Friday?|yes, on Friday please"),
        (DAY, "周三", "就周三吧"),
        (SIZE, "XL", "I'll take the extra large one"),
        (SURE, "Yes, return it", "yes please|Yes, that's right|是的没错"),
        (SURE, "No, keep it", "no thanks|nope|hmm no, don't send it"),
        (CLOSING, "Cancel", "cancel"),
        (EMAIL, "b@example.org", "my email is b@example.org.|我的邮箱是b@example.org"),
        (ORDER, "A1002", "it's A1002|my order number is A1002|订单是A1002"),
        (DATE, "2031-03-04", "2031-03-04|on March 4th 2031|2031年3月4日"),
    ],
)
async def test_a_value(asked, value, texts):
    for text in texts.split("|"):
        assert await read(text, asked) == SetSlot(asked.name, value), text


@pytest.mark.parametrize(
    ("asked", "text", "name", "value"),
    [
        (None, "no, 7 Oak St", "address", "7 Oak St"),
        (None, "No, to 7 Oak Street please", "address", "7 Oak Street"),
        (None, "change the address to 12 Elm Road", "address", "12 Elm Road"),
        (None, "no, A1002", "order", "A1002"),
        (PRICE, "actually make it three", "count", 3),
        (PROBLEM, "no make it three", "count", 3),
        (PRICE, "不对，改成三个", "count", 3),
        (Field("age", Check(max=5)), "sorry, it was 8", "count", 8),
        (PRICE, "sorry, Friday", "day", "Friday"),
        (PRICE, "my email is b@example.org", "email", "b@example.org"),
        (PRICE, "I need to change my email", "email", None),
        (PRICE, "sorry, I meant John", "name", "John"),
        (Field("city"), "actually my name is Bob", "name", "Bob"),
    ],
)
async def test_a_correction(asked, text, name, value):
    earlier = NAME, ORDER, COUNT, EMAIL, ADDRESS, DAY
    assert await read(text, asked, *earlier) == SetSlot(name, value)


async def test_an_exact_reading_leaves_no_word_over():
    assert await read("three, for Paris", COUNT, exact=True) is None
    assert await read("three please", COUNT, exact=True) == SetSlot("count", 3)


async def test_digits_are_read_with_no_value_reader():
    assert await read("$800", PRICE, registry=PluginRegistry([])) == SetSlot("price", 800)
    for text in ("three", "$1,200", "A12"):
        assert await read(text, PRICE, registry=PluginRegistry([])) is None


async def test_any_text_can_be_read():
    words = [*(w for phrases in Language().words.values() for w in phrases), *"3$,.?-@\n"]
    chance = random.Random(1)
    for _ in range(300):
        text = chance.choice(["", " "]).join(chance.choices(words, k=chance.randrange(6)))
        asked = chance.choice([COUNT, DAY, DATE, ORDER, NAME, SURE, None])
        command = await read(text, asked, EMAIL, ADDRESS)
        assert command is None or isinstance(
            command, SetSlot | CancelFlow | GoBack | SkipQuestion | HumanHandoff
        )


@pytest.mark.parametrize(
    ("code", "text", "value"),
    [("de", "1.250", 1250), ("de", "1,250", 1.25), ("de", "0.125", 0.125), ("en", "1.250", 1.25)],
)
async def test_a_number_is_read_with_the_languages_signs(code, text, value):
    assert await read(text, PRICE, code=code) == SetSlot("price", value)
