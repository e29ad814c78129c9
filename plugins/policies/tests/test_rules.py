import pytest

from bothost import BotError, Policy, Proposal, Tier, hookimpl
from bothost.testing import open_bot

DOMAIN = """
intents: [a, b, set]
entities: [item]
slots:
  items: {type: list, mappings: [{type: from_entity, entity: item}]}
responses:
  utter_one: [text: one]
  utter_two: [text: two]
  utter_default: [text: default]
"""
RULE_A = "- {rule: first, steps: [intent: a, action: utter_one]}\n"


class Generative(Policy):
    tier = Tier.GENERATIVE

    async def propose(self, view):
        is_asked = view.state.latest_action == "action_listen"
        return Proposal("utter_two") if is_asked and view.state.latest_message["entities"] else None


class Plugin:
    @hookimpl
    def register_policies(self):
        return {"Generative": Generative}


def bot_with(data, policy="{name: RulePolicy}"):
    config = f"pipeline: []\npolicies: [{policy}, name: MemoizationPolicy]"
    files = {"domain.yml": DOMAIN, "data/data.yml": data, "config.yml": config}
    return open_bot(files, extra={"mine": Plugin()})


@pytest.mark.parametrize(
    ("more", "complaint"),
    [
        (
            "- {rule: second, steps: [intent: a, action: utter_two]}",
            "rule 'second' runs 'utter_two'",
        ),
        (
            "stories:\n- {story: tale, steps: "
            "[intent: b, action: utter_two, intent: a, action: utter_two]}",
            "story 'tale' runs 'utter_two'",
        ),
        (
            "stories:\n- {story: tale, steps: [intent: a, action: utter_one, action: utter_two]}",
            "story 'tale' .* 'wait_for_user_input: false'",
        ),
        (
            "- {rule: long, steps: [intent: b, action: utter_one, intent: set, action: utter_two]}",
            "rule 'long' has more than one user message",
        ),
    ],
)
async def test_contradictions_are_reported_with_their_lines(more, complaint):
    with pytest.raises(BotError, match=rf"data/data\.yml:[34]: The {complaint}"):
        async with bot_with(f"rules:\n{RULE_A}{more}"):
            pass


async def test_an_action_after_a_written_listen_is_no_second_message():
    steps = "intent: a, action: utter_one, action: action_listen, action: utter_two"
    async with bot_with(f"rules:\n- {{rule: listens, steps: [{steps}]}}") as bot:
        assert await bot.say("/a") == ["one"]


async def test_the_check_can_be_turned_off():
    data = f"rules:\n{RULE_A}stories:\n- {{story: tale, steps: [intent: a, action: utter_two]}}"
    async with bot_with(data, "{name: RulePolicy, check_for_contradictions: false}") as bot:
        assert await bot.say("/a") == ["one"]


async def test_null_on_a_list_slot_means_unset():
    data = """
rules:
- {rule: none, condition: [slot_was_set: [items: null]], steps: [intent: a, action: utter_one]}
- {rule: some, condition: [slot_was_set: [items: [x]]], steps: [intent: a, action: utter_two]}
"""
    async with bot_with(data) as bot:
        assert await bot.say("/a") == ["one"]
        assert await bot.say('/a{"item": "x"}') == ["two"]


async def test_an_unknown_fallback_action_is_a_mistake():
    policy = "{name: RulePolicy, core_fallback_action_name: utter_defualt}"
    with pytest.raises(BotError, match=r"config\.yml:2: .*Did you mean 'utter_default'"):
        async with bot_with(f"rules:\n{RULE_A}", policy):
            pass


@pytest.mark.parametrize(
    ("settings", "last_resort"),
    [
        ("", ["default"]),
        ("enable_fallback_prediction: false", []),
        ("enable_fallback_prediction: false, core_fallback_action_name: action_removed", []),
    ],
)
async def test_an_unclear_message_is_handed_over_and_never_guessed_at(settings, last_resort):
    policies = f"{{name: RulePolicy, {settings}}}, name: TEDPolicy, name: Generative"
    story = "stories: [{story: s, steps: [intent: a, action: utter_one]}]\n"
    async with bot_with(f"{story}rules:\n{RULE_A}", policies) as bot:
        assert (await bot.say('/nlu_fallback{"item": "x"}'))[0] == "two"
        assert await bot.say("/nlu_fallback") == last_resort
