"""Each takes Rasa's spelling of a command as well as bothost's, and runs bothost's."""

import os
import re
import runpy
import shutil
import sys
from argparse import Namespace
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import click

from bothost.cli.options import report, set_up_logs
from bothost.errors import BotError
from bothost_rasa.archives import DEFAULT_FOLDER, file_name, find_model, is_ours
from bothost_rasa.cli.flags import Flags, take_part
from bothost_rasa.cli.nlu_shell import nlu_shell

EVERY_ADDRESS = "0.0.0.0"


def _wrapper(function: Callable[[list[str]], None]) -> click.Command:
    return click.Command(
        function.__name__,
        callback=lambda words: function(list(words)),
        params=[click.Argument(["words"], nargs=-1, type=click.UNPROCESSED)],
        context_settings={"ignore_unknown_options": True},
        add_help_option=False,
    )


@_wrapper
def run(words: list[str]) -> None:
    if take_part(words, "actions"):
        if not find_spec("rasa_sdk"):
            raise BotError("The action server is not installed. Run: pip install rasa-sdk")
        sys.argv[1:] = words
        runpy.run_module("bothost_rasa.cli.action_server", run_name="__main__", alter_sys=True)
        return
    flags = Flags("run", serve := _command("serve"))
    flags.add_argument("--jwt-secret")
    flags.add_argument("--jwt-method", default="HS256")
    given, rest = flags.read(words)
    rest += [f"--log-level={given.log_level}"] if given.log_level else []
    rest += [f"--log-file={given.log_file}"] if given.log_file else []
    if "--help" in rest:
        click.echo(f"This is Rasa's command: without --host, it listens on {EVERY_ADDRESS}.")
        click.echo("The defaults below are those of 'bothost serve'.\n")
    call = _parse(serve, rest)
    options = call.params
    if given.jwt_secret is not None:
        from bothost_rasa.tokens import JwtCheck

        options["check_caller"] = JwtCheck(given.jwt_secret, given.jwt_method)
    if call.get_parameter_source("host") is click.core.ParameterSource.DEFAULT:
        if options["enable_api"] and not (options["auth_token"] or given.jwt_secret):
            advice = "To serve other machines too, add --auth-token or --jwt-secret."
            click.echo(
                f"Warning: the API is unguarded, so only this machine is served. {advice}", err=True
            )
        else:
            options["host"] = EVERY_ADDRESS
    names_channels = (
        options["channel"] or options["credentials"] or _has(call, "credentials", "bot")
    )
    if not names_channels:  # as in Rasa
        options["channel"] = "rest"
    _choose_model(call, by_default=not options["reload"])
    _invoke(call)


@_wrapper
def train(words: list[str]) -> None:
    part = take_part(words, "nlu", "core")
    flags = Flags("train", native := _command("train"))
    flags.add_argument("-u", "--nlu", "-s", "--stories", dest="--data", nargs=1, action="extend")
    flags.add_argument("--out", type=Path)
    flags.add_argument("--fixed-model-name")
    given, rest = flags.read(words)
    call = _prepare(native, rest, given)
    path: Path = call.params["path"]
    try:
        _invoke(call)
    except BotError:
        if part != "nlu" or call.params["data"] or not (files := _nlu_files(_root(call) / "data")):
            raise
        report("The whole bot cannot be trained, so its stories and rules are left out")
        call.params["data"] = files
        _invoke(call)
    if (given.out or given.fixed_model_name) and not call.params["graph"]:
        folder = given.out or _root(call) / DEFAULT_FOLDER
        state_folder = _state_folder(path)
        _copy(state_folder / "model.zip", folder / file_name(given.fixed_model_name))
        _warn_of_key(state_folder)


@_wrapper
def shell(words: list[str]) -> None:
    part = take_part(words, "nlu")
    native = nlu_shell if part else _command("shell")
    given, rest = Flags("shell", native).read(words)
    call = _prepare(native, rest, given)
    _choose_model(call, by_default=bool(part or given.is_rasas))
    _invoke(call)


