"""What a plugin's author learns from a type checker."""

import re

import pytest

api = pytest.importorskip("mypy.api")

PLUGIN = """\
from pathlib import Path

from bothost import Action, Offer, Offers, Policy, events, hookimpl
from bothost import Polcy  # wrong
from bothost.testing import open_bot
from bothost.testing import open_bots  # wrong


class Mine(Policy):
    async def propose(self, view: object) -> None: ...


@hookimpl
def register_templates() -> Offers:
    return {"a": Mine, "b": "mine:Mine", "c": Offer(Path(), default=True), "d": len}


@hookimpl
def register_stores() -> Offers:
    return {"y": 42}  # wrong


@hookimpl
def register_policies() -> Offers[type[Policy]]:
    return {"a": Mine, "b": Offer(Mine), "c": "mine:Mine"}


@hookimpl
def register_actions() -> Offers[type[Action]]:
    return {"a": Mine}  # wrong
"""


def test_a_type_checker_finds_an_authors_slips(tmp_path):
    (path := tmp_path / "mine.py").write_text(PLUGIN)
    options = ["--strict", "--config-file=", f"--cache-dir={tmp_path / 'cache'}"]
    report, *_ = api.run([*options, "--follow-imports=silent", str(path)])
    found = {int(line) for line in re.findall(r"mine\.py:(\d+): error", report)}
    wrong = {n for n, line in enumerate(PLUGIN.splitlines(), 1) if line.endswith("# wrong")}
    assert found == wrong, report
