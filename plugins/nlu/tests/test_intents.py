import asyncio
import json
import random
from collections import defaultdict

import pytest

from bothost import BotError, Component, hookimpl
from bothost._loading.plugins import PluginRegistry
from bothost.app import read_project
from bothost.project import Source
from bothost.testing import open_bot

BANK = {
    "greet": ["hi", "hello", "hey there", "good morning", "hello there"],
    "goodbye": ["bye", "goodbye", "see you later", "have a nice day", "see you soon"],
    "check_balance": [
        "what is my balance",
        "how much money do i have",
        "show my account balance",
        "check my balance",
        "how much is in my account",
    ],
}
CHINESE = {
    "greet": ["你好", "您好", "早上好", "嗨", "哈喽"],
    "weather": ["今天天气怎么样", "明天会下雨吗", "北京的天气", "查一下天气", "外面冷不冷"],
    "order": ["我要订一张机票", "帮我订票", "买一张去上海的票", "订机票", "我想买火车票"],
}
NO_ENCODER = {"name": "Encoder", "enabled": False}


def bot_files(intents, *pipeline, nlu=(), responses=None, language="en"):
    def lines(texts):
        return "".join(f"- {text}\n" for text in texts)

    items = [{"intent": name, "examples": lines(texts)} for name, texts in intents.items()]
    steps = [{"name": step} if isinstance(step, str) else step for step in pipeline]
    domain = {"intents": sorted({name.split("/")[0] for name in intents})}
    documents = {
        "config.yml": {
            "language": language,
            "pipeline": steps or None,
            "policies": [{"name": "RulePolicy"}],
        },
        "domain.yml": domain | {"responses": responses or {}},
        "data/nlu.yml": {"nlu": [*items, *nlu]},
    }
    return {name: json.dumps(value, indent=1) for name, value in documents.items()}


async def intents_of(bot, *texts):
    return [(await bot.parse(text))["intent"]["name"] for text in texts]


def notes(bot):
    return "\n".join(map(str, bot.project.problems.of("note")))


async def test_a_tiny_bot_understands_paraphrases_and_refuses_other_topics():
    async with open_bot(bot_files(BANK)) as bot:
        said = await intents_of(bot, "farewell", "hiya", "how much cash have i got left")
        assert said == ["goodbye", "greet", "check_balance"]
        strange = ["what is the capital of france", "asdfgh", "tell me a joke", "?", "", " \n"]
        assert set(await intents_of(bot, *strange)) == {"nlu_fallback"}
        for intent, texts in BANK.items():
            for text in texts:
                parsed = await bot.parse(text.upper())
                assert parsed["intent"]["name"] == intent
                assert parsed["intent"]["confidence"] > 0.95


async def test_chinese_is_understood_though_the_bot_claims_english():
    async with open_bot(bot_files(CHINESE)) as bot:
        said = await intents_of(bot, "晚上好", "上海明天天气如何", "给我买张票", "红烧肉怎么做")
    assert said == ["greet", "weather", "order", "nlu_fallback"]


SHOP = BANK | {
    "cancel": ["cancel my order", "I want to cancel the order", "please cancel it"],
    "affirm": ["yes", "of course", "that is right", "👍", "✔️", ":)"],
    "deny": ["no", "no thanks", "I don't think so", "not interested", "👎"],
    "amount": ["500", "20", "$100", "fifty dollars"],
    "postcode": ["90210", "10115"],
    "first": ["1", "the first one"],
    "second": ["2", "the second one"],
}


