"""Read commands from a model's answer, as `start flow x` or as `StartFlow(x)`."""

import re
from collections.abc import Iterator

from bothost.commands import (
    CancelFlow,
    CannotHandle,
    Chitchat,
    Clarify,
    Command,
    GoBack,
    HumanHandoff,
    Repeat,
    Search,
    SetSlot,
    SkipQuestion,
    StartFlow,
)

MAX_CHARACTERS = 10_000
MAX_COMMANDS = 50

_PLAIN: dict[str, Command] = {
    "cancel flow": CancelFlow(),
    "go back": GoBack(),
    "skip question": SkipQuestion(),
    "chit chat": Chitchat(),
    "offtopic reply": Chitchat(),
    "human handoff": HumanHandoff(),
    "hand over": HumanHandoff(),
    "repeat last bot messages": Repeat(),
    "repeat message": Repeat(),
    "cannot handle": CannotHandle(),
}
_SEARCHES = ("search and reply", "provide info")
_NAMES = ["start flow", "set slot", "disambiguate flows", "clarify flows", "clarify", *_SEARCHES]
_SPELLINGS = {name.replace(" ", ""): name for name in [*_NAMES, *_PLAIN]}
_NAME = "|".join(name.replace(" ", "[ _-]?") for name in _SPELLINGS.values())

_COMMAND = re.compile(rf"({_NAME})(?![a-z_])(\()?", re.IGNORECASE)
# A bullet, a number or a label such as "Action 1:".
_LEAD = re.compile(r"(?:[\s>•+\[,;-]|\* |\d+[.)]|\**[A-Za-z]+(?: \w+){0,2}\**:\**(?=\s))*+")
_MARKED = re.compile(r"(?=\W{1,4}\w)(`+|\*\*|\"|')(.+?)\1(?=\s*(?:$|[,;.:\]#(–—-]))")
_QUOTED = r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|“[^”]*”|`[^`]*`)"""
_ARGUMENTS = re.compile(rf"(?:(?<=[\s(,=]){_QUOTED}(?=\s*[,)])|\([^()]*\)|[^)])*+")
_ASSIGNMENT = re.compile(
    r"""(?:\w*name=)?["'`]?([\w.-]+)["'`]?(?:\s*[,=:]\s*|\s+)(?:\w*value=)?(.*)""", re.DOTALL
)
_COMMENT = re.compile(r"\s+(?:#|//)\s.*")


def parse_commands(answer: str) -> list[Command]:
    """Names are as the model wrote them, and values are texts."""
    lines = answer.rpartition("</think>")[2][-MAX_CHARACTERS:].splitlines()
    found = [command for line in lines for command in _at_start(line)]
    # Prose may mention a command that it rules out, so it counts only if no line is one.
    found = found or [command for line in lines for command in _in_prose(line)]
    return list(dict.fromkeys(found))[:MAX_COMMANDS]


def _at_start(line: str) -> Iterator[Command]:
    while line := line if _COMMAND.match(line) else _LEAD.sub("", line, count=1).rstrip():
        if marked := _MARKED.match(line):
            yield from _at_start(marked[2].replace('\\"', '"'))
            line = line[marked.end() :]
        elif found := _COMMAND.match(line):
            command, line = _read(found)
            yield from filter(None, [command])
        else:
            return


def _in_prose(line: str) -> Iterator[Command]:
    for found in re.finditer(rf"`([^`]+)`|(?i:{_NAME})\(.*", line):
        yield from _at_start(found[1] or found[0])


def _read(found: re.Match[str]) -> tuple[Command | None, str]:
    """The command, and the rest of its line."""
    name, line = _SPELLINGS[re.sub(r"[^a-z]", "", found[1].casefold())], found.string
    if inside := found[2] and _ARGUMENTS.match(line, found.end()):
        return _PLAIN.get(name) or _with_arguments(name, inside[0].strip()), line[
            inside.end() + 1 :
        ]
    rest = line[found.end() :].strip(" \t:")
    if name in _PLAIN:  # "Go back to the shop" is prose
        return (None, "") if re.match(r"\w+\s+\w", rest) else (_PLAIN[name], rest)
    if name == "start flow" and (first := re.match(r"(\S+?)[,;]\s*(.*)", rest)):
        return _with_arguments(name, first[1]), first[2]
    return _with_arguments(name, rest), ""


def _with_arguments(name: str, text: str) -> Command | None:
    if name in _SEARCHES:
        return Search(_unquoted(text) or None)
    if name == "set slot":
        parts = _ASSIGNMENT.match(text)
        return SetSlot(parts[1], _unquoted(parts[2])) if parts else None
    flows = tuple(re.findall(r"\w[\w-]*", re.sub(r"\w+=", "", _COMMENT.sub("", text))))
    if name == "start flow":
        return StartFlow(flows[0]) if flows else None
    return Clarify(flows)


def _unquoted(text: str) -> str:
    quoted = re.fullmatch(rf"({_QUOTED})[.,;]?(?:{_COMMENT.pattern})?", text := text.strip())
    return re.sub(r"""\\(["'\\])""", r"\1", quoted[1][1:-1]) if quoted else text
