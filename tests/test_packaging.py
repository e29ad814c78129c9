"""What must be kept in step when a plugin is added. `.ci/check_install.py` does real installs."""

import configparser
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("plugins/*/pyproject.toml")), ids=lambda path: path.parent.name
)
def test_a_plugin_is_in_the_bundle_and_under_the_import_rules(path):
    name = tomllib.loads(path.read_text())["project"]["name"]
    bundle = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert name in bundle["project"]["dependencies"]
    assert bundle["tool"]["uv"]["sources"][name] == {"workspace": True}

    rules = configparser.ConfigParser()
    rules.read(ROOT / ".importlinter")
    assert name.replace("-", "_") in rules["importlinter"]["root_packages"].split()
    assert name.replace("-", "_") in rules["importlinter:contract:layers"]["layers"].split()
