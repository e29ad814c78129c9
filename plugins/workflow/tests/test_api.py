import asyncio
import json

import openai

from bothost.testing.llm import Answer

CHAT = "variables: {tone: plain}\nsteps: [{say: Well.}, {chat: 'Be {{tone}}.', id: chat}]"
CHOICE = "steps: [{say: Hi.}, {choose: Tea?, options: {Yes: [{say: Here.}], No: [{say: Bye.}]}}]"


async def events_of(client, text, **body):
    async with client.post(text, stream=True, **body) as response:
        blocks = (await response.text()).strip().split("\n\n")
    fields = [dict(line.split(": ", 1) for line in block.split("\n")) for block in blocks]
    return [
        (f.get("event"), f["data"] if f["data"] == "[DONE]" else json.loads(f["data"]))
        for f in fields
    ]


def streamed(events):
    chunks = [data for _, data in events if isinstance(data, dict) and "choices" in data]
    return "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks)


async def test_history_variables_usage_and_the_saved_result(start, connect, llm):
    llm.script.extend(["One.", "Two.", "Three."])
    client = await connect(await start(CHAT))
    first = await client.ask(
        "a", variables={"tone": "kind", "x": 1}, detail=True, responseChatItemId="r"
    )
    assert first["choices"][0]["message"]["content"] == "Well.One."
    assert (first["id"], first["newVariables"]) == ("chat", {"tone": "kind"})
    assert first["usage"]["completion_tokens"] == first["responseData"][-1]["outputTokens"] == 4
    await client.say("b")
    await client.say("c", chatId="other")
    assert llm.prompts[1:] == ["Be kind.\na\nWell.One.\nb", "Be plain.\nc"]
    async with client.session.get(
        f"{client.url}/api/core/chat/getResData?chatId=chat&dataId=r"
    ) as saved:
        assert (await saved.json())["data"] == first["responseData"]


async def test_the_openai_package_streams_with_a_key(start, connect, llm):
    llm.script.append(Answer("Good morning.", reasoning="Hmm."))
    client = await connect(await start(CHAT, bot_file="channels: {fastgpt: {key: sesame}}"))
    async with client.post("hi") as refused:
        assert (refused.status, (await refused.json())["code"]) == (401, 401)
    messages = [{"role": "system", "content": "Early."}, {"role": "user", "content": "hi"}]
    async with openai.AsyncOpenAI(base_url=f"{client.url}/api/v1", api_key="sesame") as api:
        chunks = await api.chat.completions.create(model="x", messages=messages, stream=True)
        pieces = [chunk.choices[0].delta.content or "" async for chunk in chunks]
    assert "".join(pieces) == "Well.Good morning." and len(pieces) > 3
    assert llm.prompts == ["Be plain.\n\nEarly.\nhi"]


async def test_a_pause_shows_with_and_without_detail(start, connect):
    client = await connect(await start(CHOICE))
    assert await client.say("hi") == "Hi.\n\nTea?\n\n- Yes\n- No"
    assert streamed(await events_of(client, "hi", chatId="b")) == "Hi.\n\nTea?\n\n- Yes\n- No"
    text, pause = await client.say("hi", chatId="c", detail=True)
    assert (text["text"]["content"], pause["interactive"]["type"]) == ("Hi.", "userSelect")
    events = await events_of(client, "hi", chatId="d", detail=True)
    assert (
        streamed(events) == "Hi."
        and dict(events)["interactive"]["interactive"] == pause["interactive"]
    )
    assert [name for name, _ in events[-2:]] == ["flowResponses", "answer"]
    assert await client.say("Yes", chatId="d") == "Here."


async def test_parallel_answers_do_not_interleave(start, connect, llm):
    llm.script.extend(["a" * 200, "b" * 200])
    client = await connect(await start("steps: [{parallel: [[{chat: x}], [{chat: y}]]}]"))
    assert streamed(await events_of(client, "go")) in ("a" * 200 + "b" * 200, "b" * 200 + "a" * 200)


