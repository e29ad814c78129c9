import json
import random

import pytest

from bothost.testing import open_bot


def bot_with(stories, *policies, **more):
    """Stories are written as words: `?x` is an intent, `@x` a checkpoint, `x` a response."""

    def step(word):
        if not isinstance(word, str):
            return word
        if "|" in word:
            return {"or": [step(option) for option in word.split("|")]}
        kind = {"?": "intent", "@": "checkpoint"}.get(word[0])
        return {kind: word[1:]} if kind else {"action": f"utter_{word}"}

    told = [story.split() if isinstance(story, str) else story for story in stories]
    words = {o for story in told for w in story if isinstance(w, str) for o in w.split("|")}
    replies = sorted({w for w in words if w[0] not in "?@"} | {"default"})
    bot_file = {
        "intents": sorted({w[1:] for w in words if w[0] == "?"} | {"stray"}),
        "responses": {f"utter_{name}": [{"text": name}] for name in replies},
        "stories": [{"story": f"s{n}", "steps": [*map(step, s)]} for n, s in enumerate(told)],
        "policies": [{"name": name} for name in ("RulePolicy", *policies)],
        **more,
    }
    return open_bot({"bot.yml": json.dumps(bot_file)})


async def talk(bot, intents, user="user"):
    return " ".join(
        [text for intent in intents.split() for text in await bot.say(f"/{intent}", user)]
    )


@pytest.mark.parametrize("policy", ["MemoizationPolicy", "TEDPolicy"])
async def test_forty_or_steps_and_checkpoints_do_not_multiply(policy):
    stories = ["?start ask @0"]
    stories += [f"@{n} ?yes|?sure|?fine reply{n} @{n + 1}" for n in range(40)]
    stories += ["@40 ?bye bye"]
    rng = random.Random(0)
    answers = " ".join(rng.choice(["yes", "sure", "fine"]) for _ in range(40))
    async with bot_with(stories, policy) as bot:
        expected = " ".join(f"reply{n}" for n in range(40))
        assert await talk(bot, f"start {answers} bye") == f"ask {expected} bye"


async def test_checkpoints_may_form_a_cycle():
    stories = ["?start ask @menu", "@menu ?again ask @menu", "@menu ?stop bye"]
    async with bot_with(stories, "MemoizationPolicy") as bot:
        assert await talk(bot, "start again again again stop") == "ask ask ask ask bye"


async def test_stories_that_disagree_are_not_recalled():
    async with bot_with(["?a one", "?a two"], "MemoizationPolicy") as bot:
        assert await talk(bot, "a") == "default"


SHOP = [
    "?buy ask_wrap ?yes wrapped",
    "?buy ask_wrap ?no plain",
    "?leave ask_sure ?yes goodbye",
    "?leave ask_sure ?no stay",
    "?join ask_news ?yes subscribed",
    "?hours hours",
    "?greet hello ?price price ?size size",
]


@pytest.mark.parametrize(
    ("intents", "expected"),
    [
        ("buy hours yes", "ask_wrap hours wrapped"),
        ("leave hours hours no", "ask_sure hours hours stay"),
        ("buy yes leave yes join yes", "ask_wrap wrapped ask_sure goodbye ask_news subscribed"),
        ("greet size price", "hello size price"),
        ("stray", "default"),
        ("yes", "default"),
        ("hours yes", "hours default"),
        ("leave no yes", "ask_sure stay default"),
        ("join yes hours yes", "ask_news subscribed hours default"),
    ],
)
async def test_the_learned_policy_generalises_and_knows_when_not_to(intents, expected):
    async with bot_with(SHOP, "TEDPolicy", "UnexpecTEDIntentPolicy") as bot:
        assert await talk(bot, intents) == expected


async def test_a_detour_learnt_in_one_story_carries_over():
    stories = ["?buy ask_wrap ?joke laugh ask_wrap ?yes wrapped", "?leave ask_sure ?yes goodbye"]
    async with bot_with(stories, "TEDPolicy") as bot:
        assert await talk(bot, "leave joke yes") == "ask_sure laugh ask_sure goodbye"


async def test_the_learned_policy_gives_way():
    rules = [{"rule": "r", "steps": [{"intent": "stray"}, {"action": "utter_hours"}]}]
    async with bot_with(SHOP, "TEDPolicy", "MemoizationPolicy", rules=rules) as bot:
        await talk(bot, "stray buy yes leave")
        chosen = [e["policy"] for e in await bot.events() if e.get("name", "").startswith("utter")]
        assert chosen == ["RulePolicy", "MemoizationPolicy", "MemoizationPolicy", "TEDPolicy"]


async def test_end_to_end_steps():
    stories = [
        ["?greet", "hello", {"user": "the parcel came in pieces"}, {"bot": "That is bad luck."}],
        ["?greet", "hello", {"user": "where is my invoice"}, "invoice"],
    ]
    async with bot_with(stories, "MemoizationPolicy", "TEDPolicy") as bot:
        for user, text, reply in [
            ("a", "The parcel came in pieces!", "That is bad luck."),
            ("b", "where is the invoice", "invoice"),
            ("c", "something else", "default"),
            ("d", "the parcel never came in pieces", "default"),
        ]:
            await bot.say("/greet", user)
            assert await bot.say(text, user) == [reply]


async def test_an_end_to_end_text_outranks_a_rule_for_its_guessed_intent():
    stories = ["?greet hello", [{"user": "cancel my order"}, "cancelled"]]
    rules = [{"rule": "r", "steps": [{"intent": "stray"}, {"action": "utter_hello"}]}]
    guess = {"intent": {"name": "stray", "confidence": 1}, "entities": []}
    async with bot_with(stories, "TEDPolicy", rules=rules) as bot:
        assert await bot.say("Cancel the order.", parse_data=guess) == ["cancelled"]
        assert await bot.say("Keep the order.", parse_data=guess) == ["hello"]


@pytest.mark.parametrize(("tier", "reply"), [("gold", "gold"), ("bronze", "default")])
async def test_a_branch_is_not_guessed_for_a_value_that_no_story_has(tier, reply):
    stories = [[{"slot_was_set": [{"tier": t}]}, "?perks", t] for t in ("gold", "silver")]
    slot = {"type": "categorical", "values": ["gold", "silver", "bronze"], "initial_value": tier}
    async with bot_with(stories, "TEDPolicy", slots={"tier": slot}) as bot:
        assert await talk(bot, "perks") == reply


async def test_the_learned_policy_tells_hundreds_of_answers_apart():
    stories = [f"?topic{n} ask{n} ?yes done{n}" for n in range(200)] + ["?hours hours"]
    async with bot_with(stories, "TEDPolicy") as bot:
        for n in (0, 77, 199):
            assert await talk(bot, f"topic{n} hours yes", f"u{n}") == f"ask{n} hours done{n}"
