"""The host's table of the bundled plugins is true. After a change to what one offers, run:

python tests/test_bundled.py
"""

import tomllib
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

import bothost
from bothost._loading import plugins
from bothost.cli import main
from bothost.testing import write_files

ROOT = Path(__file__).parents[1]
TABLE = Path(bothost.__file__).with_name("_loading") / "bundled.yml"
KINDS = """actions channels commands components knowledge layouts models policies stores templates
trackers"""


def real_table():
    projects = {
        file.parent.name: tomllib.loads(file.read_text())["project"]
        for file in sorted(ROOT.glob("plugins/*/pyproject.toml"))
    }
    folders = {project["name"]: folder for folder, project in projects.items()}

    def needs(folder):
        direct = [folders[name] for name in projects[folder]["dependencies"] if name in folders]
        return {folder}.union(*map(needs, direct))

    registry, table = plugins.PluginRegistry(only=projects), {}
    for plugin in registry.plugins:
        offers = {kind: registry.offered_by(plugin, kind) for kind in KINDS.split()}
        layouts = [registry.load("layouts", name) for name in offers["layouts"]]
        keys = [key for layout in layouts for key in layout.sections | layout.endpoint_sections]
        offers["keys"] = keys + offers["channels"]
        table[plugin.name] = {
            "package": plugin.distribution,
            # With all that it needs, so that pip looks for none of them on an index.
            "folders": " ".join(
                ["./host", *(f"./plugins/{f}" for f in sorted(needs(plugin.name)))]
            ),
            **{kind: sorted(names) for kind, names in offers.items() if names},
        }
    return table


def test_the_table_has_what_the_plugins_offer():
    assert yaml.safe_load(TABLE.read_text()) == real_table(), "Run: python tests/test_bundled.py"


@pytest.mark.parametrize(
    ("plugin", "files", "command"),
    [
        ("policies", {"bot.yml": "policies: [name: RulePolicy]"}, "validate"),
        ("nlu", {"bot.yml": "pipeline: [name: DIETClassifier]"}, "validate"),
        ("llm", {"bot.yml": "", "endpoints.yml": "llms: {main: {model: m}}"}, "validate"),
        ("llm", {"agent.yml": "system: {name: Ada}"}, "validate"),
        ("knowledge", {"bot.yml": "knowledge: {faq: {sources: [docs]}}"}, "validate"),
        ("channels", {"bot.yml": "telegram: {access_token: t}"}, "validate"),
        ("channels", {"bot.yml": "", "credentials.yml": "slack: {a: '${UNSET}'}"}, "validate"),
        ("stores", {"bot.yml": "intents: [a]"}, "shell"),
        ("workbench", {"bot.yml": ""}, "test"),
    ],
)
@pytest.mark.parametrize("is_installed", [False, True])
def test_a_missing_plugin_is_named(tmp_path, monkeypatch, plugin, files, command, is_installed):
    if is_installed:
        monkeypatch.setenv("BOTHOST_DISABLE_PLUGINS", plugin)
    else:
        others = [point for point in plugins.entry_points(group="bothost") if point.name != plugin]
        monkeypatch.setattr(plugins, "entry_points", lambda group: others)
    fresh = type(main)(commands=[main.commands["validate"], main.commands["shell"]])
    result = CliRunner().invoke(fresh, [command, str(write_files(tmp_path, files))])
    assert result.exit_code == 1
    assert f"bothost-{plugin}" in result.output
    assert ("BOTHOST_DISABLE_PLUGINS" if is_installed else f" ./plugins/{plugin}") in result.output


if __name__ == "__main__":
    text = yaml.safe_dump(real_table(), default_flow_style=None, sort_keys=False, width=98)
    TABLE.write_text(f"# Written by tests/test_bundled.py. `keys` are those of bot.yml.\n{text}")
