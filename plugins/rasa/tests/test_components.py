"""Components that were written for Rasa, trained and run as they are."""

import asyncio
import json
import pickle
import sys
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from bothost import BotError
from bothost.app import load_model, read_project, train
from bothost.cli import main
from bothost.project import Source
from bothost.testing import open_bot, write_files

NLU = """
nlu:
- intent: greet
  examples: "- hello\\n- hello there\\n- good morning\\n"
- intent: order
  examples: "- one [tea](drink) please\\n- a [coffee](drink) please\\n"
- lookup: drink
  examples: "- cocoa\\n"
"""
HEAD = """
import pickle
import numpy
from rasa.engine.graph import ExecutionContext, GraphComponent
from rasa.engine.recipes.default_recipe import DefaultV1Recipe
from rasa.nlu.classifiers.classifier import IntentClassifier
from rasa.nlu.extractors.extractor import EntityExtractorMixin
from rasa.nlu.featurizers.dense_featurizer.dense_featurizer import DenseFeaturizer
from rasa.nlu.tokenizers.tokenizer import Tokenizer
from rasa.shared.nlu.constants import *
from rasa.shared.nlu.training_data.message import Message

Type = DefaultV1Recipe.ComponentType

class Plain(GraphComponent):
    @classmethod
    def create(cls, config, model_storage, resource, execution_context):
        made = cls()
        made.config, made.storage, made.resource = config, model_storage, resource
        return made
"""
PARTS = (
    HEAD
    + """
from .words import SPELLINGS

@DefaultV1Recipe.register(Type.MESSAGE_TOKENIZER, is_trainable=False)
class Dashes(Tokenizer):
    def tokenize(self, message, attribute):
        text = message.get(attribute)
        return self._convert_words_to_tokens(text.replace("-", " ").split(), text)

@DefaultV1Recipe.register([Type.ENTITY_EXTRACTOR], is_trainable=False)
class Names(Plain, EntityExtractorMixin):
    @staticmethod
    def get_default_config():
        return {"entity": "name", "limits": {"most": 9, "shortest": 1}}

    def process(self, messages):
        message = messages[0]
        found = [
            {"entity": self.config["entity"], "value": t.text, "start": numpy.int64(t.start)}
            for t in message.get(TEXT_TOKENS) if t.text.istitle()
        ]
        message.set(ENTITIES, message.get(ENTITIES) + self.add_extractor_name(found), True)
        message.set("limits", self.config["limits"], add_to_output=True)
        message.set("private", object())
        return messages

@DefaultV1Recipe.register(Type.MESSAGE_FEATURIZER, is_trainable=False)
class Speller(Plain):
    def process(self, messages):
        for message in messages:
            message.set(TEXT, SPELLINGS.get(message.get(TEXT), message.get(TEXT)))
        return messages

    def process_training_data(self, data):
        data.training_examples.append(Message.build("howdy partner", "greet"))
        return data

@DefaultV1Recipe.register(Type.MESSAGE_FEATURIZER, is_trainable=False)
class Lengths(DenseFeaturizer, GraphComponent):
    @classmethod
    def create(cls, config, model_storage, resource, execution_context):
        return cls(execution_context.node_name, config)

    def process(self, messages):
        for message in messages:
            rows = numpy.array([[len(token.text)] for token in message.get(TEXT_TOKENS)])
            whole = self.aggregate_sequence_features(rows, "max")
            self.add_features_to_message(rows, whole, TEXT, message)
        return messages

    def process_training_data(self, data):
        self.process(data.training_examples)
        return data

@DefaultV1Recipe.register(Type.INTENT_CLASSIFIER, is_trainable=True)
class ByLongestWord(Plain, IntentClassifier):
    def key(self, message):
        return message.get_dense_features(TEXT)[1].features.item()

    def train(self, training_data):
        table = {self.key(e): e.get(INTENT) for e in training_data.intent_examples}
        with self.storage.write_to(self.resource) as folder:
            (folder / "table").write_bytes(pickle.dumps([table, training_data.lookup_tables]))
        return self.resource

    @classmethod
    def load(cls, config, model_storage, resource, execution_context, **kwargs):
        made = cls()
        with model_storage.read_from(resource) as folder:
            made.table, made.lookups = pickle.loads((folder / "table").read_bytes())
        return made

    def process(self, messages):
        for message in messages:
            name = numpy.str_(self.table.get(self.key(message), SPELLINGS["unknown"]))
            message.set(INTENT, {"name": name, "confidence": numpy.float32(0.5)}, True)
            message.set("lookups", self.lookups, True)
        return messages

@DefaultV1Recipe.register(Type.INTENT_CLASSIFIER, is_trainable=True)
class Nearest(ByLongestWord):
    def train(self, training_data):
        examples = [(e.get_sparse_features(TEXT)[1].features, e.get(INTENT))
                    for e in training_data.intent_examples]
        with self.storage.write_to(self.resource) as folder:
            (folder / "table").write_bytes(pickle.dumps([examples, None]))

    def process(self, messages):
        row = messages[0].get_sparse_features(TEXT)[1].features
        _, name = max(self.table, key=lambda example: row.multiply(example[0]).sum())
        messages[0].set(INTENT, {"name": name, "confidence": 1}, True)
        return messages
"""
)
LEARNING = "[own.parts.Dashes, own.parts.Lengths, own.parts.ByLongestWord]"


