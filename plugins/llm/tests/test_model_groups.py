import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bothost import BotError
from bothost.app import check_parts, read_project
from bothost.jsonio import dumps
from bothost.project import Source
from bothost.services import ChatRequest
from bothost.testing import open_bot, write_files
from bothost.testing.llm import Answer, ScriptedLlm

HELLO = ChatRequest([{"role": "user", "content": "Hello"}])
RASA = {"domain.yml": "intents: [greet]", "config.yml": "policies: []"}


@pytest.fixture(autouse=True)
def no_real_service(monkeypatch):
    for provider in ["OPENAI", "AZURE", "GROQ", "OLLAMA", "SELF_HOSTED"]:
        for key in ["API_KEY", "API_BASE", "API_VERSION"]:
            monkeypatch.delenv(f"{provider}_{key}", raising=False)


def project_with(*models, **files):
    group = (
        f"model_groups:\n- id: main\n  router: {{num_retries: 0}}\n  models: [{', '.join(models)}]"
    )
    return {**RASA, "endpoints.yml": group, **{f"{k}.yml": v for k, v in files.items()}}


async def ask(bot, name="main"):
    return (await bot.bot.model.context.services("models")[name].chat(HELLO)).text


@pytest.mark.parametrize(
    "model",
    [
        "{provider: openai, model: openai/m, api_base: 'URL/v1', request_timeout: 7}",
        "{provider: self-hosted, model: m, api_base: 'URL/v1'}",
        "{provider: ollama, model: m, api_base: 'URL'}",
        "{model: groq/m, api_base: 'URL/v1', api_key: k}",
        "{type: openai, model_name: m, openai_api_base: 'URL/v1'}",
    ],
)
async def test_each_provider_is_called(model):
    async with ScriptedLlm("Hi") as llm:
        async with open_bot(project_with(model.replace("URL", llm.url[:-3]))) as bot:
            assert await ask(bot) == "Hi"
            assert not bot.bot.model.policies  # a group brings no agent
        assert llm.requests[0]["model"] == "m"


async def test_the_environment_gives_the_key_and_the_address(monkeypatch):
    async with ScriptedLlm("Hi") as llm:
        monkeypatch.setenv("OPENAI_API_BASE", llm.url)
        monkeypatch.setenv("OPENAI_API_KEY", "from-the-environment")
        async with open_bot(project_with("{provider: openai, model: m, seed: 3}")) as bot:
            await ask(bot)
    assert llm.headers[0]["Authorization"] == "Bearer from-the-environment"
    assert llm.requests[0]["seed"] == 3


async def test_a_project_that_names_no_model_gets_the_default(monkeypatch):
    async with ScriptedLlm("Hi") as llm:
        monkeypatch.setenv("OPENAI_API_BASE", llm.url)
        async with open_bot({**RASA, "endpoints.yml": "nlg: {type: rephrase}"}) as bot:
            assert await ask(bot, "gpt-4o") == "Hi"
    assert llm.requests[0]["model"] == "gpt-4o"


async def test_azure_is_called_by_deployment(monkeypatch):
    async def complete(request):
        said = f"{request.path_qs} {request.headers['api-key']}"
        return web.json_response({"choices": [{"message": {"content": said}}]})

    app = web.Application()
    app.router.add_post("/{path:.*}", complete)
    async with TestServer(app) as server:
        monkeypatch.setenv("BASE", str(server.make_url("/")))
        model = "{provider: azure, deployment: d, api_base: '${BASE}', api_version: v1, api_key: k}"
        async with open_bot(project_with(model)) as bot:
            assert await ask(bot) == "/openai/deployments/d/chat/completions?api-version=v1 k"


async def test_the_models_of_a_group_are_tried_in_order():
    async with ScriptedLlm(Answer(status=500), Answer(status=401), "Hi") as llm:
        models = [f"{{provider: self-hosted, model: {m}, api_base: '{llm.url}'}}" for m in "abc"]
        async with open_bot(project_with("{provider: rasa, model: x}", *models)) as bot:
            assert await ask(bot) == "Hi"
    assert [request["model"] for request in llm.requests] == ["a", "b", "c"]


async def test_an_option_that_the_model_refuses_is_dropped():
    refusal = Answer("Unsupported value: 'temperature' does not support 0.3", status=400)
    async with ScriptedLlm(refusal, "Hi") as llm:
        model = f"{{model: m, api_base: '{llm.url}', temperature: 0.3}}"
        async with open_bot(project_with(model)) as bot:
            assert await ask(bot) == "Hi"
    assert ["temperature" in request for request in llm.requests] == [True, False]


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("{provider: rasa, model: m, api_base: 'http://127.0.0.1:1'}", "provider 'rasa'"),
        ("{provider: openai, model: m}", "OPENAI_API_KEY is not set"),
        ("{provider: azure, deployment: '${NO_SUCH_NAME}'}", "NO_SUCH_NAME is not set"),
    ],
)
async def test_a_model_that_cannot_be_called_is_named_and_stops_nothing(model, cause):
    async with open_bot(project_with(model)) as bot:
        [warning] = map(str, bot.project.problems.of("warning"))
        with pytest.raises(BotError, match="No model of 'main' can be called"):
            await ask(bot)
    assert warning.startswith("endpoints.yml:2")
    assert cause in warning
    assert "add 'main' under 'llms' in bot.yml" in warning


@pytest.mark.parametrize("name", ["main", "'*'"])
async def test_a_group_is_remapped_in_the_bot_file(name):
    async with ScriptedLlm("Hi") as llm:
        files = project_with("{provider: rasa, model: m}", bot=llm.config.replace("main", name))
        async with open_bot(files) as bot:
            assert await ask(bot) == "Hi"
            assert not bot.project.problems.of("warning")


def test_inline_settings_become_models_and_stay_out_of_the_archive(tmp_path):
    local = "api_base: 'http://127.0.0.1:1', api_key: hunter2"
    config = f"""
    pipeline:
    - name: CompactLLMCommandGenerator
      llm: {{model: m, {local}}}
      flow_retrieval: {{embeddings: {{model: e, {local}}}}}
    policies:
    - {{name: FlowPolicy, llm: {{its: own}}}}
    - {{name: IntentlessPolicy, llm: {{model: m, temperature: 1, {local}}}}}
    """
    project = read_project(Source(write_files(tmp_path, {**RASA, "config.yml": config})))
    models = {name: s.type for name, s in project.connections.services["models"].items()}
    assert models == {"m": "group", "e": "openai-embeddings", "m-2": "group"}
    assert project.blueprint.policies[0].settings["llm"] == {"its": "own"}
    assert b"hunter2" not in dumps(project.blueprint)


def test_a_broken_config_does_not_stop_a_named_model(tmp_path):
    write_files(tmp_path, {**RASA, "config.yml": "a: b: c"})
    assert not read_project(Source(tmp_path, model=tmp_path / "model.zip")).problems.of("error")


@pytest.mark.parametrize(
    "groups",
    ["{a: b}", "[a]", "[{id: a}]", "[{id: a, models: []}]", "[{id: a, models: [b]}]"],
)
def test_a_malformed_group_is_reported_with_its_line(tmp_path, groups):
    files = {**RASA, "endpoints.yml": f"model_groups: {groups}"}
    check_parts(project := read_project(Source(write_files(tmp_path, files))))
    assert [error.where for error in project.problems.of("error")] == ["endpoints.yml:1"]
