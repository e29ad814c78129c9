import hashlib
import io
import json
import random
import subprocess
import sys

import aiohttp
import jwt
import pytest

from bothost import BotError, events, uploads
from bothost.testing import Answer, ScriptedLlm
from bothost.testing.contracts import ChannelContract

MESSAGES = "/webhooks/web/messages"


def visitor(name):
    return {"Authorization": f"Bearer {name:_<32}"}


def conversation_of(name):
    return "web-" + hashlib.sha256(f"{name:_<32}".encode()).hexdigest()[:32]


async def post(http, user, **body):
    async with http.post(MESSAGES, json=body, headers=visitor(user)) as response:
        return [json.loads(x.removeprefix(b"data: ")) async for x in response.content if x.strip()]


async def history(http, user, since=0, **more):
    params = {"since": since, **more}
    async with http.get(MESSAGES, params=params, headers=visitor(user)) as response:
        return await response.json()


class TestContract(ChannelContract):
    part = "web"

    async def exchange(self, http, user, text):
        *replies, end = await post(http, user, text=text)
        return [event["reply"]["text"] for event in replies] if end == {"type": "done"} else None


@pytest.fixture
async def server(start):
    return await start("{web: {pictures: true}}")


@pytest.fixture
async def http(server):
    async with aiohttp.ClientSession(server.url) as http:
        yield http


async def test_any_process_shows_a_visitor_their_own_history_alone(server, http, start):
    server.gate.set()
    streamed = await post(http, "ann", text="/slow", label="Take your time", id="m1")
    assert [event["type"] for event in streamed] == ["delta", "reply", "done"]
    assert await post(http, "ann", text="/slow", id="m1") == streamed[1:]
    await server.announce(conversation_of("ann"), events.user("EXTERNAL: x", {}))
    async with aiohttp.ClientSession((await start()).url) as other:
        seen = await history(other, "ann")
        said, reply = seen["messages"]
        assert (said["role"], said["id"], said["text"]) == ("user", "m1", "Take your time")
        assert reply.keys() == {"role", "text", "position", "ratable"}
        assert (await history(other, "ann", seen["version"]))["messages"] == []
        assert await history(other, "ann", seen["version"] + 1) == seen
        for stranger in ("bob", conversation_of("ann")):
            assert (await history(other, stranger))["messages"] == []


async def test_a_conversation_is_closed_to_other_channels_both_ways(server, http):
    await post(http, "ann", text="/greet")
    body = {"sender": conversation_of("ann"), "message": "/greet"}
    before = await history(http, "ann")
    assert (await http.post("/webhooks/rest/webhook", json=body)).status == 200
    assert await history(http, "ann") == before
    await server.bot.say("/greet", conversation_of("bob"), channel="rest")
    assert (await history(http, "bob"))["messages"] == []
    await post(http, "bob", text="/greet")
    assert len((await history(http, "bob"))["messages"]) == len(before["messages"]) > 0


async def test_bad_requests_are_refused_by_name(http):
    for headers in ({}, {"Authorization": "Bearer short"}):
        for path in (MESSAGES, "/webhooks/web/news"):
            assert (await http.get(path, headers=headers)).status == 401
    assert "'since'" in (await history(http, "ann", "-1"))["error"]
    for body, cause in [
        ({}, "'text' is missing"),
        ({"text": "x" * 20_001}, "too long"),
        ({"text": "x", "label": "x" * 20_001}, "too long"),
        ({"text": "", "image": "https://pictures.example/a.png"}, "data: address"),
        ({"text": "", "files": ["https://files.example/a.pdf"]}, "uploaded files"),
        ({"text": "", "files": [f"upload:{'0' * 32}/a.pdf"]}, "at most 0 files"),
        ({"text": "", "repeat": 0}, "one of the visitor's messages"),
        ({"text": "", "reply_to": -1}, "position"),
    ]:
        [answer] = await post(http, "ann", **body)
        assert cause in answer["error"]


async def test_a_long_history_comes_in_pages(server, http):
    await post(http, "ann", text="/greet", image="data:image/png;base64,AAAA")
    await server.announce(conversation_of("ann"), *(events.bot(str(n)) for n in range(30)))
    assert (await history(http, "ann"))["messages"][0]["images"] == [None]
    await server.announce(conversation_of("ann"), *(events.bot(str(n)) for n in range(1500)))
    last = await history(http, "ann")
    assert [message["text"] for message in last["messages"]] == [str(n) for n in range(500, 1500)]
    first = await history(http, "ann", before=last["since"])
    assert (first["since"], len(first["messages"])) == (0, 2 + 30 + 500)


