import asyncio
import itertools
from contextlib import asynccontextmanager
from types import SimpleNamespace
from unittest.mock import AsyncMock

import openai
import pytest

from bothost import Reply, events
from bothost._runtime.bot import RunningBot
from bothost.errors import Overloaded
from bothost.testing import MemoryStore, open_bot
from bothost_channels.openai_wire import TextListener

BOT = """
intents: [order, small, greet, ticket, show]
slots: {name: text, ticket: {type: any, mappings: [{type: custom}]}}
forms:
  order_form: {required_slots: [name]}
responses:
  utter_hello: [{text: Hello., buttons: [{title: Order, payload: /order}]}]
  utter_more: [{text: What now?}]
  utter_ask_name: [{text: Your name?}]
  utter_done: [{text: "Thanks, {name}."}]
  utter_ticket: [{text: Opened.}]
  utter_show: [{text: "Ticket {ticket}."}]
rules:
  - {rule: ticket, steps: [{intent: ticket}, {action: utter_ticket}]}
  - {rule: show, steps: [{intent: show}, {action: utter_show}]}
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
        numbers, bot.orders, bot.gate = itertools.count(1), [], asyncio.Event()
        bot.gate.set()

        async def open_ticket(turn):
            return [events.slot("ticket", next(numbers)), events.bot("Opened.")]

        async def order(turn):
            bot.orders.append(name := turn.state.slots["name"])
            await bot.gate.wait()
            return [events.bot(f"Thanks, {name}.")]

        bot.bot.model.actions["utter_ticket"] = SimpleNamespace(run=open_ticket)
        bot.bot.model.actions["utter_done"] = SimpleNamespace(run=order)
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

    async def resend(self, number=-1, **fields):
        """Send one of the requests again, as Regenerate does. The later messages are dropped."""
        start = range(0, len(self.messages), 2)[number]
        text, self.messages = self.messages[start]["content"], self.messages[:start]
        return await self.say(text, **fields)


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
        assert await stranger.say("Bo") == "Thanks, Bo."


@pytest.mark.parametrize("fields", [{}, {"user": "ann"}])
async def test_keys_share_nothing(fields):
    async with served() as (client, _):
        chats = [Chat(client.with_options(api_key=key)) for key in "abc"]
        await asyncio.gather(*(chat.say("/ticket", **fields) for chat in chats[:2]))
        chats[2].messages = list(chats[0].messages)
        *own, thiefs = [await chat.say("/show", **fields) for chat in chats]
        assert (sorted(own), thiefs) == (["Ticket 1.", "Ticket 2."], "Ticket None.")


async def test_chats_that_cannot_be_told_apart_get_nothing_of_each_other():
    async with served() as (client, bot):
        chats = {name: Chat(client) for name in ("Ann", "Bo", "Cy")}
        for text in ("/ticket", "/order"):
            await asyncio.gather(*(chat.say(text) for chat in chats.values()))
        for name, chat in chats.items():
            assert await chat.say(name) == await chat.resend() == f"Thanks, {name}."
            assert await chat.say("/show") == "Ticket None."
        assert bot.orders == list(chats)


async def test_a_user_who_may_be_taken_for_a_resend_gets_no_slot_that_an_action_set():
    async with served() as (client, _):
        first, second = Chat(client), Chat(client)
        for chat in (first, second):
            for text in ("/ticket", "/order", "Ann"):
                await chat.say(text)
        assert await second.say("/show") == "Ticket None."


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("fields", [{}, {"user": "ann"}])
async def test_a_resend_gets_the_same_answer_and_state_and_runs_nothing(stream, fields):
    async with served() as (client, bot):
        chat = Chat(client, stream)
        await chat.say("/greet", **fields)
        for text, answer in [("/ticket", "Opened."), ("/order", "Your name?"), ("A", "Thanks, A.")]:
            assert await chat.say(text, **fields) == await chat.resend(**fields) == answer
        assert await chat.resend(1, **fields) == "Opened."
        assert await chat.say("/order", **fields) == "Your name?"
        assert await chat.say("A", **fields) == "Thanks, A."
        assert await chat.say("/show", **fields) == "Ticket 1."
        assert bot.orders == ["A"]


@pytest.mark.parametrize("fields", [{}, {"user": "ann"}])
async def test_regenerating_the_first_answer_keeps_the_form(fields):
    async with served() as (client, bot):
        chat = Chat(client)
        assert await chat.say("/order", **fields) == await chat.resend(**fields) == "Your name?"
        assert await chat.say("Ann", **fields) == await chat.resend(**fields) == "Thanks, Ann."
        assert bot.orders == ["Ann"]


async def test_an_edited_message_goes_on_from_the_state_before_it():
    async with served() as (client, _):
        chat = Chat(client)
        for text in ("/ticket", "/order", "Ann"):
            await chat.say(text)
        del chat.messages[-2:]
        assert await chat.say("Anne") == "Thanks, Anne."
        assert await chat.say("/show") == "Ticket 1."


@pytest.mark.parametrize("fields", [{}, {"user": "ann"}])
async def test_the_clients_own_retry_of_a_slow_first_request_runs_nothing(fields):
    async with served() as (client, bot):
        bot.bot.model.actions["utter_ticket"] = bot.bot.model.actions["utter_done"]
        bot.gate.clear()
        asking = asyncio.create_task(
            Chat(client.with_options(timeout=0.2, max_retries=9)).say("/ticket", **fields)
        )
        await asyncio.sleep(1)
        bot.gate.set()
        assert await asking == "Thanks, None."
        assert len(bot.orders) == 1


async def test_a_named_user_may_repeat_a_message_or_a_whole_chat():
    async with served() as (client, bot):
        for _ in range(2):
            await Chat(client).say("/ticket", user="ann")
        assert await Chat(client).say("/show", user="ann") == "Ticket 2."
        for chat in (Chat(client), Chat(client)):
            await chat.say("/order", user="ann")
            await chat.say("Ann", user="ann")
        assert bot.orders == ["Ann", "Ann"]


async def test_a_request_that_was_turned_away_can_be_sent_again(monkeypatch):
    async with served() as (client, _):
        chat = Chat(client)
        await chat.say("/order")
        with monkeypatch.context() as patch, pytest.raises(openai.APIStatusError, match="busy"):
            patch.setattr(RunningBot, "answer", AsyncMock(side_effect=Overloaded("busy")))
            await chat.say("Ann")
        assert await chat.say(chat.messages.pop()["content"]) == "Thanks, Ann."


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
        (["Cut o"], ["Sorry."], "Cut o […]\n\nSorry."),
    ],
)
def test_streamed_text_is_not_repeated(deltas, replies, expected):
    heard = []
    text_listener = TextListener(heard.append)
    for delta in deltas:
        text_listener.delta(delta)
    for text in replies:
        text_listener.reply(Reply(text))
    assert "".join(heard) == text_listener.text == expected


async def test_a_chat_that_version_0_1_marked_goes_on():
    async with served() as (client, bot):
        chat = Chat(client.with_options(default_headers={"User-Agent": "old"}))
        await bot.say("/order", "old", channel="openai")
        async with bot.bot.conversation("old") as turn:
            await turn.record({"event": "channels.buttons", "payloads": {}})
            turn.keys.append("openai:37709c00e3c86c8ec71f3ddfec5efc0006ac0d649cf88ff0")
        chat.messages = [
            {"role": "user", "content": "/order"},
            {"role": "assistant", "content": "Your name?"},
        ]
        assert await chat.say("Ann") == "Thanks, Ann."
