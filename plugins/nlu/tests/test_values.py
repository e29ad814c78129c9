import json
import random
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo

import pytest

from bothost_nlu.entities.values.reader import DIMENSIONS, ValueReader
from bothost_nlu.entities.values.vocabulary import compile_vocabulary
from bothost_nlu.entities.values.words import WORDS

TUESDAY = datetime(2027, 1, 5, 10, 30, tzinfo=ZoneInfo("Europe/Berlin"))

CASES = {
    "en": {
        "pay $1,200.50 tomorrow at 5pm": "1200.5 $, 01-06T17:00",
        "twenty five dollars or $5k": "25 $, 5000 $",
        "twenty-one cats, the third, the 22nd": "21, 3, 22",
        "minus 5 or .5": "-5, 0.5",
        "next Friday at 3pm": "01-15T15:00",
        "from Monday to Wednesday": "01-11..01-14",
        "last month": "2026-12-01",
        "last March": "2026-03-01",
        "since Monday": "01-04..",
        "2 hours from now": "01-05T12:30",
        "Friday the 15th": "01-15",
        "2/15": "02-15",
        "July 13-15": "07-13..07-16",
        "1pm-2pm tomorrow": "01-06T13:00..01-06T15:00",
        "tomorrow between 9:30 and 11:00": "01-06T09:30..01-06T11:01",
        "tomorrow at 06:15": "01-06T06:15",
        "2027-03-04T10:00": "03-04T10:00",
        "a quarter to noon": "01-05T11:45",
        "eleven thirty am": "01-05T11:30",
        "half an hour": "30 minute",
        "2.5 hours": "150 minute",
        "2 hours and 30 minutes": "150 minute",
        "a.b@example.org, +1 415 555 2671": "a.b@example.org, (+1) 4155552671",
        "415.555.2671 or (415) 555-2671 ext 9": "4155552671, 4155552671 ext 9",
        "may I have a second card": "",
        "no one likes the old ones at one point": "",
    },
    "en_GB": {"3/7/2027": "07-03"},
    "de": {
        "guten Morgen, 12,50 € morgen um 15.30 Uhr": "12.5 EUR, 01-06T15:30",
        "am 3.4. eine halbe Stunde": "04-03, 30 minute",
    },
    "fr": {
        "demain à 6h30": "01-06T06:30",
        "vendredi prochain à 9h": "01-08T09:00",
        "1 200,50 € pendant 2 heures": "1200.5 EUR, 2 hour",
        "demain après-midi": "01-06T12:00..01-06T19:00",
    },
    "it": {"tra due ore": "01-05T12:30", "domani alle tre e mezza": "01-06T15:30"},
    "nl": {"over twee uur": "01-05T12:30", "om half drie": "01-05T14:30", "goede morgen": ""},
    "pt": {
        "depois de amanhã às 15h30": "01-07T15:30",
        "daqui a duas horas": "01-05T12:30",
        "segunda via de R$ 1.200,50": "1200.5 BRL",
    },
    "es": {"pasado mañana a las tres": "01-07T15:00"},
    "zh": {"查一下明天下午三点半": "01-06T15:30", "三天前的半小时": "01-02T10:00, 30 minute"},
}


@cache
def reader(locale, dimensions=DIMENSIONS):
    return ValueReader(compile_vocabulary(locale, dimensions), dimensions)


def brief(value):
    if value.get("type") == "interval":
        return "..".join(brief(value[end]) if end in value else "" for end in ("from", "to"))
    if "grain" in value:
        return value["value"][:16].removeprefix("2027-").removesuffix("T00:00")
    return f"{value['value']} {value.get('unit', '')}".strip()


@pytest.mark.parametrize(
    ("locale", "text"), [(locale, text) for locale, texts in CASES.items() for text in texts]
)
def test_common_phrases(locale, text):
    matches = reader(locale).read(text, TUESDAY)
    assert ", ".join(brief(match["value"]) for match in matches) == CASES[locale][text]


def test_a_day_alone_is_a_time_where_ordinals_are_not_wanted():
    [match] = reader("en", ("time",)).read("the 15th", TUESDAY)
    point = {"value": "2027-01-15T00:00:00.000+01:00", "grain": "day", "type": "value"}
    assert match["value"] == {"values": [point], **point}


@pytest.mark.parametrize("language", WORDS)
def test_any_run_of_words_gives_valid_matches(language):
    chance = random.Random(0)
    words = [phrases.split("|")[0] for phrases in WORDS[language].values()]
    words += [
        *" ".join(CASES[language]).split(),
        "0",
        "1",
        "3",
        "12",
        "31",
        "2.5",
        "-4",
        "99999999999",
        "9:30",
        "-",
        "+",
    ]
    for _ in range(300):
        text = " ".join(chance.choices(words, k=6))
        for match in reader(language).read(text, TUESDAY):
            assert text[match["start"] : match["end"]] == match["body"]
            assert json.loads(json.dumps(match)) == match


def test_a_long_message_is_read_whole_or_not_at_all(caplog):
    letter = "Thank you for your kind letter. " * 600 + "Let us meet tomorrow at 5pm."
    assert [match["body"] for match in reader("en").read(letter, TUESDAY)] == ["tomorrow at 5pm"]
    assert len(reader("en").read("I paid on the 3rd of May. " * 200, TUESDAY)) == 200
    assert not caplog.text
    assert reader("en").read("1/1 " * 5000, TUESDAY) == []
    assert "too many numbers and dates" in caplog.text
