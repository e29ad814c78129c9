"""Other people's CALM projects train as they are."""

import shutil

import pytest
from click.testing import CliRunner

from bothost.cli import main

SAMPLES = ["assistant_de", "banking", "concerts", "health", "insurance", "telco", "transfers"]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_trains(shared, tmp_path, monkeypatch, name):
    monkeypatch.setenv("BOTHOST_STATE", str(tmp_path / "state"))
    bot = shutil.copytree(shared(f"samples/calm/{name}"), tmp_path / name)
    result = CliRunner().invoke(main, ["train", str(bot)])
    assert result.exit_code == 0, result.output