def files(pipeline, code=PARTS):
    return {
        "bot.yml": f"{NLU}pipeline: {pipeline}",
        "own/parts.py": code,
        "own/words.py": "SPELLINGS = {'xq': 'hello there', 'unknown': 'greet'}",
    }


def trained(folder):
    lines = []
    train(read_project(Source(folder)), lines.append)
    return [line.partition(":")[0] for line in lines if "trained" in line]


def parse(folder, text, **flags):
    return asyncio.run(load_model(read_project(Source(folder, **flags))).parse(text))


@pytest.mark.parametrize(
    ("tokenizer", "names"), [("own.parts.Dashes", 2), ("WhitespaceTokenizer", 1)]
)
async def test_an_extractor_reads_tokens_and_its_settings(tokenizer, names, monkeypatch):
    monkeypatch.setenv("ENTITY", "person")
    names_part = "{name: own.parts.Names, entity: '${ENTITY}', limits: {most: 2}}"
    async with open_bot(files(f"[{tokenizer}, RegexEntityExtractor, {names_part}]")) as bot:
        parsed = await bot.parse("cocoa for Ann-Marie")
        assert [e["entity"] for e in parsed["entities"]] == ["drink", *["person"] * names]
        assert parsed["entities"][1].items() >= {"start": 10, "extractor": "Names"}.items()
        assert parsed["limits"] == {"most": 2, "shortest": 1}
        assert "private" not in parsed
        assert not bot.project.problems.of("warning")
        await bot.say("for Ann")


async def test_a_bundled_classifier_gets_the_changed_text_and_the_added_examples():
    async with open_bot(files("[own.parts.Speller, LogisticRegressionClassifier]")) as bot:
        corrected, added = await bot.parse("xq"), await bot.parse("howdy partner")
        assert (corrected["text"], corrected["intent"]["name"]) == ("hello there", "greet")
        assert added["intent"]["name"] == "greet"
        assert added["intent"]["confidence"] >= corrected["intent"]["confidence"] - 0.1


async def test_a_classifier_gets_features_from_a_bundled_featurizer():
    pipeline = "[WhitespaceTokenizer, CountVectorsFeaturizer, own.parts.Nearest]"
    async with open_bot(files(pipeline)) as bot:
        assert (await bot.parse("Morning!"))["intent"]["name"] == "greet"
        assert (await bot.parse("some coffee"))["intent"]["name"] == "order"


async def test_it_reads_the_metadata_of_the_message():
    code = f"""{HEAD}
@DefaultV1Recipe.register(Type.ENTITY_EXTRACTOR, is_trainable=False)
class Locale(Plain):
    def process(self, messages):
        messages[0].set("locale", messages[0].get(METADATA).pop("locale", None), True)
"""
    async with open_bot(files("[own.parts.Locale]", code)) as bot:
        await bot.say("hello", metadata={"locale": "en-GB"})
        await bot.say("hello")
        said = [event for event in await bot.events() if event["event"] == "user"]
        assert [event["parse_data"]["locale"] for event in said] == ["en-GB", None]
        assert said[0]["metadata"] == {"locale": "en-GB"}


@pytest.mark.parametrize("kind", ["'own.parts.A', False", "[GraphComponent], True"])
async def test_one_of_no_known_type_is_left_out_as_in_rasa(kind):
    code = f"{HEAD}@DefaultV1Recipe.register({kind})\nclass A(GraphComponent): process = 1"
    async with open_bot(files("[own.parts.A, LogisticRegressionClassifier]", code)) as bot:
        assert (await bot.parse("hello"))["intent"]["name"] == "greet"
        assert "never runs" in str(bot.project.problems.of("warning"))


def test_it_is_trained_again_when_its_code_changes(tmp_path):
    write_files(tmp_path, files(LEARNING))
    assert trained(tmp_path) == ["own.parts.ByLongestWord"]
    parsed = parse(tmp_path, "a-sixsix")
    assert parsed["intent"] == {"name": "order", "confidence": 0.5}
    assert parsed["lookups"] == [{"name": "drink", "elements": ["cocoa"]}]

    write_files(tmp_path, {"own/unused.py": "x = 1"})
    assert trained(tmp_path) == []
    write_files(tmp_path, {"own/words.py": "SPELLINGS = {'unknown': 'order'}"})
    assert trained(tmp_path) == ["own.parts.ByLongestWord"]
    assert parse(tmp_path, "x")["intent"]["name"] == "order"


