"""Walk YAML that may have any shape, recording where it has the wrong one."""

from collections.abc import Collection, Iterable, Iterator
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator

from bothost.documents import Section, Where, locate
from bothost.hints import did_you_mean
from bothost.problems import Problems

MIGRATE = "Convert the domain to Rasa 3's format, with: rasa data migrate"


class Entry(NamedTuple):
    """Something that a file defines by name."""

    name: str
    body: Any
    where: Where | None


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


OneOrMany = BeforeValidator(as_list)
Names = Annotated[list[str], OneOrMany]


def is_name(value: object) -> bool:
    return type(value) in (str, int, float)


def plain(value: Any) -> Any:
    """A copy that is JSON and knows no places."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list) else value


def merged(*sections: dict[Any, Any], without: Collection[str] = ()) -> Section:
    """The keys of all the sections, with their places. A later section wins."""
    result = Section()
    for section in sections:
        for key, value in section.items():
            if key not in without:
                result[key] = value
                if where := locate(section, key):
                    result.places[key] = where
    return result


def items(
    section: dict[Any, Any], key: str, problems: Problems
) -> Iterator[tuple[Any, Where | None]]:
    """The items of the list under `key`, each with its place."""
    value, where = section.get(key), locate(section, key)
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield item, locate(value, index) or where
    elif value is not None:
        problems.error(where, f"'{key}' should be a list. Start each item with '- '.")


def entries(section: dict[Any, Any], key: str, problems: Problems) -> Iterator[Entry]:
    """What is defined under `key`, as a mapping or as a list of names and one-key mappings."""
    if isinstance(mapping := section.get(key), dict):
        yield from (Entry(str(n), body, locate(mapping, n)) for n, body in mapping.items())
        return
    for item, where in items(section, key, problems):
        if is_name(item):
            yield Entry(str(item), None, where)
        elif isinstance(item, dict) and len(item) == 1:
            yield from (Entry(str(name), body, where) for name, body in item.items())
        elif item is not None:
            advice = "Put each name after its own '- ', and indent its settings further."
            problems.error(where, f"An item of '{key}' should be one name. {advice}")


def settings_of(entry: Entry, problems: Problems) -> Section:
    if isinstance(entry.body, dict):
        return merged(entry.body)
    if entry.body is not None:
        problems.error(entry.where, f"'{entry.name}' should hold 'key: value' lines, or nothing.")
    return Section()


def warn_of_unknown_keys(
    section: dict[Any, Any], known: Iterable[str], problems: Problems, otherwise: str = "Remove it."
) -> None:
    """For the places where Rasa lets any key pass."""
    known = list(known)
    for key in section:
        if key not in known:
            hint = did_you_mean(key, known, otherwise)
            problems.warning(locate(section, key), f"'{key}' has no effect here. {hint}")
