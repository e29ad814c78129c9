import pytest

FAQ = """
pipeline: [name: DIETClassifier, name: ResponseSelector]
policies: [name: RulePolicy]
intents: [faq, greet]
responses:
  utter_faq/hours: [text: Nine to five.]
  utter_faq/price: [text: Ten euros.]
nlu:
- {intent: greet, examples: "- hello\\n- hi there\\n- good morning"}
- {intent: faq/hours, examples: "- when are you open\\n- opening hours\\n- when do you close"}
- {intent: faq/price, examples: "- how much is it\\n- what is the price\\n- what does it cost"}
rules:
- {rule: faq, steps: [intent: faq, action: utter_faq]}
"""


def story(*steps):
    """The first step is on line 4."""
    return "stories:\n- story: it\n  steps:\n" + "".join(f"  - {step}\n" for step in steps)


def test_the_story_supplies_what_actions_would_return(mismatches):
    paying = "intent: pay", "action: action_pay", "slot_was_set: [paid: false]"
    assert mismatches(story(*paying, "action: utter_declined")) == []
    assert mismatches(story(*paying, "action: utter_thanks"))[0] == (
        (7, "action", "utter_thanks", "utter_declined")
    )


def test_implied_listens_are_checked_and_the_story_goes_on(mismatches):
    assert mismatches(story("intent: greet", "intent: bye")) == [
        (5, "action", "action_listen", "utter_greet"),
        (5, "action", "action_listen", "utter_bye"),
    ]


def test_a_form_is_taken_to_reject_when_the_story_says_so(mismatches):
    start = "intent: order", "action: order_form", "active_loop: order_form", "intent: joke"
    end = "action: order_form", "active_loop: null", "action: utter_ordered"
    assert mismatches(story(*start, "action: utter_joke", *end)) == []
    assert mismatches(story(*start, "action: utter_bye", *end))[0] == (
        (8, "action", "utter_bye", "utter_joke")
    )


def test_text_is_checked_against_nlu_unless_dialogue_only(mismatches):
    tests = story("{intent: greet, user: goodbye cake}", "action: utter_greet")
    assert mismatches(tests) == [
        (4, "intent", "greet", "bye"),
        (4, "entities", "none", 'item="cake"'),
    ]
    assert mismatches(tests, "--dialogue-only") == []


def test_rule_turns_stay_in_the_history_as_in_rasa(mismatches):
    paying = "intent: pay", "action: action_pay", "slot_was_set: [paid: true]"
    tests = story("intent: greet", "action: utter_greet", *paying, "action: utter_thanks")
    assert mismatches(tests)[0] == (7, "action", "action_pay", "action_default_fallback")


@pytest.mark.parametrize(
    ("intent", "action", "wrong"),
    [
        ("faq", "utter_faq", []),
        ("faq/hours", "utter_faq/hours", []),
        ("faq/price", "utter_faq", [(4, "intent", "faq/price", "faq/hours")]),
        ("faq", "utter_faq/price", [(5, "action", "utter_faq/price", "utter_faq/hours")]),
    ],
)
def test_retrieval_is_checked_as_closely_as_it_is_written(mismatches, intent, action, wrong):
    tests = story(f"{{intent: {intent}, user: when are you open}}", f"action: {action}")
    assert mismatches(tests, files={"bot.yml": FAQ}) == wrong


def test_each_way_counts_once_and_entities_open_checkpoints(results):
    found = results("""
stories:
- story: start
  steps:
  - or: [intent: greet, intent: wave, intent: greet]
  - action: utter_greet
  - {intent: joke, entities: [item: tea]}
  - action: utter_joke
  - checkpoint: next
- story: tea
  steps: [{checkpoint: next, slot_was_set: [item: tea]}, intent: bye, action: utter_bye]
- story: cake
  steps: [{checkpoint: next, slot_was_set: [item: cake]}, intent: bye, action: utter_joke]
- {story: twin, steps: [intent: bye, action: utter_bye]}
- {story: other twin, steps: [intent: bye, action: utter_bye]}
""")
    assert [case["name"] for case in found["stories"]["cases"]] == [*["start > tea"] * 2, "twin"]
    assert found["passed"]


def test_a_cycle_ends_and_an_unreached_story_is_named(run):
    outcome = run("""
stories:
- {story: start, steps: [intent: greet, action: utter_greet, checkpoint: again]}
- {story: loop, steps: [checkpoint: again, intent: joke, action: utter_joke, checkpoint: again]}
- {story: end, steps: [checkpoint: again, intent: bye, action: utter_bye]}
- {story: lost, steps: [checkpoint: agian, intent: bye, action: utter_bye]}
""")
    assert "3/3 passed" in outcome.stdout
    assert "test_it.yml:6: No test story leads to the checkpoint 'agian'" in outcome.stderr


def test_too_many_ways_are_refused(run):
    outcome = run(story(*["or: [intent: greet, intent: wave]", "action: utter_greet"] * 40))
    assert outcome.exit_code == 1
    assert "test_it.yml:2: There are over 2,000 ways" in outcome.stderr


def test_a_misspelt_action_gets_a_suggestion(run):
    assert "Did you mean 'utter_greet'?" in run(story("intent: greet", "action: utter_gret")).stdout