async def test_a_message_falls_back_for_the_right_reasons():
    cases = {
        "check_balance": ["check my blance", "I can't see my balance", "no, check my balance"],
        "goodbye": ["goodby", "byeeee"],
        "cancel": ["cancle my ordr", "why not cancel my order"],
        "amount": ["75", "12.50", "7,788", "$5"],
        "postcode": ["12345"],
        "second": ["2"],
        "affirm": ["👍🏽", "👍👍", ":-))"],
        "deny": ["I do not think so", "not interested, thanks"],
        "nlu_fallback": ["7", "❌", "✖️", ":(", "now"],
    }
    opposites = {
        "cancel": ["do not cancel my order", "Hi. I dont want to cancel", "Don’t cancel it!"],
        "affirm": ["of course not", "that isn't right"],
        "deny": ["I think so", "interested"],
    }
    async with open_bot(bot_files(SHOP)) as bot:
        for intent, texts in cases.items():
            assert await intents_of(bot, *texts) == [intent] * len(texts), texts
        for intent, texts in opposites.items():
            assert intent not in await intents_of(bot, *texts), texts
        for intent in ("check_balance", "goodbye", "cancel"):
            for text in (text for text in SHOP[intent] if len(text) > 3):
                at = len(text) // 2
                typos = text[:at] + text[at + 1 :], text[0] + text[2] + text[1] + text[3:]
                assert await intents_of(bot, *typos) == [intent] * 2, typos


async def test_examples_in_another_language_get_the_multilingual_encoder():
    cities = ["Париже", "Риме", "Осло", "Лиме", "Берне", "Риге", "Баку", "Вене", "Праге", "Сочи"]
    intents = {
        "weather": [f"какая погода в {city}" for city in cities],
        "hotel": [f"забронируй отель в {city}" for city in cities],
        "name": ["je m'appelle [Jean](name)", "mon nom est [Marie](name)", "moi, [Paul](name)"],
        "place": ["à [Paris](city)", "je suis à [Lyon](city)", "j'habite à [Orléans](city)"],
    }
    values = {
        "je m’appelle Aïcha": "Aïcha",
        "mon nom est sophie": "sophie",
        "je suis a toulouse": "toulouse",
        "je suis à Villeneuve-d'Ascq": "Villeneuve-d'Ascq",
    }
    async with open_bot(bot_files(intents, language="en")) as bot:
        assert await intents_of(bot, "нужна гостиница") == ["hotel"]
        for text, value in values.items():
            assert [entity["value"] for entity in (await bot.parse(text))["entities"]] == [value]


async def test_another_language_gets_the_multilingual_encoder():
    intents = {
        "greet": ["hallo", "guten Morgen", "guten Tag"],
        "weather": ["wie wird das Wetter", "regnet es morgen", "ist es draußen kalt"],
        "cancel": ["storniere meine Bestellung", "ich will die Bestellung stornieren"],
    }
    cases = {
        "wird es schneien": "weather",
        "stroniere meine Bestelung": "cancel",
        "storniere meine Bestellung nicht": "nlu_fallback",
        "wer hat Faust geschrieben": "nlu_fallback",
    }
    async with open_bot(bot_files(intents, language="de-CH")) as bot:
        assert await intents_of(bot, *cases) == list(cases.values())


@pytest.mark.parametrize(
    ("language", "example", "negated", "asked"),
    [
        ("zh", "取消我的订单", "不要取消我的订单", "能不能取消我的订单"),
        ("fr", "annulez ma commande", "n'annulez pas ma commande", "non, annulez ma commande"),
        ("ru", "отменить мой заказ", "не отменить мой заказ", "не могу отменить мой заказ"),
        ("es", "se canceló el pedido", "no se canceló el pedido", "no sé, se canceló el pedido"),
        ("vi", "hủy đơn hàng", "đừng hủy đơn hàng", "đúng hủy đơn hàng"),
        ("vi", "hủy đơn hàng", "khong huy don hang", "hủy đơn hàng được không"),
    ],
)
async def test_a_negated_example_falls_back(language, example, negated, asked):
    pipeline = NO_ENCODER, "DIETClassifier", "FallbackClassifier"
    async with open_bot(
        bot_files(BANK | {"cancel": [example]}, *pipeline, language=language)
    ) as bot:
        assert await intents_of(bot, negated, asked) == ["nlu_fallback", "cancel"]


