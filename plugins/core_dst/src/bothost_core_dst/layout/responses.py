"""Responses and their variations."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from bothost.documents import as_written, locate
from bothost.domain import Slot
from bothost.jsonio import JsonObject
from bothost.parts import LenientSettings, Settings
from bothost.problems import Problems
from bothost_core_dst import jinja
from bothost_core_dst.layout.shapes import Entry, OneOrMany, as_list, keep_slot_text, merged, plain
from bothost_core_dst.responses import is_jinja, texts_of


def _quoted(value: Any) -> Any:
    if isinstance(value, dict | list):
        raise ValueError("it should be text. Put it in quotes.")
    return value


_Text = Annotated[str | None, BeforeValidator(_quoted)]


class _Button(LenientSettings):
    title: _Text = None
    payload: _Text = None
    translation: dict[str, dict[str, str]] = {}


class _Condition(Settings):
    type: str = "slot"
    name: str
    value: Any = None


class _Variation(Settings):
    text: _Text = None
    image: _Text = None
    buttons: Annotated[list[_Button], OneOrMany] = []
    quick_replies: Annotated[list[_Button], OneOrMany] = []
    custom: Any = None
    attachment: Any = None
    elements: Annotated[list[dict[Any, Any]], OneOrMany] = []
    button_type: _Text = None
    channel: _Text = None
    condition: Annotated[list[_Condition], OneOrMany] = []
    id: _Text = None
    metadata: Any = None
    translation: dict[str, _Text] = {}
    handoff: bool = False


_CONTENT = {"text", "image", "buttons", "quick_replies", "custom", "attachment", "elements"}


def read_response(entry: Entry, slots: dict[str, Slot], problems: Problems) -> list[JsonObject]:
    """A response, or one of its variations, may be just a text."""
    if entry.body is None:
        problems.error(entry.where, f"'{entry.name}' says nothing. Add '- text: ...' below it.")
    variations = []
    listed = as_list(entry.body)
    for index in range(len(listed)):
        item = as_written(listed, index)
        item = {"text": item} if isinstance(item, str) else item
        if isinstance(item, dict) and len(item) == 1 and isinstance(item.get("text"), str):
            variations.append(dict(item))  # as most are, with nothing to check
            continue
        where = locate(listed, index) or entry.where
        predicate = item.get("condition") if isinstance(item, dict) else None
        if isinstance(predicate, str):
            item = merged(item, without=["condition"])
        keys = problems.parse(_Variation, item, where)
        if keys is None:
            continue
        given = plain(keys.model_dump(exclude_unset=True))
        variation = {key: value for key, value in given.items() if value is not None}
        if keys.condition:
            variation["condition"] = [_condition(c, slots) for c in as_list(item["condition"])]
        elif isinstance(predicate, str):
            variation["condition"] = predicate
        for text in texts_of(variation) if is_jinja(variation) else ():
            with problems.collecting(where):
                jinja.template(text)
        if not variation.keys() & _CONTENT:
            problems.error(where, f"This variation of '{entry.name}' says nothing. Add 'text:'.")
        variations.append(variation)
    return variations


def _condition(written: dict[str, Any], slots: dict[str, Slot]) -> JsonObject:
    name, where = written["name"], locate(written, "value")
    keep_slot_text(written, "value", slots.get(name))
    condition = {"type": written.get("type", "slot"), "name": name}
    # In Rasa's own files, 5 never equals "5".
    if where and where.spelling and where.file.lower().startswith("bot."):
        condition["spelling"] = where.spelling
    return condition | {"value": plain(written.get("value"))}