async def test_an_old_button_is_refused_but_may_be_resent(http):
    await post(http, "ann", text="/rich")
    asked = (await history(http, "ann"))["messages"][-1]["position"]
    first = await post(http, "ann", text="/greet", id="a", reply_to=asked)
    assert await post(http, "ann", text="/greet", id="a", reply_to=asked) == first
    [refusal] = await post(http, "ann", text="/greet", id="b", reply_to=asked)
    assert "moved on" in refusal["error"]


async def test_only_a_change_of_rating_is_recorded(server, http, store):
    async def rate(user, position, value):
        body = {"position": position, "value": value}
        return (await http.post("/webhooks/web/ratings", json=body, headers=visitor(user))).status

    await post(http, "ann", text="/greet")
    said, answer = (message["position"] for message in (await history(http, "ann"))["messages"])
    assert [await rate("ann", answer, value) for value in ("up", "up", None, "down")] == [204] * 4
    for refused in [("ann", said, "up"), ("ann", answer, "sideways"), ("bob", answer, "up")]:
        assert await rate(*refused) == 400
    log = await store.events(conversation_of("ann"))
    changes = [(e["previous"], e["value"]) for e in log if e["event"] == events.RATING]
    assert changes == [(None, "up"), ("up", None), (None, "down")]
    assert (await history(http, "ann"))["ratings"] == {str(answer): "down"}


async def upload(http, user, name, content):
    options = {"params": {"name": name}, "data": io.BytesIO(content), "headers": visitor(user)}
    return await (await http.post("/webhooks/web/files", **options)).json()


async def test_a_document_belongs_to_its_conversation(start, http, store):
    assert "not asked" in (await upload(http, "ann", "a.txt", b"x"))["error"]
    flow = "steps: [{read: '{{start.files}}', id: file}, {say: '{{file.text}}'}]"
    server = await start(files={"bot.yml": "workflows: {w: w.yml}", "w.yml": flow})
    async with aiohttp.ClientSession(server.url) as http:
        assert "cannot be read" in (await upload(http, "ann", "a.exe", b"x"))["error"]
        assert "10 MB" in (await upload(http, "ann", "a.txt", bytes(11 * 2**20)))["error"]
        address = (await upload(http, "ann", "ä b/c.txt", b"Some words."))["address"]
        *_, read, _ = await post(http, "ann", text="", files=[address])
        assert read["reply"]["text"] == "## ä b/c.txt\nSome words."
        *_, read, _ = await post(http, "bob", text="", files=[address])
        assert "failed" in read["reply"]["text"]

        content = random.Random(0).randbytes(2**20 + 1)
        address = (await upload(http, "ann", "a.png", content))["address"]
        assert await uploads.read(store, conversation_of("ann"), address) == ("a.png", content)
        await store.delete(conversation_of("ann"))
        with pytest.raises(BotError, match="no such file"):
            await uploads.read(store, conversation_of("ann"), address)


@pytest.mark.parametrize("bot", ["workflows: {w: w.yml}", "agent: {description: You help.}"])
async def test_a_failed_answer_can_be_asked_for_again_and_a_cut_one_is_marked(start, bot):
    async with ScriptedLlm() as llm:
        files = {"bot.yml": f"{bot}\n{llm.config}", "w.yml": "steps: [chat: You help.]"}
        async with aiohttp.ClientSession((await start(files=files)).url) as http:
            await post(http, "ann", text="Tell me a tale.", label="A tale")
            said, apology = (await history(http, "ann"))["messages"]
            assert apology["retry"] == said["position"] and "ratable" not in apology
            llm.respond = lambda request: (
                {"action": "BotUtter"}
                if "response_format" in request
                else Answer("Once upon a", truncated=True)
            )
            await post(http, "ann", text="", repeat=apology["retry"])
            *_, again, answer = (await history(http, "ann"))["messages"]
    assert again["text"] == "A tale" and "Tell me a tale." in llm.prompts[-1]
    assert (answer["text"], answer["truncated"], "retry" in answer) == ("Once upon a", True, False)


FLOW = """
flows:
  tale:
    description: Tell a tale
    examples: [tell me a tale]
    steps:
    - {collect: hero, ask: "Of whom?", force_slot_filling: true}
    - say: One moment.
    - action: w
workflows: {w: w.yml}
pipeline: [{name: LLMCommandGenerator, enabled: false}]
"""


