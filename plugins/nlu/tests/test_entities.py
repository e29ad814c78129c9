import asyncio
import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bothost import BotError
from bothost.app import read_project, train
from bothost.project import Source
from bothost.testing import open_bot, write_files
from bothost_nlu.encoders.onnx import OnnxEncoder
from bothost_nlu.entities.scores import EncodedExample, PieceScorer


def files_with(pipeline, examples=("hello",), more=""):
    lines = "".join(f"    - {example}\n" for example in examples)
    return {
        "config.yml": json.dumps(
            {"language": "en", "pipeline": pipeline, "policies": [{"name": "RulePolicy"}]}
        ),
        "domain.yml": "intents: [ask]\nentities: [city, code]\n",
        "data/nlu.yml": f"nlu:\n- intent: ask\n  examples: |\n{lines}{more}",
    }


def bot_with(pipeline, examples=("hello",), more="", **files):
    return open_bot(files_with(pipeline, examples, more) | files)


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


async def test_the_duckling_server_is_chosen_when_serving(tmp_path, monkeypatch, caplog):
    statuses = [503, 503, 200]

    async def parse(request):
        body = (await request.post())["text"]
        match = {"dim": "number", "start": 0, "end": 1, "body": body, "value": {"value": 99}}
        return web.json_response([match], status=statuses.pop(0))

    pipeline = [{"name": "DucklingEntityExtractor", "url": "${DUCKLING}"}]
    project = read_project(Source(write_files(tmp_path, files_with(pipeline))))
    await asyncio.to_thread(train, project)  # with no server, and not even its address
    app = web.Application()
    app.router.add_post("/parse", parse)
    async with TestServer(app, host="127.0.0.1") as server:
        monkeypatch.setenv("DUCKLING", str(server.make_url("")))
        async with open_bot(tmp_path, model=project.model_path) as bot:
            assert [await values(bot, "7") for _ in range(3)] == [[7], [7], [99]]
    assert caplog.text.count("The Duckling server failed") == 1
    assert "answers again" in caplog.text


async def test_a_duckling_server_that_hangs_is_not_asked_for_every_message():
    calls = []

    async def parse(request):
        calls.append(request)
        await asyncio.sleep(60)

    app = web.Application()
    app.router.add_post("/parse", parse)
    async with TestServer(app, host="127.0.0.1") as server:
        url = str(server.make_url(""))
        async with bot_with(
            [{"name": "DucklingEntityExtractor", "url": url, "timeout": 0.5}]
        ) as bot:
            assert [await values(bot, "7") for _ in range(3)] == [[7]] * 3
    assert len(calls) == 1


async def test_a_bot_written_for_a_duckling_server_keeps_its_time_zone():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        for zone, offset in [(None, "-08:00"), ("Asia/Tokyo", "+09:00")]:
            pipeline = [{"name": "DucklingEntityExtractor", "url": url, "timezone": zone}]
            async with bot_with(pipeline) as bot:
                assert await values(bot, "in January 2019") == [f"2019-01-01T00:00:00.000{offset}"]


async def test_a_known_value_is_found_with_no_words_around_it():
    examples = [f"fly to [{city}](city) now" for city in ("Paris", "Cape Town", "Nice", "Bath")]
    examples += ["that is nice", "nice one", "bath", "hello", "thanks", "see you"]
    async with bot_with([{"name": "CRFEntityExtractor"}], examples) as bot:
        assert await values(bot, "paris") == ["paris"]
        assert await values(bot, " cape town!") == ["cape town"]
        assert await values(bot, "nice") == await values(bot, "bath") == []


async def test_groups_keep_each_item_with_its_size():
    def order(*items):
        mark = '[{}]{{"entity": "{}", "group": "{}"}}'.format
        return " and ".join(
            f"a {mark(size, 'size', group)} {mark(dish, 'dish', group)}"
            for group, (size, dish) in enumerate(map(str.split, items), 1)
        )

    examples = [order("big soup", "small pie"), order("small tea", "big pie"), order("big tea")]
    async with bot_with([{"name": "CRFEntityExtractor"}], examples) as bot:
        assert await values(bot, "a small soup and a small tea", "group") == ["1", "1", "2", "2"]


