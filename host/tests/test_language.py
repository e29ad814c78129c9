from pathlib import Path

import pytest
import yaml

import bothost.language
from bothost.language import PLACEHOLDER, Language

TABLES = {
    path.stem: yaml.load(path.read_text(), yaml.BaseLoader)
    for path in Path(bothost.language.__file__).parent.glob("*.yml")
}


@pytest.mark.parametrize("code", ["zh", "de", "es", "fr", "it", "nl", "pt"])
def test_a_table_has_what_english_has(code):
    def placeholders(table):
        return {key: set(PLACEHOLDER.findall(text)) for key, text in table["messages"].items()}

    assert TABLES[code]["words"].keys() == TABLES["en"]["words"].keys()
    assert placeholders(TABLES[code]) == placeholders(TABLES["en"])


@pytest.mark.parametrize("code", TABLES)
def test_no_phrase_is_both_consent_and_refusal(code):
    language = Language(code)
    agreeing, refusing = ("yes", "true"), ("no", "false", "cancel", "skip")
    for these, those in [(agreeing, refusing), (refusing, agreeing)]:
        for phrase in (phrase for name in these for phrase in language.words[name]):
            assert language.means(phrase, *these) and not language.means(phrase, *those), phrase


@pytest.mark.parametrize(
    ("code", "text", "meaning"),
    [
        ("en", "Yes, please!", "yes"),
        ("en", "好的，确认", "yes"),
        ("en", "不用了", "no"),
        ("en", "Don’t", "no"),
        ("en", "please cancel", "cancel"),
        ("en", "yes?", None),
        ("en", "好？", None),
        ("en", "yes but not today", None),
        ("en", "please", None),
        ("en", "", None),
        ("en", "ja", None),
        ("de", "Ja, gerne.", "yes"),
        ("de", "ok", "yes"),
        ("de", "nein danke", "no"),
        ("es", "si", "yes"),
        ("pt-BR", "NAO", "no"),
        ("fr_CA", "Oui, s'il vous plaît", "yes"),
        ("sv", "yes", "yes"),
    ],
)
def test_an_answer_is_understood_only_as_a_whole(code, text, meaning):
    found = [name for name in ("yes", "no", "cancel") if Language(code).means(text, name)]
    assert found[:1] == ([meaning] if meaning else [])


@pytest.mark.parametrize("text", ["-1", "0.1", "11", "10", "00"])
def test_another_number_is_not_a_switch(text):
    assert not Language().means(text, "yes", "true") and not Language().means(text, "no", "false")


@pytest.mark.parametrize(
    ("code", "questions", "answers"),
    [
        (
            "en",
            ["how much is it", "Do you ship?", "包邮吗"],
            ["Friday?", "How about 5?", "周五行吗"],
        ),
        ("de", ["wie lange dauert das", "Liefern Sie?"], ["Vielleicht Montag?", "Wiesbaden"]),
        ("es", ["cuanto cuesta el envío", "¿Hay envío"], ["¿Qué tal el lunes?", "¿Mañana?"]),
    ],
)
def test_a_question_is_told_from_a_hesitant_answer(code, questions, answers):
    assert [text for text in questions + answers if Language(code).is_question(text)] == questions


def test_an_invitation_is_found_in_a_prompt_or_a_name():
    texts = ["user_question", "Ask away", "请留言", "Ihr Anliegen?", "task", "Your name?"]
    assert [text for text in texts if Language("de").invites_question(text)] == texts[:4]


@pytest.mark.parametrize(
    ("code", "text"),
    [("pt-BR", "Cancelado."), ("ZH_cn", "已取消。"), ("sv", "Cancelled."), ("", "Cancelled.")],
)
def test_a_code_finds_its_table(code, text):
    assert Language(code).message("cancelled") == text


def test_values_stay_text():
    text = Language().message("field_error", field="{error} \\1", error="{0}")
    assert text == "{error} \\1: {0}"


def test_a_bots_own_words_replace_the_list_and_its_buttons_always_count():
    language = Language("en", {"confirm_yes": "Book it"}, {"yes": ["aye", "👍"], "skip": []})
    texts = ["Aye!", "book it", "👍", "ok", "好"]
    assert [text for text in texts if language.means(text, "yes")] == texts[:3]
    assert not language.means("", "skip") and not language.means("skip", "skip")