async def test_a_flow_goes_on_where_the_model_failed_and_its_answer_is_rated(start):
    flow = """
    variables: {marks: ""}
    steps: [{set: {marks: "{{marks}}+"}}, {chat: "Tell of {{hero}} {{marks}}."}]
    """
    async with ScriptedLlm() as llm:
        files = {"bot.yml": FLOW + llm.config, "w.yml": flow}
        async with aiohttp.ClientSession((await start(files=files)).url) as http:
            await post(http, "ann", text="tell me a tale")
            await post(http, "ann", text="Odin")
            for script in ([], ["Once upon a time."]):
                llm.script += script
                apology = (await history(http, "ann"))["messages"][-1]
                await post(http, "ann", text="", repeat=apology["retry"])
            *_, answer, closing = (await history(http, "ann"))["messages"]
    assert "Tell of Odin +." in llm.prompts[-1]
    assert (answer["text"], answer["ratable"]) == ("Once upon a time.", True)
    assert "anything else" in closing["text"] and "ratable" not in closing


async def test_anonymous_visitors_share_one_allowance_for_uploads(start):
    key = "k" * 32
    settings = "channels: {web: {pictures: true, anonymous_megabytes_per_day: 1}}"
    files = {
        "bot.yml": f"workflows: {{w: w.yml}}\n{settings}\nsign_in: {{key: {key}}}",
        "w.yml": "steps: [read: '{{start.files}}']",
    }
    async with aiohttp.ClientSession((await start(files=files)).url) as http:
        assert "address" in await upload(http, "ann", "a.txt", bytes(700_000))
        assert "No more files" in (await upload(http, "bob", "a.txt", bytes(700_000)))["error"]
        [refusal] = await post(http, "cy", text="", image="data:image/png;base64," + "A" * 700_000)
        assert "error" in refusal
        signed_in = jwt.encode({"sub": "dee", "exp": 2**33}, key)
        assert "address" in await upload(http, signed_in, "a.txt", bytes(700_000))


async def test_a_form_can_be_sent_again_after_the_model_failed(start):
    flow = "steps: [{form: F, id: f, fields: {a: A}}, {chat: You help., input: '{{f.a}}'}]"
    async with ScriptedLlm() as llm:
        files = {"bot.yml": f"workflows: {{w: w.yml}}\n{llm.config}", "w.yml": flow}
        async with aiohttp.ClientSession((await start(files=files)).url) as http:
            await post(http, "ann", text="hello")
            await post(http, "ann", text='{"a": "A tale"}')
            llm.script.append("Once upon a time.")
            apology = (await history(http, "ann"))["messages"][-1]
            *_, answer, _ = await post(http, "ann", text="", repeat=apology["retry"])
    assert answer["reply"]["text"] == "Once upon a time." and "A tale" in llm.prompts[-1]


async def test_the_pages_words_are_the_languages_unless_they_are_configured(start):
    server = await start("{web: {labels: {send: Los}}}\nlanguage: de")
    async with aiohttp.request("GET", server.url) as response:
        markup = await response.text()
    assert 'placeholder="Nachricht schreiben"' in markup and 'title="Los"' in markup
    with pytest.raises(BotError, match=r"no label 'sned'.*'send'"):
        await start("{web: {labels: {sned: Los}}}")


async def test_the_page_escapes_its_settings_and_names_who_may_frame_it(start):
    server = await start("{web: {title: '<b>\"$x'}}", cors=("https://shop.example",))
    async with aiohttp.request("GET", server.url) as response:
        assert "<title>&lt;b&gt;&quot;$x</title>" in await response.text()
        policy = response.headers["Content-Security-Policy"]
    assert policy.endswith("frame-ancestors 'self' https://shop.example")
    assert "unsafe" not in policy


def test_the_default_channel_does_not_load_socketio():
    code = "import sys, bothost_channels.web.channel; print({'socketio', 'jwt'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


async def test_the_opening_screen_is_the_models_unless_it_is_configured(start):
    server = await start("{web: {suggestions: []}}")
    blueprint = server.bot.bot.model.context.blueprint
    blueprint.welcome, blueprint.suggestions = "Welcome aboard.", ["Unwanted"]
    async with aiohttp.ClientSession(server.url) as http:
        config = await (await http.get("/webhooks/web/config")).json()
        assert (config["welcome"], config["suggestions"]) == ("Welcome aboard.", [])
        assert "Welcome aboard." in await (await http.get("/")).text()