async def test_accents_may_be_left_out_and_arabic_letters_may_vary():
    intents = {"air": ["avião", "aéreo"], "health": ["saúde", "médico"], "lift": ["aviso", "sauna"]}
    intents["help"] = ["کمک کنید"]
    async with open_bot(bot_files(intents, NO_ENCODER, "DIETClassifier")) as bot:
        for text, intent in [("aviao", "air"), ("saude", "health"), ("كمك كنيد", "help")]:
            found = (await bot.parse(text))["intent"]
            assert (found["name"], found["confidence"] > 0.95) == (intent, True)


async def test_a_result_does_not_depend_on_its_batch():
    words = " ".join(text for texts in BANK.values() for text in texts).split()
    chance = random.Random(0)
    texts = [" ".join(chance.choices([*words, "😀", "x" * 500], k=3)) for _ in range(60)]
    texts.append("cash " * 4000)
    async with open_bot(bot_files(BANK)) as bot:
        together = await asyncio.gather(*map(bot.parse, texts))
        assert together == [await bot.parse(text) for text in texts]


async def test_the_same_data_gives_the_same_model():
    models = []
    for _ in range(2):
        async with open_bot(bot_files(BANK)) as bot:
            models.append(bot.project.model_path.read_bytes())
    assert models[0] == models[1]


@pytest.mark.parametrize(
    ("intents", "expected"),
    [
        ({}, "nlu_fallback"),
        ({"greet": ["hello"]}, "greet"),
        ({"greet": ["hello", "Hello", "hello"], "other": ["👍"]}, "greet"),
        ({"greet": ["hello"], "other": ["hello"]}, "nlu_fallback"),
        ({"greet": ["hello"], "hello": ["bye"]}, "greet"),
    ],
)
async def test_next_to_no_data(intents, expected):
    pipeline = "DIETClassifier", "ResponseSelector", "FallbackClassifier"
    async with open_bot(bot_files(intents, *pipeline)) as bot:
        assert await intents_of(bot, "hello", "the train is late") == [expected, "nlu_fallback"]


async def test_more_examples_than_are_stored_all_count(monkeypatch):
    monkeypatch.setattr("bothost_nlu.intents.fitting.MAX_STORED", 30)
    monkeypatch.setattr("bothost_nlu.intents.fitting.CHUNK", 25)
    chance = random.Random(0)
    topics = {"a": "apple pear plum fig", "b": "bus tram ferry cab", "c": "red blue pink grey"}
    intents = {
        name: [" ".join(chance.choices([*words.split(), "the", "my"], k=6)) for _ in range(60)]
        for name, words in topics.items()
    }
    async with open_bot(bot_files(intents, NO_ENCODER, "DIETClassifier")) as bot:
        assert await intents_of(bot, "my plum", "the ferry", "pink") == ["a", "b", "c"]


async def test_too_many_intents_are_refused():
    intents = {f"n{number}": ["text"] for number in range(6001)}
    with pytest.raises(BotError, match="6,000 intents"):
        async with open_bot(bot_files(intents, NO_ENCODER, "DIETClassifier")):
            pass


async def test_an_encoder_below_the_classifier_is_warned_of():
    async with open_bot(bot_files(BANK, "DIETClassifier", NO_ENCODER)) as bot:
        assert "too late" in str(bot.project.problems.of("warning"))


async def test_a_multi_intent_is_told_from_its_parts():
    intents = BANK | {"greet+check_balance": ["hi, what is my balance", "hello, show my balance"]}
    split = {"intent_tokenization_flag": True, "intent_split_symbol": "+"}
    pipeline = {"name": "WhitespaceTokenizer", **split}, NO_ENCODER, "DIETClassifier"
    async with open_bot(bot_files(intents, *pipeline)) as bot:
        said = await intents_of(bot, "hello, what is my balance", "hello", "what is my balance?")
    assert said == ["greet+check_balance", "greet", "check_balance"]


