import asyncio
import time
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bothost import BotError
from bothost.app import read_project
from bothost.project import Source
from bothost.services.chat import ChatFailed, ChatRequest, chat_model, json_object_in
from bothost.testing.llm import KEY, Answer, ScriptedLlm

HELLO = [{"role": "user", "content": "Hello"}]
ASK = ChatRequest(HELLO)


@pytest.fixture
def connect(tmp_path):
    @asynccontextmanager
    async def connected(config):
        (tmp_path / "bot.yml").write_text(config)
        project = read_project(Source(tmp_path))
        context = project.context()
        context.services("models")
        project.problems.raise_errors()
        try:
            yield context
        finally:
            await context.client.close()

    return connected


@pytest.fixture
def scripted(connect):
    @asynccontextmanager
    async def started(*script, **settings):
        async with ScriptedLlm(*script) as llm:
            more = "".join(f"    {key}: {value}\n" for key, value in settings.items())
            async with connect(llm.config + more) as context:
                yield chat_model(context), llm

    return started


def new_turn():
    return SimpleNamespace(remarks=[], state=SimpleNamespace(notes={}))


@pytest.mark.parametrize("streamed", [False, True])
async def test_text_tools_reasoning_and_usage_are_read(scripted, streamed):
    tools = {"look_up": {"city": "成都"}, "clock": {}}
    async with scripted(Answer("Let me look, 好吗?", tools, "Hmm.")) as (model, llm):
        deltas, turn = [], new_turn()
        answer = await model.chat(
            ChatRequest(HELLO, turn=turn), deltas.append if streamed else None
        )
    assert (answer.text, answer.reasoning) == ("Let me look, 好吗?", "Hmm.")
    calls = [call["function"] for call in answer.tool_calls]
    assert {call["name"]: json_object_in(call["arguments"]) for call in calls} == tools
    assert "".join(deltas) == (answer.text if streamed else "")
    assert turn.remarks[0]["output_tokens"] == answer.output_tokens == 16
    assert llm.headers[0]["Authorization"] == f"Bearer {KEY}"


async def test_inline_thinking_is_kept_out_of_the_text(scripted):
    async with scripted("<think>\nA secret.</think>\n\nYes <b>.") as (model, _):
        deltas = []
        answer = await model.chat(ASK, deltas.append)
    assert (answer.text, "".join(deltas), answer.reasoning) == ("Yes <b>.", "Yes <b>.", "A secret.")


@pytest.mark.parametrize(
    "fault",
    [Answer(status=429), Answer(status=500), Answer(hang=True), Answer("Cut", cut_off=True)],
)
async def test_a_fault_is_retried_once(scripted, fault):
    async with scripted(fault, "Fine.", fault, fault, "Unused.", timeout=0.3) as (model, llm):
        assert (await model.chat(ASK)).text == "Fine."
        with pytest.raises(ChatFailed):
            await model.chat(ASK)
    assert len(llm.requests) == 4


@pytest.mark.parametrize("retried", ["One two three four five six.", "One or two, and no more."])
async def test_a_retry_goes_on_where_the_stream_broke_if_it_agrees(scripted, retried):
    text = "One two three four five six."
    async with scripted(Answer(text, cut_off=True), retried) as (model, _):
        deltas = []
        assert (await model.chat(ASK, deltas.append)).text == retried
    assert deltas and text.startswith("".join(deltas))
    assert ("".join(deltas) == text) == (retried == text)


async def test_retry_after_is_honoured_unless_it_is_too_long(scripted):
    short, long = (Answer(status=429, headers={"Retry-After": wait}) for wait in ("0.3", "3600"))
    async with scripted(short, "Fine.", long, "Unused.") as (model, _):
        started = time.monotonic()
        await model.chat(ASK)
        assert time.monotonic() - started >= 0.29
        with pytest.raises(ChatFailed, match="429"):
            await model.chat(ASK)


async def test_the_cap_makes_calls_wait(scripted):
    async with scripted(*[Answer(hang=True)] * 3, max_concurrent=2) as (model, llm):
        calls = [asyncio.create_task(model.chat(ASK)) for _ in range(3)]
        while len(llm.requests) < 2:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.1)
        assert len(llm.requests) == 2
        for call in calls:
            call.cancel()
        await asyncio.wait(calls)


