"""Encoders that are built from safetensors, on tiny models with seeded weights."""

import json
import random
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import save_file

from bothost import BotError
from bothost.testing import open_bot, write_files
from bothost_nlu.encoders.onnx import open_encoder
from bothost_nlu.encoders.sources import ENGLISH, MULTILINGUAL, OnnxSettings, OnnxSource

SIZE = 16
WORDS = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "red", "fox", "dog", "##s", "query", "passage", ":"]
TEXT = "red foxs dog red red dog fox dogs red fox fox dog dog red foxs red dog dogs"
BERT = "attention.self.query attention.self.key attention.self.value attention.output.dense"
REST = "intermediate.dense output.dense"
LAYERS = {
    "bert": (f"{BERT} {REST}", "attention.output.LayerNorm output.LayerNorm"),
    "mpnet": (
        f"attention.attn.q attention.attn.k attention.attn.v attention.attn.o {REST}",
        "attention.LayerNorm output.LayerNorm",
    ),
    "distilbert": (
        "attention.q_lin attention.k_lin attention.v_lin attention.out_lin ffn.lin1 ffn.lin2",
        "sa_layer_norm output_layer_norm",
    ),
}
EXPECTED = {
    "bert mean_tokens": [19, 2, 9, -18, -3, 4, 40, -5, 24, 30, -62, 6, -13, -16, -2, -44],
    "bert cls_token": [25, 1, 7, -31, -1, 0, 31, -18, 28, 39, -48, 12, 4, -15, -9, -44],
    "xlm-roberta max_tokens": [32, 7, 10, -13, 4, 9, 49, 1, 29, 41, -50, 10, -3, -2, 12, -31],
    "mpnet mean_tokens": [41, 5, 11, -20, 27, -12, 19, -18, 21, 14, -42, -1, -7, -5, 1, -61],
    "distilbert mean_tokens": [21, -16, -1, -6, 2, 44, -4, -24, -19, 10, 35, 34, -57, -24, -5, 11],
}
"""What Hugging Face's transformers makes of TEXT with each model, in hundredths."""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch, request):
    if "default" not in request.node.name:
        monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache/bothost"