@pytest.mark.parametrize(
    "name", ["SklearnIntentClassifier", "LogisticRegressionClassifier", "MitieIntentClassifier"]
)
async def test_rasas_other_names_are_served_and_noted(name):
    featurizers = ["MitieNLP", "MitieFeaturizer", "SpacyFeaturizer", "ConveRTFeaturizer"]
    featurizers += ["LanguageModelFeaturizer", "CountVectorsFeaturizer"]
    classifier = {"name": name, "ranking_length": 2}
    async with open_bot(bot_files(BANK, NO_ENCODER, *featurizers, classifier)) as bot:
        parsed = await bot.parse("my balance please")
        assert all(f"{step}: " in notes(bot) for step in [*featurizers, name])
    assert parsed["intent_ranking"][0] == parsed["intent"]
    assert (parsed["intent"]["name"], len(parsed["intent_ranking"])) == ("check_balance", 2)


@pytest.mark.parametrize(
    ("option", "intent", "entities"),
    [("intent_classification", None, 1), ("entity_recognition", "go", 0)],
)
async def test_either_half_of_diet_can_be_turned_off(option, intent, entities):
    intents = {"go": [f"go to [{city}](city)" for city in ("Rome", "Oslo", "Bern", "Riga")]}
    diet = {"name": "DIETClassifier", option: False}
    async with open_bot(bot_files(intents, NO_ENCODER, diet)) as bot:
        parsed = await bot.parse("go to Rome")
    assert (parsed["intent"]["name"], len(parsed["entities"])) == (intent, entities)


async def test_regexes_and_lookups_tell_intents_apart():
    intents = BANK | {"code": ["QX7", "ZK2"], "city": ["Rome", "Oslo"]}
    nlu = [
        {"regex": "code", "examples": "- ^[A-Z]{2}\\d$\n- ^(a|aa)+$"},
        {"lookup": "city", "examples": "- Rome\n- Oslo\n- Ulm"},
    ]
    pipeline = NO_ENCODER, "RegexFeaturizer", "DIETClassifier", "FallbackClassifier"
    async with open_bot(bot_files(intents, *pipeline, nlu=nlu)) as bot:
        said = await intents_of(bot, "WM9", "Ulm", "Ulmer", "a" * 200 + "!")
    assert said == ["code", "city", "nlu_fallback", "nlu_fallback"]


async def test_a_broken_regex_is_named_with_its_line():
    files = bot_files(BANK, "RegexFeaturizer", nlu=[{"regex": "code", "examples": "- (a"}])
    with pytest.raises(BotError, match=r"nlu.yml:\d+: '\(a' is not a regex"):
        async with open_bot(files):
            pass


async def test_a_plugin_can_add_features():
    class Shouting(Component):
        gives = frozenset({"features"})

        def process(self, messages):
            for message in messages:
                message.scratch.setdefault("features", []).append(str(message.text.isupper()))

    class Plugin:
        @hookimpl
        def register_components(self):
            return {"Shouting": Shouting}

    intents = {"calm": ["help me", "where is it"], "angry": ["HELP ME", "WHERE IS IT"]}
    files = bot_files(intents, NO_ENCODER, "Shouting", "DIETClassifier")
    async with open_bot(files, extra={"shouting": Plugin()}) as bot:
        assert await intents_of(bot, "HELP", "help") == ["angry", "calm"]


FAQ = {
    "faq/hours": ["when are you open", "what are your opening hours"],
    "faq/price": ["what does it cost", "how expensive is it"],
    "chitchat/name": ["what is your name", "who are you"],
    "chitchat/age": ["how old are you", "what is your age"],
}
ANSWERS = {f"utter_{key}": [{"text": key}] for key in FAQ}


async def test_the_selector_answers_within_the_retrieval_intent():
    async with open_bot(bot_files(BANK | FAQ, responses=ANSWERS)) as bot:
        parsed, other = await bot.parse("what's the cost"), await bot.parse("hello")
    assert parsed["intent"]["name"] == "faq"
    assert parsed["response_selector"]["all_retrieval_intents"] == ["chitchat", "faq"]
    choice = parsed["response_selector"]["default"]
    assert choice["response"]["utter_action"] == "utter_faq/price"
    assert choice["response"]["responses"][0]["text"] == "faq/price"
    assert [r["intent_response_key"] for r in choice["ranking"]] == ["faq/price", "faq/hours"]
    assert other["response_selector"]["default"]["response"]["confidence"] < 0.3


