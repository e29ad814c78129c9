"""`bothost interactive`. Each empty line confirms a decision."""

import re

import pytest

from bothost.testing import write_files


@pytest.fixture
def teach(cli, shop):
    def teach(*lines):
        outcome = cli("interactive", shop, input="\n".join(lines) + "\n")
        assert outcome.exit_code == 0
        return outcome.output

    return teach


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_corrected_intent_and_entity_are_learnt_and_in_a_file_of_their_own(teach, shop, talk):
    write_files(shop, {"data/taught.yml": "# Mine.\nnlu: []\n"})
    before = {path: path.read_bytes() for path in shop.rglob("*.yml")}
    lesson = "a cake please", "order = a [cake](item) please", "", "", ""
    output = teach(*lesson, ":save", ":new", "a cake please")
    assert "Bot: One cake." in output
    assert "Understood 'a [cake](item) please' as order" in output
    assert "- a [cake](item) please" in (shop / "data/taught_2.yml").read_text()
    assert {path: path.read_bytes() for path in before} == before
    assert not (shop / ".bothost/conversations.db").exists()


def test_a_corrected_action_is_learnt_after_a_turn_that_a_rule_answered(teach, shop, talk):
    output = teach("hello", "", "", "", "tea", "", "utter_thanks", "action_listen", ":save")
    assert "Saved to data/taught.yml, and learnt here" in output
    assert talk(shop, ("ann", "goodbye"), ("ann", "tea")) == ["Thanks."]
    assert talk(shop, ("bob", "tea")) == ["Thanks."]


def test_a_second_correction_replaces_the_first(teach, shop):
    write_files(shop, {"data/odd.yml": "stories: [{story: odd, steps: [action: utter_total]}]"})
    first, second = (
        ("tea", "", name, "action_listen", ":save") for name in ("utter_bye", "utter_joke")
    )
    output = teach(*first, ":new", *second, ":new", "tea", "")
    assert "It replaces: inform → utter_bye" in output
    assert "Next: utter_joke" in output
    assert "utter_bye" not in (shop / "data/taught.yml").read_text()


def refusals(output, shop):
    """The line of bot.yml that each refusal names first."""
    lines = (shop / "bot.yml").read_text().splitlines()
    numbers = re.findall(r"Nothing was saved\..*?bot\.yml:(\d+)", output, re.DOTALL)
    assert "Saved to" not in output
    assert not (shop / "data/taught.yml").exists()
    return [lines[int(number) - 1].strip() for number in numbers]


def test_what_cannot_be_learnt_is_refused_with_the_line_in_its_way(teach, shop):
    act = "utter_thanks", "action_listen"
    lessons = {
        "rule: greet": ("hello", "", *act),
        "action_pay": ("pay", "", *act),
        "order_form: {": ("order", "", "", "", "tea", "", *act),
        "- goodbye": ("Goodbye", "greet", "", ""),
        "RegexEntityExtractor": ("a bun", "order = a [bun](item)", "", "", ""),
    }
    output = teach(
        *(line for lesson in lessons.values() for line in (*lesson, ":save", ":new", ":new"))
    )
    found = refusals(output, shop)
    assert all(part in line for part, line in zip(lessons, found, strict=True)), found


def test_what_nothing_learns_from_is_refused(teach, shop):
    edit(shop / "bot.yml", "- name: MemoizationPolicy\n", "")
    edit(shop / "bot.yml", "RegexEntityExtractor", "DIETClassifier\n  entity_recognition: false")
    edit(shop / "bot.yml", "false\npolicies", "false\n  intent_classification: false\npolicies")
    action = "tea", "", "utter_thanks", "action_listen", ":save", ":new", ":new"
    output = teach(*action, "a bun", "order = a [bun](item)", "", "", "", ":save")
    assert refusals(output, shop) == ["- name: RulePolicy", "entity_recognition: false"]


def test_a_form_is_stepped_through_and_undone_and_saved_as_a_test(teach, shop, cli):
    edit(shop / "bot.yml", "[item]}", "[item], validate: {item: {choices: [tea], message: No.}}}")
    opening, refused, undone = ["order", "", "", ""], ["cake", "", "", ""], [":undo"] * 4
    output = teach(*opening, *refused, *undone, "tea", "", "", "", "", ":test")
    assert 'item: "cake" refused' in output
    assert "Bot: One tea." in output
    [saved] = (shop / "tests").iterdir()
    assert "cake" not in saved.read_text()
    assert "1/1 passed" in cli("test", shop).stdout


def test_a_story_can_go_on_after_a_form_rejects(teach, shop, talk):
    lesson = "order", "", "", "", "/inform", "", "", "utter_thanks", "order_form", "", ":save"
    output = teach(*lesson)
    assert "order_form rejected" in output
    assert "Saved" in output
    assert talk(shop, ("ann", "order"), ("ann", "/inform")) == ["Thanks.", "Which item?"]


def test_mistakes_are_named_and_lose_nothing(teach, shop):
    output = teach("hi", "gret", "greet = [hi](itme)", "greet = ho", "greet", "utter_gret", "", "")
    for hint in ("'greet'", "'item'", "keep the words", "'utter_greet'", "were not saved"):
        assert hint in output
    assert "Bot: Hello!" in output


def test_a_secret_is_not_saved(teach, shop):
    edit(shop / "bot.yml", "    type: text\n", "    type: text\n    secret: true\n")
    output = teach("hunter2", "inform = [hunter2](item)", "utter_thanks", "action_listen", ":save")
    assert "holds a secret" in output
    assert "hunter2" not in (shop / "data/taught.yml").read_text()