@pytest.mark.parametrize("command", ["validate", "train"])
def test_its_code_opens_files_from_the_bots_folder(tmp_path, command):
    write_files(tmp_path, files(LEARNING, f"open('own/words.py').close(){PARTS}"))
    result = CliRunner().invoke(main, [command, str(tmp_path)])
    assert result.exit_code == 0, result.output
    assert Path.cwd() != tmp_path


def test_a_model_from_elsewhere_needs_the_same_key(tmp_path, monkeypatch):
    here, there = (write_files(tmp_path / name, files(LEARNING)) for name in "ab")
    model = there / ".bothost/model.zip"
    trained(there)
    with pytest.raises(BotError, match=r"not trained here.*BOTHOST_MODEL_KEY"):
        parse(here, "hello", model=model)
    monkeypatch.setenv("BOTHOST_MODEL_KEY", "shared")
    assert trained(there)
    assert parse(here, "hello", model=model)["intent"]["name"] == "greet"


@pytest.mark.parametrize("key", ["", "shared"])
def test_a_build_is_told_what_its_model_needs(tmp_path, monkeypatch, key):
    monkeypatch.setenv("BOTHOST_MODEL_KEY", key)
    write_files(tmp_path, files(LEARNING))
    result = CliRunner().invoke(main, ["train", str(tmp_path), "--out", str(tmp_path / "models")])
    assert result.exit_code == 0, result.output
    assert ("BOTHOST_MODEL_KEY" in result.output) == (not key)


def test_whoever_can_read_the_model_can_read_its_key(tmp_path):
    trained(write_files(tmp_path, files(LEARNING)))
    key, model = (tmp_path / ".bothost" / name for name in ("model.key", "model.zip"))
    assert key.stat().st_mode == model.stat().st_mode


def rewrite(model, change):
    with zipfile.ZipFile(model) as archive:
        members = {name: change(name, archive.read(name)) for name in archive.namelist()}
    manifest = {**json.loads(members["manifest.json"]), "checksums": None}
    with zipfile.ZipFile(model, "w") as archive:
        for name, content in {**members, "manifest.json": json.dumps(manifest)}.items():
            archive.writestr(name, content)


def test_a_changed_pickle_is_not_opened(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    trained(write_files(tmp_path, files(LEARNING)))
    model = tmp_path / ".bothost/model.zip"
    rewrite(model, lambda name, old: pickle.dumps(Trap()) if name.endswith("table") else old)
    with pytest.raises(BotError, match="not trained here"):
        parse(tmp_path, "hello", model=model)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "name", ["this.X", "this.own.X", "../outside.X", ".outside.X", "/outside.X"]
)
def test_a_model_imports_nothing_from_outside_the_bots_folder(tmp_path, name):
    bot = write_files(tmp_path / "bot", {**files("[own.parts.Dashes]"), "this/own.py": ""})
    write_files(tmp_path, {"outside.py": "raise SystemError"})
    trained(bot)
    model = bot / ".bothost/model.zip"
    rewrite(model, lambda _, old: old.replace(b"own.parts.Dashes", name.encode()))
    with pytest.raises(BotError, match=r"has no module|an installed package"):
        parse(bot, "hello", model=model)
    assert "this" not in sys.modules


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("class A: pass", "should be a subclass of GraphComponent"),
        (f"{HEAD}class A(Plain): pass", "needs the decorator"),
        (
            f"{HEAD}@DefaultV1Recipe.register(Type.ENTITY_EXTRACTOR, False)\nclass A(Plain): pass",
            "no method 'process'",
        ),
        (
            f"{HEAD}@DefaultV1Recipe.register(Type.ENTITY_EXTRACTOR, False)\n"
            "class A(Plain):\n  def process(self, messages, model): pass",
            "process takes 'model'",
        ),
        (
            f"{HEAD}@DefaultV1Recipe.register(Type.ENTITY_EXTRACTOR, True)\n"
            "class A(Plain):\n  process = train = lambda self, data: 1 / 0",
            "cannot be trained: ZeroDivisionError: division by zero (own/parts.py, line 23)",
        ),
        ("class A(", "SyntaxError"),
    ],
)
def test_a_mistake_is_named(tmp_path, code, message):
    with pytest.raises(BotError, match="has a mistake") as caught:
        trained(write_files(tmp_path, files("[own.parts.A]", code)))
    assert message in str(caught.value)
