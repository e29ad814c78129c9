import asyncio
from contextlib import asynccontextmanager
from unittest.mock import AsyncMock

import openai
import pytest

from bothost import Bot, Reply
from bothost.errors import Overloaded
from bothost.testing import MemoryStore, open_bot
from bothost_channels import openai_chats
from bothost_channels.openai_wire import Narrator

BOT = """
intents: [order, small, greet]
slots: {name: text}
forms:
  order_form: {required_slots: [name]}
responses:
  utter_hello: [{text: Hello., buttons: [{title: Order, payload: /order}]}]
  utter_more: [{text: What now?}]
  utter_ask_name: [{text: Your name?}]
  utter_done: [{text: "Thanks, {name}."}]
rules:
  - rule: greet
    steps: [{intent: greet}, {action: utter_hello}, {action: utter_more}]
  - rule: start
    steps: [{intent: order}, {action: order_form}, {active_loop: order_form}]
  - rule: submit
    condition: [{active_loop: order_form}]
    steps: [{action: order_form}, {active_loop: null}, {action: utter_done}]
pipeline: []
policies: [{name: RulePolicy}]
"""


@asynccontextmanager
async def served(key="any", store=None, **files):
    async with open_bot({"bot.yml": BOT, **files}, store=store) as bot, bot.serve() as address:
        client = openai.AsyncOpenAI(base_url=f"{address}/v1", api_key=key, max_retries=0)
        async with client:
            yield client, bot


class Chat:
    """A client that resends all that was said, as chat windows do."""

    def __init__(self, client, stream=False):
        self.client, self.stream, self.messages = client, stream, []

    async def say(self, text, **fields):
        self.messages.append({"role": "user", "content": text})
        answer = await self.client.chat.completions.create(
            model="any", messages=self.messages, stream=self.stream, **fields
        )
        if self.stream:
            choices = [chunk.choices[0] async for chunk in answer]
            assert (choices[0].delta.role, choices[-1].finish_reason) == ("assistant", "stop")
            said = "".join(choice.delta.content or "" for choice in choices)
        else:
            said = answer.choices[0].message.content
        self.messages.append({"role": "assistant", "content": said})
        return said


@pytest.mark.parametrize("stream", [False, True])
async def test_chats_that_begin_alike_keep_their_own_forms(stream):
    async with served() as (client, _):
        chats = {"Ann": Chat(client, stream), "Bo": Chat(client, stream)}
        for text, answer in [("/greet", "Hello.\n\n- Order\n\nWhat now?"), ("order", "Your name?")]:
            assert [await chat.say(text) for chat in chats.values()] == [answer, answer]
        for name, chat in chats.items():
            assert await chat.say(name) == f"Thanks, {name}."


async def test_a_chat_and_its_buttons_outlive_the_process():
    store = MemoryStore()
    chat = Chat(None)
    for text, answer in [("/greet", "Hello."), ("order", "Your name?"), ("Ann", "Thanks, Ann.")]:
        async with served(store=store) as (chat.client, _):
            assert (await chat.say(text)).startswith(answer)


async def test_a_stranger_with_the_same_opening_does_not_join_a_chat():
    async with served() as (client, _):
        ann, stranger = Chat(client), Chat(client)
        await ann.say("/order")
        stranger.messages = list(ann.messages)
        assert await ann.say("Ann") == "Thanks, Ann."
        assert "Ann" not in await stranger.say("/order")
        assert await stranger.say("Bo") == "Thanks, Bo."


async def test_chats_that_went_the_same_way_are_told_apart_by_their_callers():
    async with served() as (client, bot):
        chats = {name: Chat(client.with_options(api_key=name)) for name in ("Ann", "Bo")}
        homes = {}
        for name, chat in chats.items():
            await chat.say("/order")
            homes[name] = (await bot.bot.store.conversations(1))[0].conversation_id
        for name, chat in chats.items():
            await chat.say(name)
            assert (await bot.state(homes[name])).slots["name"] == name


