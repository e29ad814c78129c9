"""Servers that behave as the real ones do. Each test names where that is described."""

import asyncio
import json
import random
from contextlib import AsyncExitStack
from itertools import pairwise

import openai
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bothost.app import read_project
from bothost.project import Source
from bothost.services.chat import ANY_OBJECT, ChatFailed, ChatRequest, json_object_in

HELLO = [{"role": "user", "content": "Hello in JSON"}]
TOOLS = [{"type": "function", "function": {"name": "clock", "parameters": ANY_OBJECT}}]


def chunk(finish=None, usage=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}], "usage": usage}


def says(text):
    return [chunk(content=text), chunk("stop")]


def refusal(message, status=400):
    return web.json_response({"error": {"message": message}}, status=status)


@pytest.fixture
async def provider(tmp_path):
    """A model, whose server answers with the chunks or the response that `answer(body)` gives."""
    async with AsyncExitStack() as stack:

        async def start(answer, path="/v1", **settings):
            async def handle(request):
                model.requests.append(request)
                model.bodies.append(body := await request.json())
                if isinstance(chunks := answer(body), web.Response):
                    return chunks
                stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
                await stream.prepare(request)
                for piece in chunks:
                    if isinstance(piece, float):
                        await asyncio.sleep(piece)
                    else:
                        await stream.write(f"data: {json.dumps(piece)}\n\n".encode())
                return stream

            app = web.Application()
            app.router.add_post("/{path:.*}", handle)
            server = await stack.enter_async_context(TestServer(app, host="127.0.0.1"))
            entry = {"model": "m", "apibase": str(server.make_url(path)), **settings}
            (tmp_path / "bot.yml").write_text(json.dumps({"llms": {"main": entry}}))
            context = read_project(Source(tmp_path)).context()
            stack.push_async_callback(context.client.close)
            model = context.services("models")["main"]
            model.requests, model.bodies, model.origin = [], [], str(server.make_url(""))
            return model

        yield start


def thinker(shown):
    """Thinking counts towards the limit: platform.openai.com/docs/guides/reasoning."""

    def answer(body):
        limit = body.get("max_tokens", 10**6)
        thought = [chunk(**{shown: "<think>Hm" if shown == "content" else "Hm"})] if shown else []
        if limit < 3000:
            return [*thought, chunk("length", {"prompt_tokens": 9, "completion_tokens": limit})]
        return [*thought, *says("</think>{}" if shown == "content" else "{}")]

    return answer


@pytest.mark.parametrize("shown", [None, "reasoning_content", "reasoning", "content"])
async def test_a_model_that_thinks_is_given_room_from_then_on(provider, shown):
    model = await provider(thinker(shown))
    for _ in range(2):
        assert (await model.chat(ChatRequest(HELLO, options={"max_tokens": 200}))).text == "{}"
    assert [body["max_tokens"] for body in model.bodies] == [200, 8200, 8200]


async def test_a_models_own_limit_holds_and_is_named(provider):
    model = await provider(thinker(None), max_tokens=1000)
    with pytest.raises(ChatFailed, match=r"ran out of tokens.*'max_tokens'"):
        await model.ask(ChatRequest(HELLO, options={"max_tokens": 500}), json_object_in)
    assert [body["max_tokens"] for body in model.bodies] == [1000]


async def test_json_that_is_cut_off_gets_more_room_once(provider):
    cut = [chunk(content='{"a": "' + "word " * 100), chunk("length")]
    model = await provider(lambda body: cut)
    with pytest.raises(ChatFailed, match="ran out of tokens"):
        await model.ask(ChatRequest(HELLO, ANY_OBJECT, options={"max_tokens": 99}), json_object_in)
    assert (await model.chat(ChatRequest(HELLO, options={"max_tokens": 99}))).is_truncated
    assert [body["max_tokens"] for body in model.bodies] == [99, 396, 99]


