"""Read YAML 1.2, keeping the line of every key and item, and write it."""

import os
import re
from collections.abc import Callable, Container, Iterable
from copy import copy
from pathlib import Path
from typing import Any

import yaml

from bothost.errors import BotError

MAX_BYTES = 64 * 2**20
MAX_DEPTH = 100
MAX_ALIASED_VALUES = 1_000_000


class Where:
    """A place in a bot's files. It is left out of fingerprints and archives."""

    __slots__ = ("file", "line", "spelling")

    def __init__(self, file: str, line: int = 0) -> None:
        self.file = file
        self.line = line
        self.spelling: str | None = None
        """How the value there was written, if it is an unquoted number or boolean."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class DocumentError(BotError):
    def __init__(self, where: Where | None, message: str) -> None:
        super().__init__(f"{where}: {message}" if where else message)
        self.where = where
        self.message = message


class Section(dict[Any, Any]):
    """A mapping that knows where its keys were written."""

    __slots__ = ("places",)

    def __init__(self) -> None:
        self.places: dict[Any, Where] = {}

    def only(self, keys: Container[str]) -> "Section":
        """A copy with these keys alone, and without those that were given no value."""
        part = Section()
        part.update({k: v for k, v in self.items() if k in keys and v is not None})
        part.places = {key: place for key, place in self.places.items() if key in part}
        return part

    def without(self, keys: Iterable[str] = ()) -> "Section":
        """Like `only`, for all other keys."""
        return self.only(self.keys() - keys)


class Listing(list[Any]):
    """A list that knows where its items were written."""

    __slots__ = ("places",)

    def __init__(self) -> None:
        self.places: dict[Any, Where] = {}


def locate(data: Any, *path: object) -> Where | None:
    """The place of `data[path[0]][path[1]]...`, as far as that exists and was read from a file."""
    found = None
    for key in path:
        if key in getattr(data, "places", ()):
            found, data = data.places[key], data[key]
    return found


def as_written(parent: Any, key: Any) -> Any:
    """The value under `key`, if any. An unquoted number or boolean is the text that was typed."""
    return _spelling(parent, key) or _get(parent, key)


def keep_text(parent: Any, *keys: Any, when: Callable[[str], bool] = bool) -> None:
    """Read the unquoted numbers and booleans under `keys`, or anywhere, again and in place.

    Each becomes text, or else a value, as `when` decides from its spelling.
    """
    for key in keys or _keys(parent):
        if spelling := _spelling(parent, key):
            parent[key] = spelling if when(spelling) else _plain_scalar(spelling)
        elif isinstance(value := _get(parent, key), dict | list):
            keep_text(value, when=when)


def is_code(spelling: str) -> bool:
    """Whether it is like 01067 or +4912, which is meant as text even where a number could stand."""
    return re.fullmatch(r"[0+][0-9]+", spelling) is not None


def is_lossy(spelling: str) -> bool:
    """Whether it is a number that would be shown otherwise, as 1.10, 1e3 and 007 would."""
    return spelling not in _WORDS and str(_plain_scalar(spelling)) != spelling


def _spelling(parent: Any, key: Any) -> str | None:
    where: Where | None = getattr(parent, "places", {}).get(key)
    if not where or not where.spelling:
        return None
    # A layout may have removed the value, or put another in its place.
    is_unchanged = _get(parent, key) in (where.spelling, _plain_scalar(where.spelling))
    return where.spelling if is_unchanged else None


def _keys(parent: Any) -> Iterable[Any]:
    return range(len(parent)) if isinstance(parent, list) else list(parent)


def _get(parent: Any, key: Any) -> Any:
    return parent[key] if isinstance(parent, list) else parent.get(key)


def read_yaml(path: Path, name: str) -> Section:
    """Read a file whose top level is a mapping, or empty. Errors call the file `name`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise DocumentError(Where(name), f"The file is over {MAX_BYTES >> 20} MB. Split it.")
        content = _ESCAPED_PAIR.sub(_join_pair, path.read_bytes())
        document = _Builder(content, name).document()
    except OSError as error:
        raise DocumentError(Where(name), f"The file cannot be read: {error.strerror}.") from error
    except yaml.reader.ReaderError as error:
        where = Where(name, content.count(b"\n", 0, error.position) + 1)
        raise DocumentError(where, f"{error.reason}. Save the file as UTF-8 text.") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 0
        raise _syntax_error(Where(name, line), str(error.problem), content) from error
    if document is None:
        return Section()
    if not isinstance(document, Section):
        raise DocumentError(Where(name, 1), "The file should hold 'key: value' lines.")
    return document


def _syntax_error(where: Where, problem: str, content: bytes) -> DocumentError:
    """libyaml does not name the characters that cannot be seen, nor the line before."""
    if where.file.lower().endswith(".json"):
        advice = "Remove any comment or code fence, and close each quote and bracket."
        return DocumentError(where, f"This is not valid JSON. {advice}")
    advice = f"{problem}. Check the indent, and quote text that has ': ' or starts with a symbol."
    lines = list(enumerate(content.splitlines()[: where.line], 1))
    for number, line in lines[-2:]:
        for pattern, cause in _PASTED.items():
            if re.match(pattern, line):
                where, advice = Where(where.file, number), cause
    return DocumentError(where, f"This is not valid YAML: {advice}")


