"""Other people's CALM projects train as they are, and pass their own tests."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from bothost.app import read_project
from bothost.cli import main
from bothost.project import Source

SAMPLES = ["assistant_de", "banking", "concerts", "health", "insurance", "telco", "transfers"]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_trains(shared, tmp_path, monkeypatch, name):
    monkeypatch.setenv("BOTHOST_STATE", str(tmp_path / "state"))
    bot = shutil.copytree(shared(f"samples/calm/{name}"), tmp_path / name)
    result = CliRunner().invoke(main, ["train", str(bot)])
    assert result.exit_code == 0, result.output


# Who each banking test takes the customer for, where it is not John Smith.
CUSTOMERS = {
    r"Transfer.*no([2-8]|10)$|cancellation|completion|correction|handoff|skipping": "Dan Young",
    r"digression|demo": "Mary Brown",
}
# Those that the samples' own notes call stale, or tied to one model's wording or judgement.
CANNOT_PASS = {
    "banking": r"banking_questions|card_blocking.*no[13]|chitchat",
    "telco": r"pattern search",
    "insurance": r"pattern search",
    "health": r"^(?!appointment_booking_variation)",
}


def with_stand_ins(bot, llm):
    shutil.copytree(Path(__file__).with_name("stand_ins"), bot, dirs_exist_ok=True)
    (bot / "endpoints.yml").unlink()
    blueprint = read_project(Source(bot)).blueprint
    written = (bot / "actions.py").read_text()
    actions = {
        name: {"function": f"actions.{name if f'def {name}(' in written else 'nothing'}"}
        for name, spec in blueprint.actions.items()
        if spec.type == "custom"
    }
    if "action_session_start" in actions:
        actions["action_session_start"] = {"type": "action_session_start"}
    keys = {
        "plugins": ["labels.py"],
        "llms": {"*": {"model": "scripted", "apibase": llm.url}},
        "pipeline": ["Labels", "CompactLLMCommandGenerator"],
        "policies": ["FlowPolicy"],
        "actions": actions,
    }
    (bot / "bot.yml").write_text(yaml.dump(keys))


def name_the_customers(bot):
    fixtures = [{name: [{"username": name}]} for name in ["John Smith", *CUSTOMERS.values()]]
    (bot / "conftest.yml").write_text(yaml.dump({"fixtures": fixtures}))

    def with_fixture(case):
        named = (name for tests, name in CUSTOMERS.items() if re.search(tests, case[2].strip()))
        return f"{case[0]}\n{case[1]}  fixtures: [{next(named, 'John Smith')}]"

    for path in bot.glob("tests/**/*.yml"):
        path.write_text(re.sub(r"(?m)^( *)- test_case: (.*)", with_fixture, path.read_text()))


@pytest.mark.parametrize(
    ("name", "passing"), [("banking", 25), ("telco", 6), ("insurance", 7), ("health", 4)]
)
def test_a_samples_own_tests_pass(shared, scripted_llm, tmp_path, name, passing):
    source = shared(f"samples/calm/{name}")
    bot = shutil.copytree(source, tmp_path / name, copy_function=shutil.copyfile)
    with_stand_ins(bot, scripted_llm())
    if name == "banking":
        name_the_customers(bot)
    result = CliRunner().invoke(main, ["test", str(bot), "--json"])
    assert result.stdout, result.output
    cases = json.loads(result.stdout)["e2e"]["cases"]
    current = [case for case in cases if not re.search(CANNOT_PASS[name], case["name"])]
    failed = {c["name"]: c["lines"][-1]["mismatches"] for c in current if not c["passed"]}
    assert not failed, "\n".join(f"{name}: {found}" for name, found in failed.items())
    assert len(current) == passing
