from contextlib import asynccontextmanager

from bothost.testing import open_bot
from bothost.testing.contracts import PolicyContract
from bothost.testing.llm import ScriptedLlm, prompt_of

AGENT = """
policies: [{type: trigger}, {type: match}]
actions:
  Pay: {description: Pay., confirm: true, executer: {mock: true, output: [Paid.]}}
"""
EXAMPLES = """
triggers: [{actions: [{name: UserUtter, result: pay now}, {name: Pay}]}]
policies: [{actions: [{name: UserUtter, result: hi}, {name: Selector, thought: Greet.}]}]
"""


def respond(request):
    wants_to_pay = prompt_of(request).strip().endswith("my bill")
    return {"action": "Pay" if wants_to_pay else "BotUtter", "text": "Fine."}


class AgentContract(PolicyContract):
    """An agent's policies need each other to hold the conversation. Then one is asked alone."""

    messages = ("hi", "my bill", "yes", "pay now", "no")

    @asynccontextmanager
    async def open_bot(self, store=None):
        files = {"agent.yml": AGENT, "policy/data.yml": EXAMPLES}
        async with (
            ScriptedLlm(respond=respond) as llm,
            open_bot({**files, "endpoints.yml": llm.config}) as bot,
        ):
            model = bot.bot.model
            bot.all_policies = model.policies
            model.policies = [policy for policy in model.policies if policy.name == self.part]
            yield bot

    async def scratch_turns(self, bot):
        model = bot.bot.model
        alone, model.policies = model.policies, bot.all_policies
        async for turn in super().scratch_turns(bot):
            model.policies = alone
            yield turn


class TestTrigger(AgentContract):
    part = "trigger"


class TestSelector(AgentContract):
    part = "LLMSelector"


class TestConfirmation(AgentContract):
    part = "ConfirmationPolicy"


class TestFollowThrough(AgentContract):
    part = "FollowThroughPolicy"


class TestOpening(PolicyContract):
    part = "OpeningPolicy"
    settings = {"action": "utter_greet"}
