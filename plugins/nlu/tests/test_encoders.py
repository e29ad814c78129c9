import asyncio
import hashlib
import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import numpy as np
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from huggingface_hub import hf_hub_download

from bothost import BotError
from bothost.parts import Spec
from bothost.testing import open_bot, write_files

NAME = "Xenova/all-MiniLM-L6-v2"
NLU = """
nlu:
- intent: greet
  examples: |
    - hello
    - good morning
- intent: leave
  examples: |
    - goodbye
    - see you later
"""
ENDPOINT = 'model: m, apibase: "${TEST_APIBASE}", key: "${TEST_KEY}"'


def bot_files(encoder=""):
    return {
        "config.yml": f"pipeline:\n- {{name: Encoder, {encoder}}}\n- name: DIETClassifier\n"
        "- name: FallbackClassifier\npolicies:\n- name: RulePolicy",
        "domain.yml": "intents: [greet, leave]",
        "data/nlu.yml": NLU,
    }


async def intent_of(bot, text):
    return (await bot.parse(text))["intent"]["name"]


@pytest.fixture(scope="module")
def encoder_folder():
    hf_hub_download(NAME, "onnx/model_quantized.onnx")
    return Path(hf_hub_download(NAME, "tokenizer.json")).parent


@asynccontextmanager
async def serving(handler):
    app = web.Application()
    app.router.add_route("*", "/{path:.*}", handler)
    async with TestServer(app, host="127.0.0.1") as server:
        yield str(server.make_url("")).rstrip("/")


async def test_an_encoder_from_a_folder_travels_in_the_model(encoder_folder, tmp_path):
    (tmp_path / "link").symlink_to(encoder_folder)
    async with open_bot(bot_files(f"model: '{tmp_path / 'link'}'")) as bot:
        (tmp_path / "model.zip").write_bytes(bot.project.model_path.read_bytes())
    (tmp_path / "link").unlink()
    async with open_bot(bot_files(), model=tmp_path / "model.zip") as bot:
        assert await intent_of(bot, "farewell") == "leave"


@pytest.mark.parametrize(
    ("settings", "extra", "message"),
    [
        ("model: ./nowhere", {}, "nowhere does not exist"),
        ("model: own", {"own/model.onnx": ""}, "has no tokenizer.json"),
        ("model: own", {"own/model.onnx": "", "own/tokenizer.json": "{}"}, "not a usable"),
        ("apibase: 'http://127.0.0.1', key: hunter2", {}, "environment variable"),
        ("apibase: 'http://127.0.0.1', api_key: hunter2", {}, "no setting 'api_key'"),
        (ENDPOINT, {}, "TEST_APIBASE is not set"),
    ],
)
async def test_mistakes_are_named(settings, extra, message):
    with pytest.raises(BotError, match=rf"config.yml:2: .*{message}") as failure:
        async with open_bot(bot_files(settings) | extra):
            pass
    assert "hunter2" not in str(failure.value)


async def test_without_the_hub_training_goes_on_and_later_catches_up(encoder_folder, tmp_path):
    requests, hub_is_up = [], False

    async def hub(request):
        requests.append(request.path)
        path = encoder_folder / request.path.partition("/resolve/")[2].partition("/")[2]
        if not (hub_is_up and path.is_file()):
            return web.Response(status=404 if hub_is_up else 503)
        content = path.read_bytes()
        headers = {"ETag": hashlib.sha256(content).hexdigest(), "X-Repo-Commit": "a" * 40}
        return web.Response(body=content, headers=headers)

    async def train(cache):
        settings = {"HF_ENDPOINT": url, "HF_HUB_CACHE": str(tmp_path / cache), "HF_HUB_OFFLINE": ""}
        settings["HF_HUB_DISABLE_IMPLICIT_TOKEN"] = "1"
        command = sys.executable, "-m", "bothost", "train", str(folder)
        pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.STDOUT}
        process = await asyncio.create_subprocess_exec(*command, env=os.environ | settings, **pipes)
        output = (await process.communicate())[0].decode()
        assert process.returncode == 0, output
        return output

    folder = write_files(tmp_path / "bot", bot_files(f"model: {NAME}"))
    async with serving(hub) as url:
        assert "n-grams alone" in await train("cache")
        assert "DIETClassifier: trained" not in await train("cache")
        hub_is_up = True
        output = await train("cache")
        assert "23 of 23 MB" in output
        assert "DIETClassifier: trained" in output
        requests.clear()
        assert "DIETClassifier: trained" not in await train("emptied")
        assert requests == []


async def test_an_endpoint_is_asked_only_when_needed_and_may_fail(monkeypatch):
    asked, is_up = [], True

    async def embeddings(request):
        assert request.path == "/v1/embeddings"
        if not is_up or request.headers["Authorization"] != "Bearer hunter2":
            return web.Response(status=503)
        texts = (await request.json())["input"]
        asked.extend(texts)
        meanings = [
            {"hello", "good morning", "greet"},
            {"goodbye", "see you later", "leave", "ciao"},
        ]
        # The first number makes all texts alike, as some models do.
        vectors = [[2, *(text in m for m in meanings), text == "tax"] for text in texts]
        data = [{"index": i, "embedding": list(map(float, v))} for i, v in enumerate(vectors)]
        return web.json_response({"data": data[::-1]})

    async with serving(embeddings) as url:
        monkeypatch.setenv("TEST_APIBASE", f"{url}/v1/")
        monkeypatch.setenv("TEST_KEY", "hunter2")
        async with open_bot(bot_files(ENDPOINT)) as bot:
            assert b"hunter2" not in bot.project.model_path.read_bytes()
            asked.clear()
            said = [await intent_of(bot, text) for text in ("hello", "ciao", "tax")]
            assert (said, asked) == (["greet", "leave", "nlu_fallback"], ["ciao", "tax"])
            is_up = False
            assert await intent_of(bot, "ciao") == "nlu_fallback"
            assert await intent_of(bot, "see you") == "leave"


async def test_an_encoder_that_earns_nothing_is_not_used(shared):
    chance, asked = np.random.default_rng(0), []

    async def noise(request):
        texts = (await request.json())["input"]
        asked.extend(texts)
        return web.json_response(
            {"data": [{"embedding": [*chance.normal(size=64)]} for _ in texts]}
        )

    nlu = {"data/nlu.yml": shared("bench/bot/data/nlu.yml").read_text(encoding="utf-8")}
    async with serving(noise) as url, open_bot(bot_files(f"apibase: '{url}'") | nlu) as bot:
        asked.clear()
        assert await intent_of(bot, "purple monkey") == "nlu_fallback"
    assert asked == []


async def test_the_onnx_embedder():
    async with open_bot(bot_files("enabled: false")) as bot:
        context = bot.bot.model.context
        embedder = context.connect("models", Spec("onnx"))
        vectors = await embedder.embed(["a puppy", "a young dog", "income tax " * 900, ""] * 30)
        assert embedder.identity != context.connect("models", Spec("onnx", {"model": "b"})).identity
        assert (await embedder.embed([])).shape == (0, 384)
        assert (await embedder.embed(["a young dog"])).tolist() == vectors[[5]].tolist()
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > 0.6 > vectors[0] @ vectors[2]