async def test_a_chat_goes_on_from_another_caller_but_only_once():
    async with served() as (client, _):
        ann, bo = Chat(client), Chat(client.with_options(api_key="other"))
        await ann.say("/order")
        bo.messages = list(ann.messages)
        answers = await asyncio.gather(ann.say("Ann"), bo.say("Bo"))
        assert sum(answer.startswith("Thanks") for answer in answers) == 1
        ann = Chat(client)
        await ann.say("/order")
        ann.client = bo.client
        assert await ann.say("Ann") == "Thanks, Ann."


async def test_a_request_that_was_turned_away_can_be_sent_again(monkeypatch):
    async with served() as (client, _):
        chat = Chat(client)
        await chat.say("/order")
        with monkeypatch.context() as patch, pytest.raises(openai.APIStatusError, match="busy"):
            patch.setattr(Bot, "answer", AsyncMock(side_effect=Overloaded("busy")))
            await chat.say("Ann")
        assert await chat.say(chat.messages.pop()["content"]) == "Thanks, Ann."


async def test_an_old_chat_is_forgotten(monkeypatch):
    monkeypatch.setattr(openai_chats, "KEPT_SECONDS", 0)
    monkeypatch.setattr(openai_chats, "SWEEP_SECONDS", 0.01)
    async with served() as (client, _):
        chat = Chat(client)
        await chat.say("/order")
        await asyncio.sleep(0.5)
        assert await chat.say("Ann") != "Thanks, Ann."


async def test_user_names_a_conversation():
    async with served() as (client, bot):
        await Chat(client).say("/order", user="ann")
        assert await Chat(client).say("Ann", user="ann") == "Thanks, Ann."
        assert (await bot.state("ann")).slots["name"] == "Ann"


async def test_unknown_history_is_kept_and_not_acted_on():
    async with served() as (client, bot):
        chat = Chat(client)
        chat.messages = [
            {"role": "user", "content": "/greet"},
            {"role": "assistant", "content": "A"},
        ]
        assert await chat.say("/order", user="ann") == "Your name?"
        texts = [event["text"] for event in await bot.events("ann") if "text" in event]
        assert texts == ["/greet", "A", "/order", "Your name?"]
        assert (await bot.actions("ann")).count("action_session_start") == 1


async def test_a_configured_key_guards_both_routes():
    async with served("right", **{"credentials.yml": "openai: {key: right}"}) as (client, _):
        assert [model.id async for model in client.models.list()] == ["bot"]
        stranger = client.with_options(api_key="wrong")
        with pytest.raises(openai.AuthenticationError):
            await stranger.models.list()
        with pytest.raises(openai.AuthenticationError):
            await Chat(stranger).say("/greet")


async def test_bad_requests_are_refused_with_the_reason():
    cases = {
        "at least one": [],
        "the user's": [{"role": "assistant", "content": "Hi"}],
        "'role'": [{"content": "Hi"}],
        "'content'": [{"role": "user", "content": 5}],
        "longer than": [{"role": "user", "content": "x" * 30_000}],
    }
    async with served() as (client, _):
        for reason, messages in cases.items():
            with pytest.raises(openai.APIStatusError, match=reason):
                await client.chat.completions.create(model="m", messages=messages, stream=True)


@pytest.mark.parametrize(
    ("deltas", "replies", "expected"),
    [
        (["He", "llo"], ["Hello!", "Next"], "Hello!\n\nNext"),
        (["One\n", "Two"], ["One", "Two"], "One\nTwo"),
        (["Cut o"], ["Sorry."], "Cut o\n\nSorry."),
    ],
)
def test_streamed_text_is_not_repeated(deltas, replies, expected):
    heard = []
    narrator = Narrator(heard.append)
    for delta in deltas:
        narrator.delta(delta)
    for text in replies:
        narrator.reply(Reply(text))
    assert "".join(heard) == narrator.text == expected