def tiny_model(folder, kind="bert", config=None, files=None):
    linear, norms = LAYERS.get(kind, LAYERS["bert"])
    stack = "transformer" if kind == "distilbert" else "encoder"
    shapes = {"embeddings.word_embeddings.weight": (len(WORDS), SIZE)}
    shapes["embeddings.position_embeddings.weight"] = 40, SIZE
    if kind == "mpnet":
        shapes["encoder.relative_attention_bias.weight"] = 32, 2
    elif kind != "distilbert":
        shapes["embeddings.token_type_embeddings.weight"] = 2, SIZE
    layers = {"embeddings.LayerNorm": (SIZE,)}
    for layer in range(2):
        layers |= {f"{stack}.layer.{layer}.{name}": (SIZE, SIZE) for name in linear.split()}
        layers |= {f"{stack}.layer.{layer}.{name}": (SIZE,) for name in norms.split()}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": (SIZE,)}

    def weights(name, shape):
        spread = 2 if "relative" in name else 0.05 if name.endswith("bias") else 0.3
        centre = len(shape) == 1 and name.endswith("weight")
        return np.random.RandomState(zlib.crc32(name.encode())).normal(centre, spread, shape)

    sizes = {"hidden_size": SIZE, "intermediate_size": SIZE, "hidden_dim": SIZE}
    sizes |= {"num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 40}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 0], "sep": ["[SEP]", 2]},
        "model": {
            "type": "WordPiece",
            "vocab": {word: id_ for id_, word in enumerate(WORDS)},
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }
    config = {"model_type": kind, "vocab_size": len(WORDS), **sizes, **(config or {})}
    documents = {"config.json": config, "tokenizer.json": tokenizer, **(files or {})}
    write_files(folder, {name: json.dumps(value) for name, value in documents.items()})
    tensors = {name: weights(name, shape).astype(np.float32) for name, shape in shapes.items()}
    save_file(tensors, folder / "model.safetensors")
    return folder


def source_of(model, tmp_path):
    return OnnxSource(OnnxSettings(model=str(model)), tmp_path, None)


def encoder_of(model, tmp_path):
    return open_encoder(source_of(model, tmp_path).read(print))


@pytest.mark.parametrize("case", EXPECTED)
def test_a_built_model_agrees_with_the_original(case, tmp_path):
    kind, pooling = case.split()
    files = {"1_Pooling/config.json": {f"pooling_mode_{pooling}": True}}
    [vector] = encoder_of(tiny_model(tmp_path / "m", kind, files=files), tmp_path).encode([TEXT])
    assert 100 * vector == pytest.approx(EXPECTED[case], abs=3)


def test_the_layers_of_a_large_model_agree_too(tmp_path, monkeypatch):
    monkeypatch.setattr("bothost_nlu.encoders.builder.LARGE_SIZE", SIZE)
    monkeypatch.setattr("bothost_nlu.encoders.builder.BLOCK", SIZE)
    [vector] = encoder_of(tiny_model(tmp_path / "m", "mpnet"), tmp_path).encode([TEXT])
    assert 100 * vector == pytest.approx(EXPECTED["mpnet mean_tokens"], abs=3)


def test_a_models_prefixes_and_length_are_followed(tmp_path):
    files = {
        "sentence_bert_config.json": {"max_seq_length": 6},
        "config_sentence_transformers.json": {
            "prompts": {"query": "query: ", "passage": "passage: "}
        },
    }
    marking = encoder_of(tiny_model(tmp_path / "a", files=files), tmp_path)
    plain = encoder_of(tiny_model(tmp_path / "b"), tmp_path)
    assert (marking.encode(["red fox dog"]) == plain.encode(["query: red fox"])).all()
    assert (marking.encode(["red"], as_documents=True) == plain.encode(["passage: red"])).all()
    assert marking.read(["Red fox dog"])[0].spans == [*[(0, 0)] * 3, (0, 3), (4, 7), (0, 0)]
    assert len(plain.read(["dog " * 100])[0].states) == 40


def test_a_model_is_built_once_and_again_when_damaged_or_changed(cache, tmp_path):
    folder, reports = tiny_model(tmp_path / "m"), []

    def read(_=None):
        return source_of(folder, tmp_path).read(reports.append)

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(read, range(4))
    assert (others, len(reports)) == ([first] * 3, 1)
    [built] = cache.glob("*.zip")
    built.write_bytes(built.read_bytes()[:-100])
    assert (read(), read(), len(reports)) == (first, first, 2)
    write_files(folder, {"1_Pooling/config.json": '{"pooling_mode_cls_token": true}'})
    assert read() != first


def test_a_model_is_built_though_the_cache_cannot_be_written(cache, tmp_path):
    cache.parent.touch()
    assert encoder_of(tiny_model(tmp_path / "m"), tmp_path).encode(["fox"]).shape == (1, SIZE)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "t5"}, "one of the types bert"),
        ({"hidden_act": "silu"}, "activation is silu"),
        ({"num_hidden_layers": 3}, "lacks 'encoder.layer.2"),
    ],
)
def test_a_model_that_cannot_be_built_is_refused(config, message, tmp_path):
    with pytest.raises(BotError, match=message):
        encoder_of(tiny_model(tmp_path / "m", config=config), tmp_path)


async def test_the_language_model_featurizer_names_the_encoder(tmp_path):
    featurizer = {
        "name": "LanguageModelFeaturizer",
        "model_weights": str(tiny_model(tmp_path / "m")),
    }
    files = {
        "config.yml": json.dumps({"pipeline": [featurizer, {"name": "DIETClassifier"}]}),
        "domain.yml": "intents: [a]",
        "data/nlu.yml": 'nlu: [{intent: a, examples: "- red fox"}]',
    }
    async with open_bot(files) as bot:
        assert bot.bot.model.graph.nodes["Encoder"].encode(["fox"]).shape == (1, SIZE)


@pytest.mark.parametrize("model", [ENGLISH, MULTILINGUAL])
def test_the_default_models_tokens_are_found_in_the_text(model, tmp_path):
    encoder, chance = encoder_of(model, tmp_path), random.Random(0)
    words = [
        "Jean-Luc",
        "Straße",
        "naïve",
        "İzmir",
        "你好",
        "한국어",
        "ＡＢ",
        "don't",
        "7,788",
        "👍🏽",
    ]
    for _ in range(20):
        text = chance.choice([" ", "\n ", "\xa0"]).join(chance.sample(words, 4))
        [encoding] = encoder.read([text])
        covered = {at for start, end in encoding.spans for at in range(start, end)}
        assert covered >= {at for at, each in enumerate(text) if each.isalnum()}, text
        assert len(encoding.spans) == len(encoding.states)
    [encoding] = encoder.read([text := "Pay Jean-Luc 20"])
    assert [text[a:b] for a, b in encoding.spans if a < b] == ["Pay", "Jean", "-", "Luc", "20"]