async def test_an_unseen_name_is_found_before_more_words():
    names = [
        "Ann",
        "Bob",
        "Carl",
        "Dora",
        "Emil",
        "Fay",
        "Gus",
        "Hana",
        "Ivan",
        "Jill",
        "Kurt",
        "Lena",
    ]
    forms = ["send $5 to [{}](name)", "pay [{}](name)", "move money to [{}](name)"]
    examples = [forms[i % 3].format(name) for i, name in enumerate(names)]
    examples += ["send money to a friend", "pay my bill soon", "move money please"]
    more = "- intent: other\n  examples: |\n    - what is the weather like\n    - good day\n"
    pipeline = [{"name": "Encoder", "enabled": False}, {"name": "DIETClassifier"}]
    async with bot_with(pipeline, examples, more) as bot:
        assert await values(bot, "send $60 to Olga tomorrow") == ["Olga"]
        assert await values(bot, "pay my rent") == []
        text = "good day, what is the weather like, pay Olga"
        assert (await bot.parse(text))["intent"]["name"] == "other"
        assert await values(bot, text) == ["Olga"]


@pytest.mark.parametrize("name", ["CRFEntityExtractor", "DIETClassifier", "RegexEntityExtractor"])
async def test_an_invalid_regex_that_nothing_needs_is_a_warning(name):
    pipeline = [{"name": "Encoder", "enabled": False}, {"name": name}]
    async with bot_with(pipeline, more="- regex: code\n  examples: |\n    - (a\n") as bot:
        warnings = "\n".join(map(str, bot.project.problems.of("warning")))
    assert "nlu.yml:7: '(a' is not a regex" in warnings


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        (r"\d{2}/{enero|mayo}", ["12/{enero"]),
        (r"no{id}", ["no{id}"]),
        (r"\{\p{Ll}{2,3}}", ["{id}"]),
        (r"\\{e}", ["\\{e}"]),
    ],
)
async def test_a_brace_that_gives_no_count_stands_for_itself(pattern, found):
    pipeline = [{"name": "RegexEntityExtractor", "use_word_boundaries": False}]
    more = f"- regex: code\n  examples: |\n    - {pattern}\n"
    async with bot_with(pipeline, ["[x](code)"], more) as bot:
        assert await values(bot, "12/{enero no{id} \\{e}") == found


async def test_token_pattern_splits_tokens_further():
    async with bot_with([{"name": "WhitespaceTokenizer", "token_pattern": r"\d+|[a-z]+"}]) as bot:
        assert (await bot.parse("ab12 XY"))["text_tokens"] == [[0, 2], [2, 4], [5, 7]]


def test_separate_trainings_write_the_same_bytes(tmp_path):
    role = '[{}]{{"entity": "city", "role": "goal"}}'.format
    examples = [f"from [{a}](city) to {role(b)}" for a, b in ("AB", "CD", "EA")]
    pipeline = [{"name": "Encoder", "enabled": False}, {"name": "DIETClassifier"}]
    pipeline += [{"name": "RegexEntityExtractor"}, {"name": "DucklingEntityExtractor"}]
    files = files_with(pipeline, examples, "- lookup: city\n  examples: |\n    - F\n    - G\n")
    models = []
    for seed in "12":
        folder = write_files(tmp_path / seed / "bot", files)
        command = [sys.executable, "-m", "bothost", "train", folder]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, check=True)
        models.append((folder / ".bothost/model.zip").read_bytes())
    assert models[0] == models[1]


async def test_a_long_message_gives_all_of_its_values_or_none(caplog):
    examples = [f"fly to [{city}](city)" for city in ("Paris", "Rome", "Oslo", "Lima")]
    pipeline = [{"name": "CRFEntityExtractor"}, {"name": "RegexEntityExtractor"}]
    slow = "- regex: code\n  examples: |\n    - \\d+|(a|aa)+$\n"
    async with bot_with(pipeline, [*examples, "use [12](code)"], slow) as bot:
        assert (await values(bot, "fly " * 4900 + "fly to Rome"))[-1] == "Rome"
        assert await values(bot, f"fly to Rome {'!' * 5000} no, fly to Oslo") == []
        assert "CRFEntityExtractor skips a message" in caplog.text
        found = await values(bot, f"34 {'a' * 60}b no, 56", "extractor")
        assert "RegexEntityExtractor" not in found


NAMES = [
    "Ann",
    "Bob",
    "carl",
    "Dora Lee",
    "Emil",
    "Fay",
    "Gus Hill",
    "hana",
    "Ivan",
    "Jill",
    "Kurt",
    "Lena",
]
PAYMENTS = ["send $5 to [{}](name)", "pay [{}](name)", "move money to [{}](name) now"]
CHAT = "- intent: chat\n  examples: |\n    - good day\n    - how is the weather\n    - thanks\n"


