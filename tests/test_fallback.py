"""What a bot says when no policy has an answer, whether it is trained now or by a release.

The archives in `formats/fallback` never change. Version 0.1 wrote them, by running this file.
"""

import asyncio
import shutil
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from bothost import Policy, Proposal, Tier, hookimpl
from bothost.events import LISTEN
from bothost.testing import open_bot
from bothost.testing.llm import Answer, ScriptedLlm

ARCHIVES = Path(__file__).with_name("formats") / "fallback"
DIALOGUE = """
intents: [greet]
responses: {utter_hi: Hi., utter_mine: Mine., utter_lost: Lost., utter_eh: "Eh?"}
rules:
- {rule: greet, steps: [intent: greet, action: utter_hi]}
"""
UNCLEAR_RULE = "- {rule: unclear, steps: [intent: nlu_fallback, action: %s]}\n"
CONNECTIONS = "knowledge: {shop: {sources: [shop.txt]}}\n"
FILES = {"shop.txt": "A refund takes five days."}
UNKNOWN, SORRY = "I don't know.", "Sorry, I can't answer that right now."
OWN_FALLBACK = "RulePolicy, core_fallback_action_name: utter_lost"
# What the bot has besides its dialogue, its RulePolicy, and its answer to an unclear message.
BOTS = {
    "rules": ("", OWN_FALLBACK, ["Lost."]),
    "silent": ("", "RulePolicy", []),
    "knowledge": (CONNECTIONS, "RulePolicy", [UNKNOWN]),
    "knowledge, own": (CONNECTIONS, OWN_FALLBACK, ["Lost."]),
    "knowledge, off": (CONNECTIONS, "RulePolicy, enable_fallback_prediction: false", [UNKNOWN]),
    "agent": ("agent: true", "RulePolicy", [SORRY]),
    "agent, own": ("agent: true", OWN_FALLBACK, ["Lost."]),
}


class Answering(Policy):
    tier = Tier.FALLBACK

    async def propose(self, view):
        return Proposal("utter_mine" if view.state.latest_action == LISTEN else LISTEN, 0.1)


class AnsweringOnce(Policy):
    tier = Tier.FALLBACK

    async def propose(self, view):
        return Proposal("utter_mine") if view.state.latest_action == LISTEN else None


class Abstaining(Policy):
    tier = Tier.FALLBACK

    async def propose(self, view):
        return None


POLICIES = {policy.__name__: policy for policy in (Answering, AnsweringOnce, Abstaining)}
PLUGIN = SimpleNamespace(register_policies=hookimpl(lambda: POLICIES))


@asynccontextmanager
async def started(name, policy="", rule="", **flags):
    """The agent's model is down."""
    more, rule_policy, _ = BOTS[name]
    bot_file = f"policies: [{{name: {rule_policy}}}, {policy}]\n{DIALOGUE}{rule}{more}\n"
    async with ScriptedLlm(respond=lambda _: Answer(status=400)) as llm:
        files = {"bot.yml": bot_file + (llm.config if "agent" in name else ""), **FILES}
        async with open_bot(files, extra={"mine": PLUGIN}, **flags) as bot:
            yield bot


def unclear(bot, text="What is the capital of Peru?"):
    parsed = {"text": text, "intent": {"name": "nlu_fallback"}, "entities": []}
    return bot.say(text, parse_data=parsed)


@pytest.mark.parametrize("name", BOTS)
async def test_a_policy_that_abstains_changes_nothing(name):
    async with started(name, "Abstaining") as bot:
        assert await unclear(bot) == BOTS[name][2]
        assert await bot.say("/greet") == ["Hi."]


@pytest.mark.parametrize("name", BOTS)
@pytest.mark.parametrize("policy", ["Answering", "AnsweringOnce"])
async def test_a_third_partys_fallback_takes_the_place_of_the_built_in_ones(name, policy):
    async with started(name, policy) as bot:
        assert await unclear(bot) == ["Mine."]
        assert await bot.say("/greet") == ["Hi."]


STORY = """
intents: [greet]
responses: {utter_hi: Hi., utter_more: More., utter_default: "Eh?", utter_hours: Noon.}
stories:
- {story: greet, steps: [intent: greet, action: utter_hi, action: utter_more]}
- {story: hours, steps: [intent: greet, action: utter_hi, action: utter_more, intent: greet,
                         action: utter_hours, action: utter_more]}
agent: {actions: {utter_hours: {description: Tell the hours.}}}
"""


@pytest.mark.parametrize("action", ["BotUtter", "utter_hours"])
@pytest.mark.parametrize("rule", ["", UNCLEAR_RULE % "action_default_fallback"])
async def test_a_fallback_leaves_the_agents_earlier_turn_alone(action, rule):
    answer = {"action": action, "text": "Noon."}
    async with ScriptedLlm(answer, respond=lambda _: Answer(status=400)) as llm:
        rules = rule and f"rules:\n{rule}"
        async with open_bot({"bot.yml": llm.config + STORY + rules}) as bot:
            assert await unclear(bot, "When do you open?") == ["Noon."]
            assert await unclear(bot) == ["Eh?"]
            assert (await bot.state()).latest_message["text"] == "When do you open?"


@pytest.mark.parametrize("name", ["silent", "knowledge", "agent"])
async def test_a_rule_for_unclear_messages_goes_before_any_fallback(name):
    async with started(name, "Answering", UNCLEAR_RULE % "utter_eh") as bot:
        assert await unclear(bot) == ["Eh?"]


async def test_a_rule_that_says_nothing_leaves_the_answer_to_knowledge():
    async with started("knowledge", rule=UNCLEAR_RULE % "action_default_fallback") as bot:
        assert await unclear(bot) == [UNKNOWN]


@pytest.mark.parametrize("archive", sorted(ARCHIVES.glob("*.zip")), ids=lambda path: path.stem)
async def test_a_released_model_falls_back_as_it_did(archive):
    name = archive.stem.partition("-")[0]
    async with started(name, model=archive) as bot:
        assert (await unclear(bot))[:1] == BOTS[name][2]
        assert await bot.say("/greet") == ["Hi."]
        if name == "knowledge":
            assert "five days" in (await unclear(bot, "How long does a refund take?"))[0]


async def write_archives():
    for name in ("rules", "knowledge", "agent"):
        async with started(name) as bot:
            shutil.copyfile(bot.project.model_path, ARCHIVES / f"{name}-0.1.zip")


if __name__ == "__main__":
    asyncio.run(write_archives())