async def test_a_models_settings_go_before_the_callers(provider):
    own = {"temperature": 1, "max_tokens": 900, "body": {"stop": None}}
    model = await provider(lambda body: says("Hi"), **own)
    await model.chat(ChatRequest(HELLO, options={"temperature": 0, "max_tokens": 5, "stop": ["."]}))
    for tokens in (50, 5000):
        await model.chat(ChatRequest(HELLO, answer_tokens=tokens))
    assert [body["max_tokens"] for body in model.bodies] == [900, 50, 900]
    assert model.bodies[0]["temperature"] == 1 and "stop" not in model.bodies[0]


async def test_what_a_reasoning_model_refuses_is_left_out(provider):
    """As listed under 'API & feature support' in Azure OpenAI's page on reasoning models."""

    def answer(body):
        if "max_tokens" in body:
            return refusal("'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        for key in {"temperature", "top_p", "stop", "presence_penalty", "stream"} & body.keys():
            return refusal(f"Unsupported parameter: '{key}' is not supported with this model.")
        return web.json_response({"choices": [{"message": {"content": "One. END Two."}}]})

    model = await provider(answer)
    options = {"max_tokens": 9, "temperature": 0, "top_p": 1, "stop": [" END"]}
    request = ChatRequest(HELLO, options={**options, "presence_penalty": 1})
    assert (await model.chat(request)).text == "One."
    model.bodies.clear()
    await model.chat(request)
    assert model.bodies == [{"model": "m", "messages": HELLO, "max_completion_tokens": 9}]


async def test_a_refusal_that_names_an_option_by_chance_teaches_nothing(provider):
    answers = iter([refusal("Flagged: temperature"), refusal("Flagged: temperature"), says("Hi")])
    model = await provider(lambda body: next(answers), temperature=0.5)
    with pytest.raises(ChatFailed, match="Flagged"):
        await model.chat(ChatRequest(HELLO))
    await model.chat(ChatRequest(HELLO))
    assert model.bodies[-1]["temperature"] == 0.5


async def test_a_limit_above_the_servers_is_left_to_the_server(provider):
    """DeepSeek's range for `max_tokens`: api-docs.deepseek.com/api/create-chat-completion."""
    too_high = "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"
    model = await provider(
        lambda body: refusal(too_high) if body.get("max_tokens", 0) > 8192 else says("Hi")
    )
    for tokens in (16_000, 100):
        assert (await model.chat(ChatRequest(HELLO, answer_tokens=tokens))).text == "Hi"
    assert [body.get("max_tokens") for body in model.bodies] == [16_000, None, 100]


async def test_the_timeout_is_for_silence_though_nobody_listens(provider):
    steady = [piece for _ in range(24) for piece in (chunk(content="a"), 0.05)]
    model = await provider(lambda body: body["stream"] and [*steady, chunk("stop")], timeout=1)
    assert (await model.chat(ChatRequest(HELLO))).text == "a" * 24


def call(id_, name, arguments, **more):
    return {"id": id_, "function": {"name": name, "arguments": arguments}, **more}


@pytest.mark.parametrize(
    "pieces",
    [
        # Gemini: github.com/noho/dayu-agent/issues/45
        [call("a", "clock", '{"n":1}'), call("b", "clock", '{"n":2}')],
        [call("", "clock", '{"n":1}', index=0), call("", "clock", '{"n":2}', index=0)],
        [
            *(call("a", "clock", "", index=0), call(None, None, '{"n":1}', index=0)),
            *(call("b", "clock", '{"n"', index=0), call("b", "clock", ":2}", index=0)),
        ],
        [
            *(call("a", "clock", '{"n"', index=0), call("a", "clock", '{"n"', index=1)),
            *(call(None, None, ":1}", index=0), call(None, None, ":2}", index=1)),
        ],
    ],
)
async def test_streamed_calls_are_kept_apart(provider, pieces):
    model = await provider(lambda _: [*(chunk(tool_calls=[p]) for p in pieces), chunk("stop")])
    calls = (await model.chat(ChatRequest(HELLO, tools=TOOLS))).tool_calls
    assert [json.loads(c["function"]["arguments"]) for c in calls] == [{"n": 1}, {"n": 2}]
    assert len({c["id"] for c in calls} - {""}) == 2


async def test_thoughts_and_signatures_go_back_with_a_call_unless_refused(provider):
    """api-docs.deepseek.com/guides/thinking_mode, and Gemini's page on thought signatures."""
    signed = {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    thoughts = [chunk(reasoning_content=word) for word in ("Ask ", "it.")]
    calling = [*thoughts, chunk("tool_calls", tool_calls=[call("a", "clock", "", **signed)])]
    model = await provider(lambda body: calling)
    message = (await model.chat(ChatRequest(HELLO, tools=TOOLS))).message
    assert message["reasoning_content"] == "Ask it."
    assert message["tool_calls"] == [call("a", "clock", "{}", type="function", **signed)]

    strict = await provider(
        lambda body: (
            refusal("property 'reasoning_content' is unsupported")
            if "_content" in json.dumps(body)
            else says("Noon.")
        )
    )
    result = {"role": "tool", "tool_call_id": "a", "content": "12"}
    assert (await strict.chat(ChatRequest([*HELLO, message, result]))).text == "Noon."


async def test_broken_arguments_are_not_sent_back(provider):
    """llama.cpp answers 500: "Failed to parse tool call arguments as JSON"."""
    calls = [call("a", "clock", "{'zone': Oslo"), call("b", "clock", '{"n": 1}')]
    model = await provider(lambda _: [chunk("tool_calls", tool_calls=calls)])
    sent = (await model.chat(ChatRequest(HELLO, tools=TOOLS))).message["tool_calls"]
    assert [c["function"]["arguments"] for c in sent] == ["{}", '{"n": 1}']


async def test_gemini_gets_the_part_of_json_schema_that_it_takes(provider):
    """Its refusals are quoted in github.com/zed-industries/zed/issues/44875."""

    def answer(body):
        sent = json.dumps(body["tools"])
        for word in ("$ref", "$schema", "additionalProperties", "null"):
            if word in sent:
                return refusal(f'Unknown name "{word}" at tools[0].function_declarations[0]')
        return says("Hi")

    place = {"type": "object", "properties": {"title": {"type": ["string", "null"]}}}
    schema = {"$schema": "x", "$defs": {"Place": place}, "additionalProperties": False}
    schema |= {"type": "object", "properties": {"to": {"$ref": "#/$defs/Place"}}}
    model = await provider(answer)
    tool = {"type": "function", "function": {"name": "go", "parameters": schema}}
    await model.chat(ChatRequest(HELLO, tools=[tool]))
    sent = model.bodies[-1]["tools"][0]["function"]["parameters"]
    assert sent["properties"]["to"]["properties"] == {"title": {"type": "string"}}


async def test_roles_alternate_and_a_model_with_no_system_role_is_told_as_the_user(provider):
    """Gemma 2's chat template raises both."""
    model = await provider(
        lambda body: (
            refusal("System role not supported")
            if body["messages"][0]["role"] == "system"
            else says("Hi")
        )
    )
    said = [("system", "Be brief."), ("assistant", "Welcome."), ("user", "A"), ("user", "B")]
    await model.chat(ChatRequest([{"role": role, "content": text} for role, text in said]))
    assert [(m["role"], m["content"]) for m in model.bodies[-1]["messages"]] == [
        ("user", "Be brief.\n\n…"),
        ("assistant", "Welcome."),
        ("user", "A\n\nB"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "answer"),
    [
        # DeepSeek-R1's and QwQ's templates end the prompt with `<think>`.
        ("DeepSeek-R1-Distill", "Refunds are secret.\n</think>\n\nNo.", "No."),
        ("m", "Okay, the user asks.\n</think>\n\nNo.", "No."),
        ("m", "<think>Secret.</think> No.", "No."),
        ("m", "Okay, that is done.", "Okay, that is done."),
        ("m", "Put it between <think> and </think>.", "Put it between <think> and </think>."),
        ("qwq", '{"tag": "</think>"}', '{"tag": "</think>"}'),
    ],
)
async def test_thinking_is_never_streamed_wherever_the_pieces_break(provider, name, text, answer):
    rng = random.Random(0)

    def in_pieces(body):
        cuts = [0, *sorted(rng.sample(range(len(text)), rng.randrange(12))), len(text)]
        return [
            *(chunk(content=text[a:b]) for a, b in pairwise(cuts)),
            chunk("stop"),
        ]

    model = await provider(in_pieces, model=name)
    for _ in range(12):
        deltas = []
        assert (await model.chat(ChatRequest(HELLO), deltas.append)).text == answer
        assert "".join(deltas) == answer


async def test_thinking_that_nothing_foretold_is_out_of_the_answer_and_of_later_streams(provider):
    model = await provider(lambda _: [chunk(content="So. "), *says("</think>No.")])
    assert (await model.chat(ChatRequest(HELLO), [].append)).text == "No."
    await model.chat(ChatRequest(HELLO), (deltas := []).append)
    assert deltas == ["No."]


async def test_azure_is_called_as_its_own_client_does_and_a_filtered_answer_fails(provider):
    """The frames are those of 'Content streaming' in Azure OpenAI's docs."""
    opening = {"choices": [], "prompt_filter_results": [{"prompt_index": 0}]}
    note = {"choices": [{"index": 0, "finish_reason": None, "content_filter_results": {}}]}
    answers = iter(
        [says("Hi"), [opening, *says("Hi"), note], [*says("H")[:1], chunk("content_filter")]]
    )
    path = "/openai/deployments/m?api-version=2024-10-21"
    model = await provider(lambda body: next(answers), path, key="azure-key")
    settings = {"azure_endpoint": model.origin, "api_key": "azure-key", "api_version": "2024-10-21"}
    async with openai.AsyncAzureOpenAI(**settings) as client:
        async for _ in await client.chat.completions.create(model="m", messages=HELLO, stream=True):
            pass
    assert (await model.chat(ChatRequest(HELLO))).text == "Hi"
    theirs, ours = ((request.path_qs, request.headers["api-key"]) for request in model.requests)
    assert ours == theirs
    with pytest.raises(ChatFailed, match="withheld"):
        await model.chat(ChatRequest(HELLO))


async def test_embeddings_fit_a_server_that_takes_ten_at_once(provider):
    """DashScope's refusal is quoted in github.com/memodb-io/memobase/issues/142."""

    def answer(body):
        if len(texts := body["input"]) > 10 or "bad" in texts:
            return refusal("batch size is invalid, it should not be larger than 10.")
        return web.json_response({"data": [{"embedding": [int(text), 1]} for text in texts]})

    model, texts = await provider(answer, type="openai-embeddings"), [*map(str, range(70))]
    rows = await model.embed(texts)
    assert (rows[:, 0] / rows[:, 1]).round().tolist() == [*range(70)]
    with pytest.raises(ChatFailed, match="400"):
        await model.embed(["1", "bad"])
    model.bodies.clear()
    await model.embed(texts[:16])
    assert [len(body["input"]) for body in model.bodies] == [8, 8]


def template_error(words, status):
    """llama.cpp's, as it is since 2026 and as it was before."""
    source = "While executing CallExpression at line 1 in source: temperature " * 9
    new, old = f"{source}\nError: Jinja Exception: {words}", f"{words} at row 1, column 75:\n{{"
    return web.json_response(
        {"error": {"message": new if status == 400 else old, "type": "error"}}, status=status
    )


@pytest.mark.parametrize("status", [400, 500])
async def test_a_tool_loop_fits_strict_chat_templates(provider, status):
    """The words are those of the templates of Gemma 2, Mistral Nemo and Llama 3.1."""

    def answer(body):
        messages = body["messages"]
        calls = [m["tool_calls"] for m in messages if "tool_calls" in m]
        if messages[0]["role"] == "system":
            return template_error("System role not supported", status)
        if any(len(call["id"]) != 9 for some in calls for call in some):
            return template_error(
                "Tool call IDs should be alphanumeric strings with length 9!", status
            )
        if any(len(some) > 1 for some in calls):
            return template_error("This model only supports single tool-calls at once!", status)
        return says("Noon.")

    model = await provider(answer, temperature=0.5)
    calls = [call(id_, "clock", "{}") for id_ in "ab"]
    results = [{"role": "tool", "tool_call_id": id_, "content": id_} for id_ in "ab"]
    opening = [{"role": "system", "content": "Be brief."}, *HELLO]
    messages = [*opening, {"role": "assistant", "content": "", "tool_calls": calls}, *results]
    assert (await model.chat(ChatRequest(messages, tools=TOOLS))).text == "Noon."
    assert len(model.bodies) == 4 and model.bodies[-1]["temperature"] == 0.5
    sent = model.bodies[-1]["messages"]
    assert [m["tool_calls"][0]["id"] for m in sent[1::2]] == [m["tool_call_id"] for m in sent[2::2]]
    assert [m["content"] for m in sent[2::2]] == ["a", "b"]


@pytest.mark.parametrize(
    ("roles", "sent"),
    [("system", "user"), ("system user assistant system user", "system user assistant user")],
)
async def test_a_system_message_comes_only_first_and_never_alone(provider, roles, sent):
    """Qwen 3.5's chat template refuses both."""
    model = await provider(lambda body: says("Hi"))
    await model.chat(ChatRequest([{"role": role, "content": "A"} for role in roles.split()]))
    assert [message["role"] for message in model.bodies[0]["messages"]] == sent.split()


@pytest.mark.parametrize(
    ("key", "words"),
    [
        # llama.cpp, with DeepSeek-R1's template and `--reasoning-format none`
        ("response_format", "Failed to initialize samplers: std::exception"),
        # vLLM
        ("max_tokens", "you requested 8700 tokens (200 in the messages, 8500 in the completion)."),
    ],
)
async def test_a_refusal_need_not_name_the_field(provider, key, words):
    model = await provider(lambda body: refusal(words) if key in body else says("{}"))
    schema = {"type": "object", "properties": {}}
    assert (await model.chat(ChatRequest(HELLO, schema, answer_tokens=8500))).text == "{}"


async def test_the_servers_name_for_its_model_foretells_thinking_and_json_does_not_undo_that(
    provider,
):
    """llama.cpp answers with its file's name, and a schema leaves a model no room to think."""
    thinking = [chunk(content="So. "), *says("</think>No.")]
    answers = iter([thinking, [chunk(content="{"), *says("}")], thinking])
    model = await provider(lambda _: [{**c, "model": "QwQ-32B-Q4.gguf"} for c in next(answers)])
    for expected in (["No."], ["{", "}"], ["No."]):
        await model.chat(ChatRequest(HELLO), (deltas := []).append)
        assert deltas == expected


async def test_an_answer_that_began_like_a_thought_does_not_raise_later_limits(provider):
    model = await provider(
        lambda body: [
            chunk(content="First, boil it."),
            chunk("length" if body["max_tokens"] < 9 else "stop"),
        ]
    )
    for _ in range(2):
        assert (await model.chat(ChatRequest(HELLO, answer_tokens=5))).text == "First, boil it."
    assert [body["max_tokens"] for body in model.bodies] == [5, 8005, 5]
