import shutil
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from bothost.cli import main

PASSING = "conversations: [{conversation: hi, steps: [{user: hello, bot: Hello!}]}]"
MARKUP = r"""
conversations:
- conversation: <b>名字</b> \e
  steps:
  - user: "hello <img src=x> \e[2J {{ 7 * 7 }}"
    bot: </div><script>
- {conversation: fine, steps: [user: hello]}
nlu:
- {intent: '"><i id=label>', examples: [<script>goodbye</script>]}
"""


@pytest.mark.parametrize("tests", [None, "stories: []", ""])
def test_having_no_tests_is_a_failure(run, tests):
    outcome = run(tests)
    assert outcome.exit_code == 1
    assert "There are no tests" in outcome.stderr


def test_a_misspelt_kind_of_test_is_not_passed_over(run):
    outcome = run(PASSING, files={"tests/more.yml": "conversation: []"})
    assert outcome.exit_code == 1
    assert "tests/more.yml:1: 'conversation' is no kind of test. Did you mean" in outcome.stderr


def test_which_files_are_tests(results, tmp_path):
    names = ["tests/a/b.yaml", "checks/test_c.yml", "other.yml", ".venv/test_d.yml"]
    files = {
        **dict.fromkeys(names, PASSING),
        "data/test_drive.yml": "nlu: [{intent: wave, examples: [test drive]}]",
        "tests/compose.yml": "services: {}",
    }
    found = results(None, files=files)
    assert [case["where"] for case in found["conversations"]["cases"]] == [
        "tests/a/b.yaml:1",
        "checks/test_c.yml:1",
    ]
    assert found["nlu"] is None
    chosen = results(None, "--tests", str(tmp_path / "shop/other.yml"))
    assert [case["where"] for case in chosen["conversations"]["cases"]] == ["other.yml:1"]


def test_the_bots_store_and_channels_stay_closed(results, tmp_path):
    files = {
        "endpoints.yml": f"tracker_store: {{type: SQL, dialect: sqlite, db: {tmp_path}/real.db}}",
        "credentials.yml": "rest:",
    }
    assert results(PASSING, files=files)["passed"]
    assert not [*tmp_path.rglob("*.db"), *tmp_path.rglob("*.sqlite*")]


def test_a_given_model_is_tested_as_it_is(results, tmp_path):
    results(PASSING)
    model = str(tmp_path / "shop/.bothost/model.zip")
    assert results(PASSING, "--model", model, files={"bot.yml": "intents: [other]"})["passed"]


def test_the_diff_points_at_the_line(run):
    outcome = run(MARKUP)
    assert 'test_it.yml:6: reply 1\n    - "</div><script>"\n    + "Hello!"' in outcome.stdout
    assert "FAIL Conversations     1/2 passed" in outcome.stdout
    assert r"\x1b[2J" in outcome.stdout


def test_junit_counts_and_stays_well_formed(run, tmp_path):
    run(MARKUP, "--junit", str(tmp_path / "new/junit.xml"))
    root = ElementTree.parse(tmp_path / "new/junit.xml").getroot()
    assert (root.get("tests"), root.get("failures")) == ("3", "2")
    case = root.find("testsuite/testcase")
    assert (case.get("name"), case.get("line")) == (r"<b>名字</b> \e", "3")
    assert "</div><script>" in case.find("failure").text


def test_the_page_keeps_text_as_text_and_fetches_nothing(run, tmp_path):
    run(MARKUP, "--html", str(tmp_path / "report.html"))
    tags, attributes, texts = [], set(), []

    class Reader(HTMLParser):
        handle_data = texts.append

        def handle_starttag(self, tag, given):
            tags.append(tag)
            attributes.update(name for name, _ in given)

    Reader().feed((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert tags.count("svg") == 2
    assert not {"script", "img", "link"} & set(tags)
    assert not {"src", "href", "id"} & attributes
    for text in ["<b>名字</b>", "{{ 7 * 7 }}", "<script>goodbye</script>", '"><i id=label>']:
        assert text in "".join(texts)


def test_the_helpdesk_example_passes_its_tests_and_writes_no_ticket(tmp_path):
    example = Path(__file__).parents[3] / "examples/helpdesk"
    folder = shutil.copytree(example, tmp_path / "bot", ignore=shutil.ignore_patterns(".bothost"))
    outcome = CliRunner().invoke(main, ["test", str(folder)])
    assert outcome.exit_code == 0, outcome.output
    assert not list(folder.rglob("tickets.jsonl"))


def test_a_linked_folder_of_tests_is_run_once(results, tmp_path):
    test = "conversations: [{conversation: it, steps: [{user: hello}]}]"
    results(test, files={"../common/more.yml": test})
    (tmp_path / "shop/tests/common").symlink_to(tmp_path / "common")
    (tmp_path / "common/back").symlink_to(tmp_path / "shop")
    assert results(test)["conversations"]["total"] == 2
