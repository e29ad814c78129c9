"""All that a new plugin is called, and whether it may be."""

import re
from dataclasses import dataclass
from importlib.metadata import distributions

from bothost import BotError

HOOKS = {
    "channel": "channels",
    "tracker": "trackers",
    "policy": "policies",
    "action": "actions",
    "store": "stores",
    "knowledge": "knowledge",
    "component": "components",
}
MAX_LENGTH = 40
_NOT_TEXT_IN_YAML = ("true", "false", "null")


@dataclass(frozen=True)
class Names:
    kind: str
    hook: str
    name: str
    distribution: str
    package: str
    cls: str

    @classmethod
    def parse(cls, kind: str, given: str) -> "Names":
        """`My Gateway`, `MyGateway` and `bothost-my-gateway` all mean `my_gateway`."""
        if not re.fullmatch(r"[A-Za-z][\w -]*", given, re.ASCII) or len(given) > MAX_LENGTH:
            raise BotError(
                f"{given!r} cannot name a plugin. Start with a letter, and use up to {MAX_LENGTH} "
                "of a-z, 0-9, - and _. To choose where it is written, add --folder."
            )
        spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", given)
        words = re.findall(r"[a-z0-9]+", spaced.lower())
        if words[0] == "bothost" and words[1:] and words[1][0].isalpha():
            del words[0]
        name = "_".join(words)
        if name in _NOT_TEXT_IN_YAML:
            raise BotError(f"In a bot's files, '{name}' would not be a name. Choose another.")
        stem = words[:-1] if words[1:] and words[-1] == kind else words
        title = "".join(map(str.capitalize, [*stem, kind]))
        distribution = "-".join(["bothost", *words])
        return cls(kind, HOOKS[kind], name, distribution, f"bothost_{name}", title)


def check_free(names: Names) -> None:
    """Refuse a name that would replace an installed package, or clash once installed."""
    from bothost.app import taken_names

    taken = taken_names(names.hook)
    if any(distributions(name=names.distribution)):
        taken.setdefault(names.name, f"taken by the package {names.distribution}")
    if names.name in taken:
        raise BotError(f"The name '{names.name}' is {taken[names.name]}. Choose another.")