@_wrapper
def test(words: list[str]) -> None:
    part = take_part(words, "core", "nlu")
    flags = Flags("test", native := _command("test"))
    flags.add_argument("-s", "--stories")
    flags.add_argument("-u", "--nlu")
    flags.add_argument("-f", "--folds", default="5")
    flags.add_argument("--out", type=Path)
    flags.add_argument("--cross-validation", action="store_true")
    flags.add_argument("--fail-on-prediction-errors", action="store_true")
    flags.add_argument("--e2e", "--end-to-end", action="store_true")
    given, rest = flags.read(words)
    bot = _prepare(native, rest, given)

    runs: dict[str, list[str]] = {}
    scores_nlu = part == "nlu" or given.cross_validation or given.nlu not in (None, "/dev/null")
    if part != "nlu" and (given.stories or not scores_nlu or (_root(bot) / "tests").exists()):
        runs["tests"] = [f"--tests={given.stories}"] if given.stories else []
        runs["tests"] += ["--dialogue-only"] if part == "core" and not given.e2e else []
    if given.cross_validation:
        runs["nlu"] = [f"--cross-validate={given.folds}"]
        runs["nlu"] += [f"--data={given.nlu}"] if given.nlu else []
    elif scores_nlu:  # Rasa only reports these scores
        runs["nlu"] = ["--nlu-only", "--min-score=0", f"--tests={given.nlu or _root(bot) / 'data'}"]

    has_failed = False
    for name, chosen in runs.items():
        if given.out:
            chosen += [f"--html={given.out / name}.html", f"--junit={given.out / name}.xml"]
        call = _parse(native, [*chosen, *rest])
        if not call.params["folds"]:
            _choose_model(call, by_default=bool(part or given.is_rasas))
        try:
            _invoke(call)
        except SystemExit:
            has_failed = True
    if has_failed and part == "core" and not given.fail_on_prediction_errors:
        report("The status is 0, as in Rasa. Add --fail-on-prediction-errors to make it 1")
    elif has_failed:
        raise SystemExit(1)


@_wrapper
def data(words: list[str]) -> None:
    if not take_part(words, "validate"):
        raise click.UsageError("Of Rasa's 'data' commands, bothost has only 'data validate'.")
    take_part(words, "stories")
    given, rest = Flags("validate", native := _command("validate")).read(words)
    _invoke(_prepare(native, ["--offline", *rest], given))


@_wrapper
def interactive(words: list[str]) -> None:
    given, rest = Flags("interactive", native := _command("interactive")).read(words)
    _invoke(_prepare(native, rest, given))


def _command(name: str) -> click.Command:
    root = click.get_current_context().find_root()
    assert isinstance(root.command, click.Group)
    return root.command.get_command(root, name) or root.fail(f"No such command '{name}'.")


def _parse(command: click.Command, words: list[str]) -> click.Context:
    current = click.get_current_context()
    return command.make_context(current.info_name, list(words), current.parent)


def _prepare(command: click.Command, words: list[str], given: Namespace) -> click.Context:
    call = _parse(command, words)
    set_up_logs(given.log_level, given.log_file)
    return call


def _invoke(call: click.Context) -> None:
    with call:
        call.command.invoke(call)


def _choose_model(call: click.Context, by_default: bool) -> None:
    """A folder means its newest model. `by_default`, a Rasa project's is used, if it has one."""
    options, root = call.params, _root(call)
    named: Path | None = options["model"]
    names_files = any(options[name] for name in ("domain", "config", "data"))
    is_rasa_project = options["path"].is_dir() and not _has(call, "bot", "agent")
    if named or (by_default and is_rasa_project and not names_files):
        found = find_model(named or root / DEFAULT_FOLDER, root, _state_folder(options["path"]))
        options["model"] = found if named or (found and is_ours(found)) else None
        if options["model"] not in (None, named):
            report(f"Using the model {found}")


def _root(call: click.Context) -> Path:
    path: Path = call.params["path"]
    return path.parent if path.is_file() else path


def _has(call: click.Context, *stems: str) -> bool:
    return any(any(_root(call).glob(f"{stem}.y*ml")) for stem in stems)


def _nlu_files(folder: Path) -> tuple[Path, ...]:
    files = sorted(path for path in folder.rglob("*.y*ml") if path.is_file())
    return tuple(f for f in files if re.search(rb"(?m)^\W*(nlu|responses):", f.read_bytes()))


def _state_folder(path: Path) -> Path:
    from bothost.app import read_project
    from bothost.project import Source

    return read_project(Source(path, model=path)).state_folder  # with a model, no data is read


def _warn_of_key(state_folder: Path) -> None:
    """A copy is made to be served elsewhere, and a build should not be the last to learn how."""
    from bothost_rasa.custom.signatures import KEY_FILE, VARIABLE

    if (key := state_folder / KEY_FILE).exists() and not os.environ.get(VARIABLE):
        click.echo(
            f"Warning: The copy is served only where {key} is too, since your own components "
            f"have stored files in it. Or set {VARIABLE} to one secret for training and serving.",
            err=True,
        )


def _copy(model: Path, target: Path) -> None:
    draft = target.with_name(f".{target.name}.tmp")  # a server may be watching the target
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(model, draft)
        draft.replace(target)
    except OSError as error:
        raise BotError(f"The model cannot be written to {target}: {error.strerror}.") from error
    click.echo(f"Copied it to {target}")
