"""Find the intents that a bot has only for its reminders."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

from bothost.masking import scalars
from bothost.project import Project

_EVENT = "ReminderScheduled"
_SOURCES = ("*.py", "action*/**/*.py", "*/action*/**/*.py")


def reminder_intents(project: Project) -> set[str]:
    """Those that its actions schedule, and that no example, response or channel shows users."""
    scheduled: set[str] = set()
    for path in (path for pattern in _SOURCES for path in project.root.glob(pattern)):
        with suppress(OSError, SyntaxError, ValueError):  # whoever runs the file reports that
            if _EVENT.encode() in (source := path.read_bytes()):
                scheduled.update(_scheduled_in(ast.parse(source)))
    if not scheduled:
        return scheduled
    channels = [spec.settings for spec in project.connections.channels.values()]
    texts = " ".join(scalars([project.blueprint.domain.responses, channels]))
    shown = re.findall(r"(?<![\w/])/([\w-]+)", texts)
    return scheduled.difference(shown, (example.intent for example in project.nlu.examples))


def _scheduled_in(tree: ast.Module) -> Iterator[str]:
    nodes = list(ast.walk(tree))
    names = {n.asname for n in nodes if isinstance(n, ast.alias) and n.name == _EVENT} | {_EVENT}
    assigned = {_name(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)}
    for call in (n for n in nodes if isinstance(n, ast.Call) and _name(n.func) in names):
        for given in [*call.args[:1], *(k.value for k in call.keywords if k.arg == "intent_name")]:
            if isinstance(value := assigned.get(_name(given), given), ast.Constant):
                yield str(value.value)


def _name(node: ast.expr) -> str:
    """Of `a.b.c`, it is `c`."""
    return ast.unparse(node).rpartition(".")[2]
