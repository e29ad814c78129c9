"""The pages for plugin authors work as printed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from pkgutil import iter_modules, resolve_name

import pytest

from bothost._loading.plugins import PluginRegistry
from bothost.testing import contracts, write_files

ROOT = Path(__file__).parent.parent
TUTORIALS = {"write-a-channel.md": "bothost-sms", "write-a-policy.md": "bothost-stuck"}
PYTEST = "pytest -q --disable-plugin-autoload -p bothost.testing.fixtures"


def text_of(page):
    return (ROOT / "docs" / page).read_text()


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", text_of(page), re.S | re.M)


def files_in(page):
    listings = (block.split("\n", 1) for block in blocks(page, "python|toml|yaml"))
    return {heading.removeprefix("# "): text for heading, text in listings}


def run(command, folder, status=0):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": folder, "env": {**os.environ, "PATH": path}, "text": True}
    done = subprocess.run(command, shell=True, capture_output=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def check_transcript(page, folder, serve, bot="."):
    [transcript] = blocks(page, "console")
    command, printed = transcript.removeprefix("$ ").split("\n", 1)
    if not command.startswith("curl"):
        assert run(command, folder) == printed
        return
    if not shutil.which("curl"):
        pytest.skip("curl is not installed")
    with serve(folder, bot) as server:
        assert run(command.replace("http://127.0.0.1:5005", server.url), folder) == printed.strip()


@pytest.mark.parametrize(("page", "package"), TUTORIALS.items())
def test_a_tutorial_lists_its_whole_package(page, package):
    folder = ROOT / "examples/plugins" / package
    paths = (p for suffix in ("py", "toml", "yml") for p in folder.rglob(f"*.{suffix}"))
    assert files_in(page) == {p.relative_to(folder).as_posix(): p.read_text() for p in paths}


@pytest.mark.parametrize(("page", "package"), TUTORIALS.items())
def test_a_tutorials_package_is_installed_used_and_tested(
    page, package, tmp_path, monkeypatch, serve
):
    folder = write_files(tmp_path / package, files_in(page))
    run("python -m pip install --no-index --no-deps --no-build-isolation -t ../site .", folder)
    next(folder.glob("bothost_*.py")).unlink()  # only what pip installed is left
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.setenv("SMS_TOKEN", "secret")
    monkeypatch.syspath_prepend(tmp_path / "site")

    [listing] = blocks(page, "text")
    registry = PluginRegistry(only=[package.removeprefix("bothost-")])
    [plugin] = registry.plugins
    [(kind, name)] = [(k, name) for k in registry.kinds for name in registry.names(k)]
    assert listing == f"{plugin} {plugin.version}\n  {kind}: {name}\n"
    assert " passed" in run(PYTEST, folder)
    check_transcript(page, folder, serve, "bot")


def test_the_webhook_channel_passes_its_contract_as_printed(tmp_path):
    channel, suite = blocks("write-a-channel.md", "py")
    install = "\nimport pager\nTestPager.extra = {'pager': pager}\n"
    write_files(tmp_path, {"pager.py": channel, "test_pager.py": suite + install})
    assert " passed" in run(PYTEST, tmp_path)


@pytest.mark.parametrize("page", ["plugins.md", "hooks.md", "porting.md"])
def test_a_pages_bot_answers_as_printed(page, tmp_path, serve):
    check_transcript(page, write_files(tmp_path, files_in(page)), serve)


def test_the_overviews_tests_pass_and_a_failure_reads_as_printed(tmp_path):
    failing = "def test_it(start_bot): start_bot('.').expect('/shout', 'Hello!')"
    write_files(tmp_path, {**files_in("plugins.md"), "test_failing.py": failing})
    output = run(PYTEST, tmp_path, status=1)
    assert "1 failed, 3 passed" in output
    [failure] = blocks("plugins.md", "text")
    assert failure in re.sub(r"(?m)^E   (AssertionError: )?", "", output)
    assert "blocking.py" not in output


def test_the_reference_has_every_hook_and_no_other():
    hooks = {f"register_{kind}" for kind in [*PluginRegistry().kinds, "hookspecs"]}
    assert set(re.findall(r"(?m)^\| `(register_\w+)` \|", text_of("hooks.md"))) == hooks


def test_the_overview_has_every_public_module_and_no_other():
    section = text_of("plugins.md").partition("## Public modules")[2].partition("\n## ")[0]
    listed = re.findall(r"`(\w+)[\w.]*`", "".join(re.findall(r"(?m)^\|.*", section)))
    found = (module.name for module in iter_modules([ROOT / "host/src/bothost"]))
    assert set(listed) == {name for name in found if not name.startswith("_")}


def test_the_overview_has_every_contract_suite():
    assert set(re.findall(r"\| `(\w+Contract)`", text_of("plugins.md"))) == set(contracts.__all__)


@pytest.mark.parametrize("page", [*TUTORIALS, "plugins.md", "hooks.md", "porting.md"])
def test_names_and_links_lead_somewhere(page):
    for name in re.findall(r"`(bothost\w*(?:\.\w+)+)", text_of(page)):
        assert resolve_name(name)
    for link in re.findall(r"\]\(([^)#]+)", text_of(page)):
        assert (ROOT / "docs" / link).exists()