async def test_each_selector_keeps_to_its_own_intent():
    selectors = [{"name": "ResponseSelector", "retrieval_intent": n} for n in ("faq", "chitchat")]
    files = bot_files(FAQ, NO_ENCODER, "DIETClassifier", *selectors, responses=ANSWERS)
    async with open_bot(files) as bot:
        selected = (await bot.parse("how old are you?"))["response_selector"]
    assert selected["chitchat"]["response"]["intent_response_key"] == "chitchat/age"
    assert selected["faq"]["response"]["intent_response_key"].startswith("faq/")


async def test_keywords_match_whole_words_in_file_order():
    intents = {
        "pay": ["pay", "card", "colou?r", "(a|aa)+b"],
        "lost": ["lost", "stolen card", "both", ":)"],
        "other": ["both"],
    }
    cases = {
        "lost it, so cannot pay": "pay",
        "payment": None,
        "Pay": None,
        "what color": "pay",
        "my card": None,  # it is inside a keyword of another intent
        "a stolen card!": "lost",
        "both": None,
        "a stolen\xa0card": "lost",
        "ok :)": "lost",
        "a" * 200: None,
    }
    async with open_bot(bot_files(intents, "KeywordIntentClassifier")) as bot:
        assert await intents_of(bot, *cases) == list(cases.values())


@pytest.mark.parametrize(("order", "expected"), [(1, "check_balance"), (-1, "greet")])
async def test_of_keywords_and_diet_the_later_wins(order, expected):
    pair = [{"name": "KeywordIntentClassifier", "case_sensitive": False}, "DIETClassifier"]
    async with open_bot(bot_files(BANK, NO_ENCODER, *pair[::order])) as bot:
        assert await intents_of(bot, "HI show me my account balance") == [expected]
        assert await intents_of(bot, "see you") == ["goodbye"]
        assert ("comes later" in notes(bot)) == (order == 1)


async def test_a_fallback_keeps_the_ranking_behind_it():
    intents = {"left": ["turn now"], "right": ["turn now"]}
    fallback = {"name": "FallbackClassifier", "threshold": 0.2}
    async with open_bot(bot_files(intents, NO_ENCODER, "DIETClassifier", fallback)) as bot:
        first, *rest = (await bot.parse("turn now"))["intent_ranking"]
    assert first == {"name": "nlu_fallback", "confidence": 0.2}
    assert [intent["confidence"] for intent in rest] == pytest.approx([0.5, 0.5], abs=0.01)


@pytest.mark.parametrize("sample", ["shadiao-zh", "travy-de"])
async def test_the_english_encoder_does_not_harm_other_languages(shared, sample):
    texts = defaultdict(list)
    for example in read_project(
        Source(shared(f"samples/rasa/{sample}")), PluginRegistry()
    ).nlu.examples:
        texts[example.intent].append(example.text)
    known = {intent: found[::2] for intent, found in texts.items()}
    tests = [(text, intent) for intent, found in texts.items() for text in found[1::2]]
    right = []
    english = {"name": "Encoder", "model": "sentence-transformers/all-MiniLM-L6-v2"}
    for encoder in (english, NO_ENCODER):
        async with open_bot(bot_files(known, encoder, "DIETClassifier")) as bot:
            right.append(sum([await intents_of(bot, text) == [intent] for text, intent in tests]))
    assert right[0] >= right[1] - 2  # chance moves a split this small by a text or two


async def test_the_bench_bot_is_right_with_the_default_fallback(shared):
    lines = shared("bench/utterances.jsonl").read_bytes().splitlines()
    rows = [json.loads(line) for line in lines]
    async with open_bot(shared("bench/bot")) as bot:
        parses = await asyncio.gather(*(bot.parse(row["text"]) for row in rows))
    right = [p["intent"]["name"] == row["intent"] for p, row in zip(parses, rows, strict=True)]
    assert sum(right) / len(right) >= 0.92
