import json
import os
import platform
import random
import re
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo

import pytest

from bothost.documents import read_yaml
from bothost.testing import open_bot
from bothost_nlu.entities.values import native
from bothost_nlu.entities.values.reader import DIMENSIONS, ValueReader
from bothost_nlu.entities.values.vocabulary import FOLDER, load_vocabulary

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
        "$2m, half a million dollars or -$20": "2000000 $, 500000 $, -20 $",
        "two and a half thousand dollars": "2500 $",
        "20 dollars 50 cents, or $20 and 3 tickets": "20.5 $, 20 $, 3",
        "between 10 and 20 dollars": "10 $..20 $",
        "end of January": "01-21..02-01",
        "by the end of next month": "01-05T10:30..03-01",
        "tonight at midnight": "01-06",
        "tonight at 1am": "01-06T01:00",
        "tomorrow night at 11": "01-06T23:00",
        "tomorrow at 530pm": "01-06T17:30",
        "tomorrow 10 to 5 pm": "01-06T10:00..01-06T18:00",
        "the last Friday of March 2028": "2028-03-31",
        "3 days before March 10": "03-07",
        "June twelfth nineteen eighty five": "1985-06-12",
        "Dec 20 - Jan 5, 2028": "12-20..2028-01-06",
        "Easter Monday": "03-29",
        "2027-03-04T10:00Z": "03-04T11:00",
        "3pm EST": "01-05T21:00",
        "in 1 month and 2 days": "02-07T10:00",
        "a table for 2 after 5pm": "2, 01-05T17:00..",
        "check in 12 Mar check out 15 March": "03-12, 03-15",
        "5 may be enough for 2h": "5, 2 hour",
        "not before 11am": "01-05T11:00..",
        "Friday 5pm": "01-08T17:00",
        "Friday 9-5": "01-08T09:00..01-08T18:00",
        "it is coming today, so stop by on Friday": "01-05, 01-08",
        "is tomorrow ok at 5": "01-06, 01-06T17:00",
        "move my 3pm to tomorrow": "01-05T15:00, 01-06",
        "one night on Friday": "1, 01-08",
        "can you do this tomorrow": "01-06",
        "four one five five five five zero one three two": "4155550132",
        "o'brien@example.com": "o'brien@example.com",
        "wendesday next week": "01-13",
        "I paid on Monday, so ship it on Friday": "01-04, 01-08",
        "I bought tickets to the show on Friday": "01-08",
        "I ordered it for Friday": "01-08",
        "how much did I spend between Oct 1 and Oct 15": "2026-10-01..2026-10-16",
        "my statement for November": "2026-11-01",
        "a charge from Dec 28": "2026-12-28",
        "at Christmas": "12-25",
        "from January 1 to January 31": "01-01..02-01",
        "from Friday to next Monday": "01-08..01-12",
        "in the past week": "2026-12-29..01-05T10:30",
        "Monday or Tuesday last week": "2026-12-28, 2026-12-29",
        "arrive March 3rd and leave on the 7th": "03-03, 03-07",
        "arrive March 3rd and leave the next day": "03-03",
        "dinner at 8 tomorrow": "01-06T20:00",
        "wake me at 6 tomorrow": "01-06T06:00",
        "this time tomorrow": "01-06T10:30",
        "100 $20 cards": "100, 20 $",
        "$5-10k": "5000 $..10000 $",
        "two to three thousand dollars": "2000 $..3000 $",
        "the blue one": "",
        "book a room for Dec 28": "12-28",
        "$20 an hour": "20 $",
        "a 5m cable, model AB1234": "",
    },
    "en_GB": {"3/7/2027": "07-03"},
    "de": {
        "guten Morgen, 12,50 € morgen um 15.30 Uhr": "12.5 EUR, 01-06T15:30",
        "am 3.4. eine halbe Stunde": "04-03, 30 minute",
        "1,5 Mio. Euro oder 3 Euro 50": "1500000 EUR, 3.5 EUR",
        "Montagabend um fünf vor halb acht": "01-11T19:25",
        "20 bis 30 Euro, KW 7 Montag": "20 EUR..30 EUR, 02-15",
    },
    "fr": {
        "demain à 6h30": "01-06T06:30",
        "vendredi prochain à 9h": "01-08T09:00",
        "1 200,50 € pendant 2 heures": "1200.5 EUR, 2 hour",
        "demain après-midi": "01-06T12:00..01-06T19:00",
        "du 13 au 15 juillet": "07-13..07-16",
        "jusqu'au 15": "..01-15",
        "vingt sept": "27",
    },
    "it": {"tra due ore": "01-05T12:30", "domani alle tre e mezza": "01-06T15:30"},
    "nl": {
        "bel over twee uur terug": "01-05T12:30",
        "om half drie": "01-05T14:30",
        "goede morgen": "",
    },
    "pt": {
        "depois de amanhã às 15h30": "01-07T15:30",
        "daqui a duas horas": "01-05T12:30",
        "segunda via de R$ 1.200,50": "1200.5 BRL",
    },
    "es": {
        "pasado mañana a las tres": "01-07T15:00",
        "dos millones y medio de euros": "2500000 EUR",
        "mesa para 5 para las 9": "5, 01-05T21:00",
        "desde el 3 de marzo": "03-03..",
    },
    "zh": {
        "查一下明天下午三点半": "01-06T15:30",
        "三天前的半小时": "01-02T10:00, 30 minute",
        "预算一亿五": "150000000",
        "下週三三點半": "01-13T15:30",
        "五块五": "5.5 CNY",
        "周五前台": "01-08",
        "¥100, 三到五万元": "100 CNY, 30000 CNY..50000 CNY",
    },
    "ja": {"3月5日": "03-05"},
    "pl": {"jutro": "01-06", "15 marca 2028": "2028-03-15"},
}

