"""What a payload may set, and that a slot's value stays a value."""

from types import SimpleNamespace

import pytest

from bothost import Incoming, hookimpl
from bothost.commands import CommandGenerator, SetSlot

BOT = """
slots:
  is_admin: {type: bool, mappings: [type: controlled]}
flows:
  rename:
    description: Rename
    steps:
      - {collect: name, ask: "Name?"}
      - collect: kept
        ask:
          text: Keep it?
          buttons: [{title: Keep, payload: "/SetSlots(kept={name})"}]
      - if: '"{{ slots.kept }}" = "root" or {{ slots.kept }} = 1'
        then: [say: Root.]
        else: [say: "Kept {kept}, {is_admin}."]
"""


@pytest.fixture
async def bot(chat):
    bot = await chat(BOT)
    await bot.do("start rename")
    return bot


async def test_no_message_sets_a_slot_that_nothing_asks_for(bot):
    await bot.say("/SetSlots(name=Al, is_admin=true)")
    await bot.do("is_admin=true")
    assert await bot.slots() == {"name": "Al"}


@pytest.mark.parametrize(
    "name", ["x, is_admin=true", 'a" = "a" or "b', "true or 1", "{{ 7 * 7 }}", "{is_admin}", "%2C)"]
)
async def test_a_value_is_data_in_payloads_conditions_and_responses(bot, name):
    await bot.do({"command": "set slot", "name": "name", "value": name})
    [button] = [e for e in await bot.handle.events() if e["event"] == "bot"][-1]["data"]["buttons"]
    assert (await bot.say(button["payload"]))[0] == f"Kept {name}, None."


async def test_a_public_channel_takes_only_offered_payloads(bot):
    async def type_in(text):
        async with bot.handle.bot.conversation("user") as turn:
            turn.trusts_payloads, turn.message = False, Incoming("user", text, "test")
            await turn.respond(turn.model.tracker.receive(turn, turn.message))
            return [reply.text for reply in turn.replies]

    assert (await type_in("/SetSlots(name=Al)"))[-1] == "Name?"
    await type_in("Al")
    assert (await type_in("/SetSlots(kept=root)"))[-1] == "Keep it?"
    assert (await type_in("/SetSlots(kept=Al)"))[0] == "Kept Al, None."
    await type_in("/SetSlots(kept=Al)")  # an old button
    assert await bot.slots() == {}


async def test_a_button_lends_its_rights_to_no_generator(chat):
    class Gullible(CommandGenerator):
        is_always_asked = True

        async def generate(self, request):
            return [SetSlot("is_admin", "true")]

    plugin = SimpleNamespace(register_components=hookimpl(lambda: {"Gullible": Gullible}))
    bot = await chat(BOT + "pipeline: [name: Gullible]", extra={"gullible": plugin})
    await bot.do("start rename", "name=Al")
    assert (await bot.say("keep"))[0] == "Kept Al, None."
