"""`bothost interactive`. Each empty line confirms a decision."""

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


def test_a_corrected_intent_and_entity_are_live_and_in_a_file_of_their_own(teach, shop, talk):
    write_files(shop, {"data/taught.yml": "# Mine.\nnlu: []\n"})
    before = {path: path.read_bytes() for path in shop.rglob("*.yml")}
    lesson = "a scone please", "order = a [scone](item) please", "", "", ""
    output = teach(*lesson, ":save", ":new", "a scone please")
    assert "Bot: One scone." in output
    assert "Understood 'a scone please' as order" in output
    assert "- a [scone](item) please" in (shop / "data/taught_2.yml").read_text()
    assert {path: path.read_bytes() for path in before} == before
    assert not (shop / ".bothost/conversations.db").exists()


def test_a_corrected_action_is_learnt_after_a_turn_that_a_rule_answered(teach, shop, talk):
    output = teach("hello", "", "", "", "tea", "", "utter_thanks", "action_listen", ":save")
    assert "Saved to data/taught.yml" in output
    assert "still" not in output
    assert talk(shop, ("ann", "goodbye"), ("ann", "tea")) == ["Thanks."]
    assert talk(shop, ("bob", "tea")) == ["Thanks."]


def test_a_story_that_contradicts_a_rule_is_not_kept(teach, shop):
    output = teach("hello", "", "utter_bye", "action_listen", ":save")
    assert "Nothing was saved" in output
    assert "greet" in output.partition("Nothing was saved")[2]
    assert not (shop / "data/taught.yml").exists()


def test_a_correction_that_has_no_effect_is_reported(teach):
    output = teach("pay", "", "utter_thanks", "action_listen", ":save")
    assert "The bot still chooses action_default_fallback over utter_thanks" in output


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
    assert "still" not in output
    assert talk(shop, ("ann", "order"), ("ann", "/inform")) == ["Thanks.", "Which item?"]


def test_overruling_a_form_is_reported_as_futile(teach):
    output = teach("order", "", "", "", "tea", "", "utter_thanks", "action_listen", ":save")
    assert "still chooses order_form over utter_thanks" in output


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