def yaml_text(document: object) -> str:
    """Write plain values so that `read_yaml` gives them back."""
    return yaml.dump(document, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=1000)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # PyYAML writes YAML 1.1, in which 1e3 and 08 need no quotes.
        style = "|" if data.endswith("\n") else '"' if _NUMBER.fullmatch(data) else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def expand_variables(data: Any, where: Where | None = None) -> Any:
    """Replace each `${VAR}` in connection settings by the environment's value."""

    def value_of(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise DocumentError(where, f"The environment variable {match[1]} is not set. Set it.")
        return os.environ[match[1]]

    if isinstance(data, str):
        return re.sub(r"\$\{(\w+)\}", value_of, data)
    if not isinstance(data, dict | list):
        return data
    expanded = copy(data)  # with its places
    for key in _keys(data):
        expanded[key] = expand_variables(data[key], locate(data, key) or where)
    return expanded


# Emoji pasted from JSON arrive as two escapes, which libyaml refuses.
_ESCAPED_PAIR = re.compile(rb"\\u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})")
_PASTED = {
    rb" *\t": "the line is indented with a tab. Use spaces.",
    rb"```": "the line is a Markdown code fence. Remove it.",
    rb"[ -]*(\w+:)?\xc2\xa0": "the line has a no-break space. Type a plain one in its place.",
}
_KEY_AND_NO_BREAK_SPACE = re.compile("[a-z_]+:\xa0")  # to YAML, all of the line is then one text
_WORDS = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]{1,1000})|(?P<prefixed>0o[0-7]{1,1000}|0x[0-9a-fA-F]{1,1000})"
    r"|(?P<float>[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)"
)


def _join_pair(match: re.Match[bytes]) -> bytes:
    return bytes.fromhex((match[1] + match[2]).decode()).decode("utf-16-be").encode()


def _plain_scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] <= "9" and (number := _NUMBER.fullmatch(text)):
        return float(text) if number["float"] else int(text, 10 if number["decimal"] else 0)
    return text


class _Builder:
    """Builds values from libyaml's events: its own composer has no limit on depth or aliases."""

    def __init__(self, content: bytes, name: str) -> None:
        self._next: Callable[[], Any] = yaml.CSafeLoader(content).get_event
        self._name = name
        self._anchors: dict[str, tuple[Any, str | None, int]] = {}
        self._values = 0
        self._aliased_values = 0

    def document(self) -> Any:
        document = None
        for event in iter(self._next, None):
            if isinstance(event, yaml.DocumentStartEvent):
                if document is not None:
                    raise self._error(event, "A second document starts here. Remove the '---'.")
                document, _ = self._value(self._next(), 0)
        return document

    def _value(self, event: Any, depth: int) -> tuple[Any, str | None]:
        """The value, and its spelling if it is a scalar other than text."""
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event)
        if depth > MAX_DEPTH:
            raise self._error(event, f"This is nested more than {MAX_DEPTH} levels deep.")
        before, spelling = self._values, None
        self._values += 1
        if kind is yaml.ScalarEvent:
            is_text = event.style or event.tag == "tag:yaml.org,2002:str"
            value = event.value if is_text else _plain_scalar(event.value)
            spelling = None if isinstance(value, str) else event.value
            if not is_text and _KEY_AND_NO_BREAK_SPACE.match(event.value):
                raise self._error(
                    event, "This key has a no-break space after it. Type a plain one."
                )
        elif kind is yaml.SequenceStartEvent:
            value = self._listing(depth + 1)
        else:
            value = self._section(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, spelling, self._values - before
        return value, spelling

    def _alias(self, event: Any) -> tuple[Any, str | None]:
        if event.anchor not in self._anchors:
            raise self._error(event, f"There is no anchor '&{event.anchor}' before this alias.")
        value, spelling, size = self._anchors[event.anchor]
        self._values += size
        self._aliased_values += size
        if self._aliased_values > MAX_ALIASED_VALUES:
            raise self._error(event, f"Aliases expand to over {MAX_ALIASED_VALUES:,} values.")
        return value, spelling

    def _listing(self, depth: int) -> Listing:
        listing = Listing()
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            value, listing.places[len(listing)] = self._placed(event, self._where(event), depth)
            listing.append(value)
        return listing

    def _section(self, depth: int) -> Section:
        section = Section()
        while type(event := self._next()) is not yaml.MappingEndEvent:
            key, spelling = self._value(event, depth)
            key = key if spelling is None else spelling  # keys are text, as in JSON
            if type(key) in (Section, Listing):
                raise self._error(event, "A key must be plain text. Quote text that starts with {.")
            if key in section:
                first = section.places[key].line
                raise self._error(event, f"'{key}' is already on line {first}. Keep one of them.")
            where = self._where(event)
            section[key], section.places[key] = self._placed(self._next(), where, depth)
        return self._merge(section) if "<<" in section else section

    def _placed(self, event: Any, where: Where, depth: int) -> tuple[Any, Where]:
        value, spelling = self._value(event, depth)
        where.spelling = None if value is None else spelling
        return value, where

    def _merge(self, section: Section) -> Section:
        merged = section.pop("<<")
        for source in merged if isinstance(merged, list) else [merged]:
            if not isinstance(source, Section):
                raise DocumentError(section.places["<<"], "'<<' should name a mapping.")
            for key in source:
                section.setdefault(key, source[key])
                section.places.setdefault(key, source.places[key])
        del section.places["<<"]
        return section

    def _where(self, event: Any) -> Where:
        return Where(self._name, event.start_mark.line + 1)

    def _error(self, event: Any, message: str) -> DocumentError:
        return DocumentError(self._where(event), message)