NO_TIMES = {
    "en": [
        "This may take a while",
        "I live at 12 Oak Street",
        "on the 3rd floor",
        "on the 1st of every month",
        "1/2 price",
        "raise it by 5",
        "every Monday at 5pm",
        "the ides of March",
        "3 business days after tomorrow",
        "in 2-3 days",
        "tomorrow at 25",
        "tomorrow at 12:75",
        "February 30",
        "Monday the 13th of January",
        "3pm Tokyo time",
        "the fifth Monday of February",
        "noon on Mondays",
        "in the 1980s",
        "1/2 of it",
        "2 weeks on Friday",
        "send it to June Smith",
    ],
    "de": ["jeden Montag", "um 5 Prozent", "so geht das nicht"],
    "fr": ["il a 3 enfants", "dans 3 jours ouvrés", "les prochains jours"],
    "zh": ["每周一", "坐2号线", "便宜一点"],
}


@cache
def reader(locale, dimensions=DIMENSIONS):
    return ValueReader(locale, dimensions)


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


@pytest.mark.parametrize(
    ("locale", "text"), [(locale, text) for locale, texts in NO_TIMES.items() for text in texts]
)
def test_a_part_of_a_phrase_is_not_taken_for_the_whole(locale, text):
    assert reader(locale, ("time",)).read(text, TUESDAY) == []


@pytest.mark.parametrize("text", ["a few hundred dollars", "5-10k", "two fifty dollars", "5m"])
def test_an_unclear_amount_is_left_out(text):
    assert reader("en", ("number", "amount-of-money")).read(text, TUESDAY) == []


@pytest.mark.parametrize(
    ("now", "text", "meant"),
    [
        ((3, 28, 1, 30), "in 2 hours", "03-28T04:30:00.000+02:00"),
        ((3, 28, 3, 30), "an hour ago", "03-28T01:30:00.000+01:00"),
        ((3, 27, 12, 0), "in 1 day", "03-28T12:00:00.000+02:00"),
        ((3, 27, 12, 0), "tomorrow at 2:30am", "03-28T03:30:00.000+02:00"),
        ((10, 31, 1, 30), "in 1 hour", "10-31T02:30:00.000+02:00"),
        ((10, 31, 1, 30), "in 2 hours", "10-31T02:30:00.000+01:00"),
    ],
)
def test_hours_elapse_across_a_clock_change_and_days_keep_the_clock(now, text, meant):
    [match] = reader("en").read(text, datetime(2027, *now, tzinfo=TUESDAY.tzinfo))
    assert match["value"]["value"] == f"2027-{meant}"


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.yml")), ids=lambda path: path.stem)
def test_every_listed_role_is_one_that_the_grammar_knows(path):
    code = " ".join(source.read_text("utf-8") for source in FOLDER.parent.glob("*.py"))
    roles = {meaning.split()[0] for meaning in read_yaml(path, path.name)["words"]}
    assert roles <= {*re.findall(r"\w+", code)}


