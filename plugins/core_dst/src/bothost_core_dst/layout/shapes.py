"""Walk YAML that may have any shape, recording where it has the wrong one."""

from collections.abc import Collection, Iterator
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator

from bothost.documents import Section, Where, as_written, is_lossy, keep_text, locate
from bothost.domain import Slot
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


def plain(value: Any) -> Any:
    """A copy that is JSON and knows no places."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list) else value


def keep_slot_text(parent: Any, key: str, slot: Slot | None) -> None:
    """In a value for a text slot, keep 1.10 as written. 5 and true stay values, as in Rasa."""
    if slot and slot.type not in ("any", "list"):
        is_text = slot.type == "text"
        keep_text(
            parent, key, when=lambda text: is_lossy(text) and (is_text or text in slot.values)
        )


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
        for index in range(len(value)):
            yield as_written(value, index), locate(value, index) or where
    elif value is not None:
        problems.error(where, f"'{key}' should be a list. Start each item with '- '.")


def entries(section: dict[Any, Any], key: str, problems: Problems) -> Iterator[Entry]:
    """What is defined under `key`, as a mapping or as a list of names and one-key mappings."""
    if isinstance(mapping := section.get(key), dict):
        yield from (
            Entry(name, as_written(mapping, name), locate(mapping, name)) for name in mapping
        )
        return
    for item, where in items(section, key, problems):
        if isinstance(item, str):
            yield Entry(item, None, where)
        elif isinstance(item, dict) and len(item) == 1:
            yield from (Entry(name, as_written(item, name), where) for name in item)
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
    section: dict[Any, Any], known: Collection[str], problems: Problems
) -> None:
    """For the places where Rasa lets any key pass."""
    for key in section:
        if key not in known:
            hint = did_you_mean(key, known, "Remove it.")
            problems.warning(locate(section, key), f"'{key}' has no effect here. {hint}")
