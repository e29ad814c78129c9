import re
import shutil
from pathlib import Path

import pytest
import yaml

import bothost.language
from bothost import BotError
from bothost.language import PLACEHOLDER, Language
from bothost.testing import open_bot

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


async def test_a_bots_wording_is_served_from_its_archive(tmp_path):
    wording = "language: de\nmessages: {too_small: 'Ab {min}!'}\nwords: {true: [01], no: [nix]}"
    async with open_bot({"bot.yml": wording}) as trained:
        archive = shutil.copy(trained.bot.model.context.state_folder / "model.zip", tmp_path)
    async with open_bot({"bot.yml": "language: fr"}, model=Path(archive)) as served:
        language = served.bot.model.context.language
    assert language.message("too_small", min=3) == "Ab 3!"
    assert language.message("cancelled") == "Abgebrochen."
    assert language.means("01", "true") and language.means("Nix.", "no")


@pytest.mark.parametrize(
    ("wording", "problem"),
    [
        (
            "messages:\n  canceled: Gone.",
            "no built-in message 'canceled'. Did you mean 'cancelled'",
        ),
        ("messages:\n  too_small: From {mni}.", "no placeholder {mni}. Did you mean 'min'"),
        ("messages:\n  cancelled: Bye {name}.", "no placeholder {name}. It takes none"),
        ("messages:\n  cancelled: ''", "is empty"),
        ("messages:\n  cancelled: [a]", "'cancelled' should be a valid string"),
        ("words:\n  cancle: [halt]", "no word list 'cancle'. Did you mean 'cancel'"),
        ("words:\n  cancel: halt", "'cancel' should be a valid list"),
    ],
)
async def test_a_mistake_in_the_wording_is_reported_with_its_line(wording, problem):
    with pytest.raises(BotError, match=f"bot.yml:2: .*{re.escape(problem)}"):
        async with open_bot({"bot.yml": wording}):
            pass