@pytest.mark.parametrize("text", ["the 15th", "15th"])
def test_a_day_alone_is_a_time_where_ordinals_are_not_wanted(text):
    [match] = reader("en", ("time", "duration")).read(text, TUESDAY)
    point = {"value": "2027-01-15T00:00:00.000+01:00", "grain": "day", "type": "value"}
    assert match["value"] == {"values": [point], **point}


@pytest.mark.parametrize("language", sorted({p.stem for p in FOLDER.glob("??.yml")}))
def test_any_run_of_words_gives_valid_matches(language):
    chance = random.Random(0)
    words = [
        key
        for key, found in load_vocabulary(language).phrases.items()
        if found and found[0][1] not in ("currency", "sign")
    ]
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
    for _ in range(150):
        text = " ".join(chance.choices(words, k=6))
        for match in reader(language).read(text, TUESDAY):
            assert text[match["start"] : match["end"]] == match["body"]
            assert json.loads(json.dumps(match)) == match


def test_the_quick_look_passes_over_no_value():
    english, chance = reader("en"), random.Random(0)
    english.read("", TUESDAY)
    assert english.is_surely_empty("I want to open an account at the bank, please")
    words = [key.strip() for key in load_vocabulary("en").phrases if english.is_surely_empty(key)]
    small = [word for word in words if load_vocabulary("en").phrases[f"{word} "]]
    texts = [*CASES["en"], *(" ".join(chance.choices(small, k=3)) for _ in range(1000))]
    assert not [t for t in texts if english.is_surely_empty(t) and english.read(t, TUESDAY)]


def test_a_long_message_is_read_whole_or_not_at_all(caplog):
    letter = "Thank you for your kind letter. " * 600 + "Let us meet tomorrow at 5pm."
    assert [match["body"] for match in reader("en").read(letter, TUESDAY)] == ["tomorrow at 5pm"]
    assert len(reader("en").read("I paid on the 3rd of May. " * 200, TUESDAY)) == 200
    assert not caplog.text
    assert reader("en").read("1/1 " * 5000, TUESDAY) == []
    assert "too many numbers and dates" in caplog.text


@pytest.fixture
def duckling():
    if not native.is_installed():
        is_offered = (platform.system(), platform.machine()) == ("Linux", "x86_64")
        stop = pytest.fail if is_offered and os.environ.get("CI") else pytest.skip
        stop("The extra `duckling` is not installed.")


@pytest.mark.usefixtures("duckling")
@pytest.mark.parametrize(
    ("locale", "text", "found"),
    [
        ("en", "6 miles for 2 people", [("6 miles", "distance", 6), ("2", "number", 2)]),
        ("ru", "😀 двадцать пять", [("двадцать пять", "number", 25)]),
    ],
)
async def test_the_extra_reads_other_dimensions_and_languages(locale, text, found):
    options = {"locale": locale, "dimensions": ["distance", "number"]}
    pipeline = json.dumps([{"name": "DucklingEntityExtractor", **options}])
    async with open_bot({"bot.yml": f"pipeline: {pipeline}\nintents: [a]"}) as bot:
        entities = (await bot.parse(text))["entities"]
    assert [(text[e["start"] : e["end"]], e["entity"], e["value"]) for e in entities] == found


@pytest.mark.usefixtures("duckling")
def test_the_extra_gives_up_on_an_endless_text_and_reads_the_next(monkeypatch, caplog):
    library = native.NativeDuckling("en", "Europe/Berlin")
    with monkeypatch.context() as patch:
        patch.setattr(native, "CPU_SECONDS", 0.05)
        assert library.read("at 1 " * 40, ["time"], TUESDAY) == []
    assert "ran out of time" in caplog.text
    matches = library.read("tomorrow, or July 5", ["time"], TUESDAY)
    offsets = ["2027-01-06T00:00:00.000+01:00", "2027-07-05T00:00:00.000+02:00"]
    assert [match["value"]["value"] for match in matches] == offsets