async def test_bad_requests_and_failed_nodes(start, connect, llm):
    client = await connect(await start(CHAT))
    for body in ({"messages": "x"}, {"variables": []}, {"chatId": "x" * 300}):
        async with client.post("hi", **body) as response:
            assert response.status == 400
    assert "No script left" in (await client.ask("hi"))["error"]


async def test_a_debug_run_and_an_unrecorded_chat_save_nothing(start, connect):
    flow = CHOICE.replace("Here.", "'Here, {{token}}.'")
    bot = await start(flow, variables={"token": "sesame"})
    client = await connect(bot, enable_api=True)
    commits, bot.bot.store.commit = [], lambda commit: commits.append(commit)
    body = {"query": "hi", "answers": ["Yes"]}
    async with client.session.post(f"{client.url}/api/core/workflow/debug", json=body) as response:
        run = await response.json()
    statuses = ["ran", "ran", "paused", "ran", "ran", "skipped"]
    assert [node["status"] for node in run["nodes"]] == statuses
    assert run["nodes"][4]["inputs"] == {"text": "Here, sesame."}
    assert (
        run["nodes"][1]["outputs"] == {"answerText": "Hi."} and run["nodes"][1]["runningTime"] < 1
    )
    assert (await client.say("hi", chatId="NO_RECORD_HISTORIES")).startswith("Hi.")
    assert not commits


async def test_no_node_starts_after_the_client_has_left(start, connect, service):
    bot = await start(
        f"steps: [{{say: Wait.}}, {{call: delay, with: {{ms: 200}}}}, {{http: '{service.url}'}}]"
    )
    async with (await connect(bot)).post("go", stream=True) as response:
        await response.content.readline()
        response.close()
    await asyncio.wait_for(bot.state("chat"), 5)  # it waits for the turn
    assert "the client has left" in str(await bot.events("chat"))
    assert not service.requests


async def test_a_repeated_id_gets_the_first_answer(start, connect, llm):
    llm.script.append("One.")
    client = await connect(await start(CHAT))
    first = await client.ask("a", detail=True, responseChatItemId="r")
    again = await client.ask("a", detail=True, responseChatItemId="r")
    assert again | {"created": 0} == first | {"created": 0}


async def test_keys_share_no_chat(start, connect, llm):
    llm.script.extend(["One.", "Two.", "Three."])
    client = await connect(await start(CHAT))
    saved = f"{client.url}/api/core/chat/getResData?chatId=chat&dataId=r"
    await client.ask("a", responseChatItemId="r")
    client.session.headers["Authorization"] = "Bearer other"
    assert (await client.session.get(saved)).status == 404
    assert (await client.ask("b", responseChatItemId="r"))["id"] == "chat"
    assert (await client.session.get(saved)).status == 200
    await client.say("c")
    assert llm.prompts[1:] == ["Be plain.\nb", "Be plain.\nb\nWell.Two.\nc"]


async def test_openai_chats_that_begin_alike_each_answer_their_own_pause(start):
    async with (
        (await start(CHOICE)).serve() as url,
        openai.AsyncOpenAI(base_url=f"{url}/v1", api_key="any") as client,
    ):

        async def ask(*texts):
            roles = ("user", "assistant")
            messages = [{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)]
            answer = await client.chat.completions.create(model="bot", messages=messages)
            return answer.choices[0].message.content

        first, second = await ask("hi"), await ask("hi")
        assert (await ask("hi", first, "Yes"), await ask("hi", second, "No")) == ("Here.", "Bye.")


async def test_values_that_json_lacks_are_reported_as_null(start, connect, export):
    update = {"variable": ["VARIABLE_NODE_ID", "n"], "value": ["", "x"], "valueType": "number"}
    unset = {"variable": ["VARIABLE_NODE_ID", "u"], "value": ["start", "nothing"]}
    flow = export().declare("n").declare("u")
    flow.add("set", "variableUpdate", "start", updateList=[update, unset])
    client = await connect(await start(flow.data))
    answer = await client.ask("hi", detail=True)
    assert answer["newVariables"] == {"n": None}
    assert answer["responseData"][-1]["updateVarResult"] == [None, None]
    assert dict(await events_of(client, "hi", detail=True))["updateVariables"] == {"n": None}
