import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bothost import BotError
from bothost.testing import open_bot
from bothost_nlu.entities.values.reader import DIMENSIONS, ValueReader
from bothost_nlu.entities.values.vocabulary import compile_vocabulary


def bot_with(pipeline, examples=("hello",), more="", **files):
    lines = "".join(f"    - {example}\n" for example in examples)
    return open_bot(
        {
            "config.yml": json.dumps(
                {"language": "en", "pipeline": pipeline, "policies": [{"name": "RulePolicy"}]}
            ),
            "domain.yml": "intents: [ask]\nentities: [city, code]\n",
            "data/nlu.yml": f"nlu:\n- intent: ask\n  examples: |\n{lines}{more}",
            **files,
        }
    )


async def values(bot, text, key="value"):
    return [entity.get(key) for entity in (await bot.parse(text))["entities"]]


async def test_roles_of_unseen_values():
    trips = [("Paris", "Rome"), ("Oslo", "Paris"), ("Lima", "Bern"), ("Rome", "Kyiv")]
    city = '[{}]{{"entity": "city", "role": "{}"}}'.format
    examples = [f"fly from {city(a, 'start')} to {city(b, 'goal')}" for a, b in trips]
    async with bot_with([{"name": "CRFEntityExtractor"}], examples) as bot:
        assert await values(bot, "fly from Quito to Riga") == ["Quito", "Riga"]
        assert await values(bot, "fly from Quito to Riga", "role") == ["start", "goal"]
        assert await values(bot, "") == []


async def test_unspaced_text_and_no_entity_twice():
    examples = [f"查[{city}](city)的天气" for city in ("北京", "上海", "广州", "成都")]
    pipeline = [
        {"name": "RegexEntityExtractor"},
        {"name": "CRFEntityExtractor"},
        {"name": "EntitySynonymMapper"},
    ]
    more = "- lookup: city\n  examples: |\n    - 北京\n    - 北京市\n    - York\n"
    more += "- synonym: 北京\n  examples: |\n    - 北京市\n"
    async with bot_with(pipeline, examples, more) as bot:
        assert await values(bot, "查北京的天气") == ["北京"]
        assert await values(bot, "查杭州的天气") == ["杭州"]
        first = (await bot.parse("查北京市的天气"))["entities"][0]
        assert (first["end"], first["value"]) == (4, "北京")


async def test_lookups_take_whole_words_and_regexes_cannot_hang():
    more = (
        "- lookup: city\n  examples: |\n    - York\n- regex: code\n  examples: |\n    - (a|aa)+b\n"
    )
    async with bot_with(
        [{"name": "RegexEntityExtractor"}], ["[York](city) [ab](code)"], more
    ) as bot:
        assert await values(bot, "yorkshire, YORK, aab") == ["aab", "YORK"]
        assert await values(bot, "a" * 5000 + " b") == []


async def test_invalid_regex_is_reported_with_its_line():
    more = "- regex: code\n  examples: |\n    - (a\n"
    with pytest.raises(BotError, match=r"nlu\.yml:\d"):
        async with bot_with([{"name": "RegexEntityExtractor"}], ["[a](code)"], more):
            pass


async def test_jieba_user_dictionary():
    pipeline = [{"name": "JiebaTokenizer", "dictionary_path": "words"}]
    async with bot_with(pipeline, **{"words/a.txt": "\ufeff云吃猫 5000 n\r\n\r\n"}) as bot:
        assert (await bot.parse("我爱云吃猫"))["text_tokens"][-1] == [2, 5]


async def test_missing_spacy_model_is_a_warning():
    pipeline = [{"name": "SpacyNLP", "model": "absent"}, {"name": "SpacyEntityExtractor"}]
    async with bot_with(pipeline) as bot:
        assert await values(bot, "pay Ann") == []
        assert "spacy download absent" in str(bot.project.problems.of("warning"))


async def test_duckling_server_is_used_only_if_it_answered_at_training():
    async def parse(request):
        body = (await request.post())["text"]
        return web.json_response(
            [{"dim": "number", "start": 0, "end": 1, "body": body, "value": {"value": 99}}]
        )

    app = web.Application()
    app.router.add_post("/parse", parse)
    async with TestServer(app, host="127.0.0.1") as server:
        pipeline = [{"name": "DucklingEntityExtractor", "url": str(server.make_url(""))}]
        async with bot_with(pipeline) as bot:
            assert await values(bot, "7") == [99]
        pipeline[0]["url"] += "/elsewhere"
        async with bot_with(pipeline) as bot:
            assert await values(bot, "7") == [7]


@pytest.mark.parametrize(
    ("locale", "text", "expected"),
    [
        ("en", "pay $1,200.50 tomorrow at 5pm", [1200.5, "2027-01-07T17:00:00.000+01:00"]),
        ("en", "may I have a second card", []),
        ("en", "twenty-one cats, the third", [21, 3]),
        ("en", "2 hours and 30 minutes", [150]),
        ("en", "a.b@example.org, +1 415 555 2671", ["a.b@example.org", "(+1) 4155552671"]),
        ("en_GB", "3/7/2027", ["2027-07-03T00:00:00.000+02:00"]),
        ("de", "guten Morgen, 12,50 € morgen um 15 Uhr", [12.5, "2027-01-07T15:00:00.000+01:00"]),
        ("zh", "查一下明天下午三点半", ["2027-01-07T15:30:00.000+01:00"]),
    ],
)
def test_values_in_process(locale, text, expected):
    reader = ValueReader(compile_vocabulary(locale, DIMENSIONS), DIMENSIONS)
    matches = reader.read(text, datetime(2027, 1, 6, 10, tzinfo=ZoneInfo("Europe/Berlin")))
    assert [match["value"]["value"] for match in matches] == expected
