"""Read Rasa's flags, with the parser that Rasa uses, and spell them as bothost does."""

import argparse
from pathlib import Path
from typing import NoReturn

import click

_RENAMED = {
    "--model": ["-m"],
    "--domain": ["-d"],
    "--config": ["-c"],
    "--port": ["-p"],
    "--host": ["-i", "--interface"],
    "--auth-token": ["-t"],
    "--channel": ["--connector"],
}
_LISTS = ["--data", "--cors"]
_NO_EFFECT = {
    "run": "--response-timeout= --request-timeout= --jwt-private-key=",
    "train": "--augmentation= --num-threads= --debug-plots --persist-nlu-data --skip-validation "
    "--validation-max-history=",
    "shell": "-p= --port= -i= --interface= --cors= --enable-api --conversation-id= "
    "--response-timeout= --request-timeout=",
    "test": "--no-plot --successes --no-errors --no-warnings --max-stories= -r= --runs=",
    "validate": "--max-history=",
    "interactive": "--skip-visualization --e2e --conversation-id=",
}
"""Those that end in `=` take a value."""
_BOT_FILES = ("bot.y*ml", "config.y*ml", "domain.y*ml", "agent.y*ml")


class Flags(argparse.ArgumentParser):
    """For one of bothost's commands. What is not Rasa's is passed on as it is."""

    def __init__(self, name: str, command: click.Command) -> None:
        super().__init__(add_help=False, allow_abbrev=False)
        self._native = {flag for parameter in command.params for flag in parameter.opts}
        self._no_effect = {word.rstrip("="): "=" in word for word in _NO_EFFECT[name].split()}
        for flag, takes_value in self._no_effect.items():
            self.add_argument(flag, dest="_", action="store" if takes_value else "store_true")
        for flag in self._native & _RENAMED.keys():
            self.add_argument(*_RENAMED[flag], dest=flag)
        for flag in self._native.intersection(_LISTS):
            self.add_argument(flag, dest=flag, nargs="*", action="extend")
        levels = {"info": ["-v", "--verbose"], "debug": ["-vv", "--debug"], "warning": ["--quiet"]}
        for level, flags in levels.items():
            self.add_argument(*flags, dest="log_level", action="store_const", const=level)
        self.add_argument("--log-file", type=Path)

    def read(self, words: list[str]) -> tuple[argparse.Namespace, list[str]]:
        """Return the flags that the caller must act on, and the words for bothost's command."""
        given, rest = self.parse_known_args(words)
        used = {word.partition("=")[0] for word in words if word.startswith("-")}
        for flag in sorted(used & self._no_effect.keys()):
            click.echo(f"Note: {flag} has no effect in bothost.", err=True)
        given.is_rasas = bool(used - self._native - {"--help"})
        for flag, value in vars(given).items():
            if flag.startswith("--") and value is not None:
                values = value if flag in _LISTS else [value]
                if len(values) > 1 and is_bot(values[-1]):  # bothost's own `--data DIR BOT`
                    rest.append(values.pop())
                rest[:0] = [f"{flag}={item}" for item in values]
        return given, rest

    def error(self, message: str) -> NoReturn:
        raise click.UsageError(message)


def take_part(words: list[str], *parts: str) -> str | None:
    """Remove the second word of a command such as `train nlu`, unless it is a bot's folder."""
    return words.pop(0) if words and words[0] in parts and not is_bot(words[0]) else None


def is_bot(word: str) -> bool:
    path = Path(word)
    return path.match("bot.y*ml") or any(any(path.glob(name)) for name in _BOT_FILES)