async def test_the_encoder_finds_new_names_in_new_wordings_in_one_run(monkeypatch):
    examples = [PAYMENTS[i % 3].format(name) for i, name in enumerate(NAMES)]
    examples += ["pay my bill", "send 30 dollars", "move some money please"]
    async with bot_with([{"name": "DIETClassifier"}], examples, CHAT) as bot:
        texts, read = [], OnnxEncoder.read
        monkeypatch.setattr(OnnxEncoder, "read", lambda e, new: texts.extend(new) or read(e, new))
        assert await values(bot, "good day") == []
        assert await values(bot, "give John 20 dollars") == ["John"]
        assert texts == ["give John 20 dollars"]
        assert await values(bot, "send olga some money") == ["olga"]
        assert await values(bot, "pay Liam O'Brien") == ["Liam O'Brien"]
        assert await values(bot, "Kwame gets 30 dollars") == ["Kwame"]
        assert await values(bot, "pay my rent") == []
        assert (await values(bot, "thanks " * 600 + "pay Lisa"))[-1] == "Lisa"


async def test_values_are_whole_words_without_punctuation_unless_examples_say_so():
    examples = [f"I am [{name}](name)" for name in NAMES]
    examples += [f"it weighs [{n}](weight)kg" for n in (5, 12, 300)]
    examples += [f"buy [{firm}!](firm) shares" for firm in ("Yahoo", "Wham", "Yum")]
    pipeline = [{"name": "Encoder", "enabled": False}, {"name": "CRFEntityExtractor"}]
    async with bot_with(pipeline, examples) as bot:
        for name in ("Jean-Luc", "O'Neill", "Ann-Kathrin", "Mary Ann Lee", "Tobias"):
            for form in ("I am {}", "I am {}.", "I am {}?!", "I am {} 😊"):
                assert await values(bot, form.format(name)) == [name]
        assert await values(bot, "it weighs 2.5kg") == ["2.5"]
        assert await values(bot, "buy Zap! shares") == ["Zap!"]


@pytest.mark.parametrize("order", [1, -1])
async def test_the_longer_of_overlapping_values_wins(order):
    examples = [f"go to [{city}](city)" for city in ("Rome", "Oslo", "Lima")]
    examples += ["flag of [Peru](country)", "order [AB-12](code)", "just [7](digits)"]
    more = "- lookup: city\n  examples: |\n    - Mexico\n    - Mexico City\n"
    more += "- lookup: country\n  examples: |\n    - Mexico\n"
    more += "- regex: code\n  examples: |\n    - \\w+-\\d+\n"
    more += "- regex: digits\n  examples: |\n    - \\d+\n"
    extractors = [{"name": "RegexEntityExtractor"}, {"name": "CRFEntityExtractor"}][::order]
    pipeline = [{"name": "Encoder", "enabled": False}, *extractors]
    async with bot_with(pipeline, examples, more) as bot:
        assert await values(bot, "go to Mexico City") == ["Mexico City"]
        assert sorted(await values(bot, "order CD-34")) == ["34", "CD-34"]


async def test_a_spelling_that_is_only_a_synonym_is_found():
    examples = [f"fly to [{city}](city)" for city in ("Rome", "New York", "Los Angeles")]
    more = "- synonym: New York\n  examples: |\n    - NYC\n    - big apple\n"
    more += "- synonym: Los Angeles\n  examples: |\n    - la\n"
    pipeline = [{"name": "Encoder", "enabled": False}, {"name": "CRFEntityExtractor"}]
    pipeline += [{"name": "EntitySynonymMapper"}]
    async with bot_with(pipeline, [*examples, "ooh la la", "is it far"], more) as bot:
        assert await values(bot, "nyc") == ["New York"]
        assert await values(bot, "is the big apple far") == ["New York"]
        assert await values(bot, "ooh la la") == []


def test_scores_for_training_are_those_of_a_scorer_that_never_saw_the_example():
    random = np.random.default_rng(0)
    states = random.normal(size=(50, 3, 16)).astype(np.float32)
    examples = [
        EncodedExample(np.vstack([rows, -rows]), list(random.choice(["O", "Bx"], 6)))
        for rows in states  # with their opposites, so that leaving one out keeps the centre
    ]
    _, held_out = PieceScorer.fit(examples)
    scorer, _ = PieceScorer.fit(examples[:-1])
    scores = PieceScorer.from_bytes(scorer.to_bytes()).score(examples[-1].states)
    assert held_out[-1] == [pytest.approx(piece, abs=1e-3) for piece in scores]
