"""A pause as any channel can show it, and the checking of what the user answers."""

from dataclasses import dataclass, field
from typing import Any

from bothost import events
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost_workflow.formats.common import keyed
from bothost_workflow.values import (
    UNSET,
    as_list,
    as_text,
    coerce,
    is_empty,
    number,
    objects,
    parse,
)

CANCEL = "/cancel"
SKIP = "-"
WEB_CHAT = "web"
"""The channel that draws a whole form."""
_YES_OR_NO = {
    **dict.fromkeys(["true", "yes", "y", "on", "1", "是"], True),
    **dict.fromkeys(["false", "no", "n", "off", "0", "否"], False),
}


def form_question(description: str, fields: list[JsonObject]) -> JsonObject:
    return {"type": "userInput", "params": {"description": description, "inputForm": fields}}


def label_of(form_field: JsonObject) -> str:
    return str(form_field.get("label") or form_field["key"])


@dataclass
class Interview:
    """A form is answered with one JSON object, or else field by field."""

    question: JsonObject
    answers: JsonObject = field(default_factory=dict)
    complaints: list[str] = field(default_factory=list)

    def hear(self, text: str, files: list[str]) -> Any:
        """The whole answer: an option, or a form's values. `UNSET` if more must be asked."""
        if self.question["type"] == "userSelect":
            options = keyed(self.question["params"]["userSelectOptions"])
            if (chosen := _choose(text, options)) is None:
                self.complaints.append(f"Please choose one of the options, or send {CANCEL}.")
            return chosen or UNSET
        submitted = parse(text) if text.lstrip().startswith("{") else UNSET
        keys = {entry["key"] for entry in self._fields}
        if isinstance(submitted, dict) and (not submitted or keys & submitted.keys()):
            for entry in self._fields:
                if entry["key"] in submitted or entry["key"] not in self.answers:
                    self._take(entry, submitted.get(entry["key"], UNSET))
        elif asked := self._next_field():
            given = files if files and asked.get("type") == "fileSelect" else text.strip()
            self._take(asked, UNSET if given == SKIP else given)
        return UNSET if self._next_field() else self.answers

    def ask(self, channel: str | None) -> Event:
        params = self.question["params"]
        about = {"interactive": self.question, "complaints": self.complaints}
        if channel == WEB_CHAT and self._fields:
            text = "\n\n".join(self.complaints) or params["description"]
            return events.bot(text or None, custom=self._prefilled(), workflow=about)
        is_new = not (self.answers or self.complaints)
        lines = [*self.complaints, params.get("description") if is_new else ""]
        choices = [
            as_text(option.get("value")) for option in keyed(params.get("userSelectOptions"))
        ]
        if entry := self._next_field():
            lines.append(_prompt(entry))
            choices = [
                as_text(option.get("label") or option["value"]) for option in _options(entry)
            ]
            choices = ["Yes", "No"] if entry.get("type") == "switch" else choices
        buttons = [{"title": choice, "payload": choice} for choice in choices]
        text = "\n\n".join(line.strip() for line in lines if line) or "Please choose:"
        return events.bot(text, buttons=buttons or None, workflow=about)

    def _prefilled(self) -> JsonObject:
        fields = []
        for entry in self._fields:
            is_known = entry["key"] in self.answers and entry.get("type") != "password"
            value = self.answers[entry["key"]] if is_known else entry.get("defaultValue")
            fields.append({**entry, "list": _options(entry), "defaultValue": value})
        return form_question("", fields)

    @property
    def _fields(self) -> list[JsonObject]:
        return keyed(self.question["params"].get("inputForm"))

    def _next_field(self) -> JsonObject | None:
        return next((entry for entry in self._fields if entry["key"] not in self.answers), None)

    def _take(self, entry: JsonObject, given: Any) -> None:
        self.answers = {key: value for key, value in self.answers.items() if key != entry["key"]}
        try:
            value = _checked(entry, entry.get("defaultValue") if given is UNSET else given)
            self.answers[entry["key"]] = value
        except ValueError as error:
            self.complaints.append(f"{label_of(entry).rstrip('?？:：')}: {error}")


def _prompt(entry: JsonObject) -> str:
    lines = [label_of(entry), str(entry.get("description") or "").strip()]
    if not is_empty(default := entry.get("defaultValue")) and entry.get("type") != "password":
        lines.append(f"(Send {SKIP} for: {as_text(default)})")
    elif not entry.get("required"):
        lines.append(f"(Send {SKIP} to leave it out.)")
    return "\n".join(filter(None, lines))


def _options(entry: JsonObject) -> list[JsonObject]:
    if entry.get("type") not in ("select", "multipleSelect"):
        return []
    listed = objects(entry.get("list") or entry.get("enums"))
    return [option for option in listed if not is_empty(option.get("value"))]


def _choose(given: Any, options: list[JsonObject]) -> JsonObject | None:
    """By value, by label in any letter case, or by position."""
    text = as_text(given)
    numbered = {str(position): option for position, option in enumerate(options, 1)}
    loose = {
        as_text(option[key]).strip().casefold(): option
        for key in ("label", "value")
        for option in reversed(options)
        if key in option
    }
    exact = (option for option in options if as_text(option.get("value")) == text)
    return next(exact, None) or (numbered | loose).get(text.strip().casefold())


def _checked(entry: JsonObject, value: Any) -> Any:
    kind, value_type = entry.get("type"), str(entry.get("valueType"))
    if is_empty(value):
        if entry.get("required"):
            raise ValueError("this is required.")
        return "" if value_type == "string" or kind in ("input", "textarea", "select") else None
    if kind == "numberInput" or value_type == "number":
        return _number(entry, value)
    if kind == "switch" or value_type == "boolean":
        if (word := as_text(value).lower()) not in _YES_OR_NO:
            raise ValueError("this should be yes or no.")
        return _YES_OR_NO[word]
    if options := _options(entry):
        return _selection(value, options, several=kind == "multipleSelect")
    if kind == "fileSelect":
        return _files(entry, value)
    if 0 < (longest := number(entry.get("maxLength"))) < len(as_text(value)):
        raise ValueError(f"this should have at most {longest} characters.")
    return coerce(value, value_type)


def _number(entry: JsonObject, value: Any) -> Any:
    found = number(as_text(value))
    if not abs(found) < float("inf"):
        raise ValueError("this should be a number.")
    if not is_empty(least := entry.get("min")) and found < number(least):
        raise ValueError(f"this should be at least {least}.")
    if not is_empty(most := entry.get("max")) and found > number(most):
        raise ValueError(f"this should be at most {most}.")
    return found


def _selection(value: Any, options: list[JsonObject], several: bool) -> Any:
    if several and isinstance(value, str) and not _choose(value, options):
        value = value.replace("，", ",").split(",")
    values = []
    for given in as_list(value) if several else [value]:
        if (option := _choose(given, options)) is None:
            names = ", ".join(as_text(o.get("label") or o["value"]) for o in options)
            raise ValueError(f"this should be one of {names}.")
        values.append(option["value"])
    return values if several else values[0]


def _files(entry: JsonObject, value: Any) -> list[str]:
    listed = value.split() if isinstance(value, str) else as_list(value)
    urls = [as_text(file.get("url") if isinstance(file, dict) else file) for file in listed]
    if not all(url.startswith(("http://", "https://", "data:")) for url in urls):
        raise ValueError("this should be a file, or a link to one.")
    if 0 < (most := number(entry.get("maxFiles"))) < len(urls):
        raise ValueError(f"this should be at most {most} files.")
    return urls