async def test_a_refused_key_is_not_shown_and_the_fallback_answers(scripted, caplog):
    refusal = Answer(f"Wrong key: {KEY}", status=401)
    async with scripted(refusal, "Small.", fallback_model="small") as (model, llm):
        assert (await model.chat(ASK)).text == "Small."
    assert [request["model"] for request in llm.requests] == ["scripted", "small"]
    assert "Wrong key" in caplog.text and KEY not in caplog.text + repr(model.settings)


async def test_models_that_fall_back_on_each_other_give_up(connect):
    async with ScriptedLlm(respond=lambda _: Answer(status=400)) as llm:
        other = f"  b: {{model: b, apibase: '{llm.url}', fallback_model: main}}\n"
        async with connect(f"{llm.config}    fallback_model: b\n{other}") as context:
            with pytest.raises(ChatFailed, match=r"'b' at .* answered 400"):
                await chat_model(context).chat(ASK)
    assert len(llm.requests) == 2


async def test_a_server_without_json_schemas_gets_json_mode(scripted):
    refusal = Answer("This response_format type is unavailable now", status=400)
    request = ChatRequest(HELLO, {"type": "object", "required": ["city"]})
    async with scripted(refusal, "{}", "{}") as (model, llm):
        await model.chat(request)
        await model.chat(request)
    formats = [request["response_format"]["type"] for request in llm.requests]
    assert formats == ["json_schema", "json_object", "json_object"]
    assert "city" in llm.prompts[-1]


async def test_budgets_hold_for_a_conversation_and_across_restarts_for_a_day(scripted):
    budgets = {"conversation_tokens": 10, "daily_tokens": 30}
    async with scripted("x" * 20, "x" * 20, **budgets) as (model, _):
        request = ChatRequest(HELLO, turn=new_turn())
        await model.chat(request)
        with pytest.raises(ChatFailed, match="conversation_tokens"):
            await model.chat(request)
        await model.chat(ChatRequest(HELLO, turn=new_turn()))
    async with scripted("Unused.", **budgets) as (model, _):
        with pytest.raises(ChatFailed, match="daily_tokens"):
            await model.chat(ASK)


async def test_a_retrieving_model_sends_its_tool(scripted):
    settings = {"type": "openai-rag", "knowledge_id": 7, "rag_prompt": "'{{question}}'"}
    async with scripted("Fine.", **settings) as (model, llm):
        await model.chat(ASK)
    retrieval = {"knowledge_id": "7", "prompt_template": "{{question}}"}
    assert llm.requests[0]["tools"] == [{"type": "retrieval", "retrieval": retrieval}]


async def test_a_custom_model_gets_its_extra_keys(connect):
    async def answer(request):
        return web.json_response({"content": (await request.json())["tenant"]})

    app = web.Application()
    app.router.add_post("/ask", answer)
    async with TestServer(app) as server:
        entry = f"{{type: custom, model: m, apibase: '{server.make_url('/ask')}', tenant: acme}}"
        async with connect(f"llms: {{own: {entry}}}") as context:
            assert (await chat_model(context).chat(ASK)).text == "acme"


async def test_embeddings_come_in_order_with_unit_length(connect):
    async with ScriptedLlm() as llm:
        more = "    type: openai-embeddings\n    batch_size: 2\n"
        async with connect(llm.config + more) as context:
            rows = await context.services("models")["main"].embed(["red fox", "blue", "red fox"])
    assert (rows @ rows[0]).tolist() == pytest.approx([1, 0, 1])


async def test_a_bad_address_is_named_with_its_line(connect):
    with pytest.raises(BotError, match=r"bot.yml:4: 'apibase' is wrong"):
        async with connect("llms:\n  main:\n    model: m\n    apibase: localhost\n"):
            pass


@pytest.mark.parametrize(
    "text",
    [
        '```json\n{"a": "b"}\n```',
        'For {a}, I choose: {"a": "b"} and that is {it}.',
        '{"a": "b"}}',
        "{\"a\":'b',}",
    ],
)
def test_json_is_found_in_an_untidy_answer(text):
    assert json_object_in(text) == {"a": "b"}


@pytest.mark.parametrize("text", ["", "[1]", '{"a": {"b": 1}, "c": "cu', "{1, 2}", '{"a":' * 9999])
def test_incomplete_json_is_not_guessed_at(text):
    with pytest.raises(ValueError, match="JSON"):
        json_object_in(text)
