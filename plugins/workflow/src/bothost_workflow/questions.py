"""A pause as any channel can show it, and the checks that its fields stand for."""

import math
import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from bothost import events, uploads
from bothost.answers import CANCEL, SKIP, Field
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.language import Language
from bothost.questions import Check, InvalidAnswer
from bothost.secret_slots import ASKS_SECRET, SECRET_FIELDS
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
    plain,
)

WEB_CHAT = "web"
"""The channel that draws a whole form."""
_FILE_FIELDS = ("fileSelect", "file")
_NOT_SPOKEN_OF = ("password", "multipleSelect", *_FILE_FIELDS)
"""The fields that only their own question can fill."""
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+(?:Z|[+-]\d\d:\d\d)?)?")


def form_question(description: str, fields: list[JsonObject]) -> JsonObject:
    return {"type": "userInput", "params": {"description": description, "inputForm": fields}}


def label_of(form_field: JsonObject) -> str:
    return str(form_field.get("label") or form_field["key"])


def parameters_of(fields: list[JsonObject]) -> dict[str, str]:
    """The fields that a model may fill from the conversation. A switch may stand for consent."""
    described = {}
    for entry in fields:
        if entry.get("type") not in (*_NOT_SPOKEN_OF, "switch"):
            listed = (as_text(o["value"]) for o in _options(entry) if "template" not in o)
            kind = "a number" if _is_number(entry) else " or ".join(listed)
            described[entry["key"]] = label_of(entry) + (f" ({kind})" if kind else "")
    return described


@dataclass
class Question:
    """A form is answered with one JSON object, or else field by field."""

    question: JsonObject
    language: Language
    answers: JsonObject = field(default_factory=dict)
    refusals: list[str] = field(default_factory=list)
    refused: dict[str, tuple[Any, str]] = field(default_factory=dict)
    """By key, what was given for a field and why it does not fit."""

    @property
    def asked(self) -> Field:
        if entry := self._next_field():
            return _as_field(entry, None)
        return Field("", _choice_check(keyed(self.question["params"].get("userSelectOptions"))))

    @property
    def is_secret(self) -> bool:
        return (self._next_field() or {}).get("type") == "password"

    def secrecy(self, keys: set[str]) -> JsonObject:
        """Frame data that names the secret fields: passwords, and those with these keys."""
        secret = [e["key"] for e in self._fields if e["key"] in keys or e.get("type") == "password"]
        return {SECRET_FIELDS: secret, ASKS_SECRET: (self._next_field() or {}).get("key") in secret}

    @property
    def is_complete(self) -> bool:
        return self.question["type"] == "userInput" and not self._next_field()

    def is_drawn_on(self, channel: str | None) -> bool:
        """Whether the user sees a whole form, so that chat text is no field's answer."""
        return channel == WEB_CHAT and bool(self._fields)

    def submitted(self, text: str) -> JsonObject | None:
        """The values, if the text is this form as JSON."""
        values = parse(text) if text.lstrip().startswith("{") else None
        keys = {entry["key"] for entry in self._fields}
        return values if isinstance(values, dict) and (not values or keys & values.keys()) else None

    def answered(self) -> list[Field]:
        entries = (entry for entry in self._fields if entry.get("type") not in _NOT_SPOKEN_OF)
        return [_as_field(e, self.answers[e["key"]]) for e in entries if e["key"] in self.answers]

    def go_back(self) -> bool:
        """Forget the last answer, if there is one."""
        keys = [entry["key"] for entry in self._fields if entry["key"] in self.answers]
        self.answers = {key: self.answers[key] for key in keys[:-1]}
        return bool(keys)

    def correct(self, key: str, value: Any) -> None:
        """`None` asks for the field again."""
        self.answers = {other: given for other, given in self.answers.items() if other != key}
        if value is not None:
            self._take(next(entry for entry in self._fields if entry["key"] == key), value)

    def prefill(self, arguments: JsonObject) -> None:
        """Use up the arguments for its fields. One that does not fit is simply asked for."""
        for key in parameters_of(self._fields).keys() & arguments.keys():
            if not is_empty(value := arguments.pop(key)):
                self.correct(key, value)
        self.refusals.clear()

    def read(self, text: str, files: list[str]) -> Any:
        """The whole answer: an option, or a form's values. `UNSET` if more must be asked."""
        if self.question["type"] == "userSelect":
            options = keyed(self.question["params"]["userSelectOptions"])
            try:
                value = _choice_check(options).read(text, self.language)
            except InvalidAnswer:
                self.refusals.append(self.language.message("choose_or_cancel", cancel=CANCEL))
                return UNSET
            return next(option for option in options if as_text(option.get("value")) == value)
        if (submitted := self.submitted(text)) is not None:
            for entry in self._fields:
                if entry["key"] in submitted or entry["key"] not in self.answers:
                    self._take(entry, submitted.get(entry["key"], UNSET))
        elif asked := self._next_field():
            given = files if files and asked.get("type") in _FILE_FIELDS else text.strip()
            self._take(asked, UNSET if given == SKIP else given)
        return UNSET if self._next_field() else self.answers

    def ask(self, channel: str | None) -> Event:
        params = self.question["params"]
        about = {"interactive": self.question, "complaints": self.refusals}
        if self.is_drawn_on(channel):
            text = "\n\n".join(self.refusals) or params["description"]
            return events.bot(text or None, custom=self._prefilled(), workflow=about)
        is_new = not (self.answers or self.refusals)
        lines = [*self.refusals, params.get("description") if is_new else ""]
        choices = [
            as_text(option.get("value")) for option in keyed(params.get("userSelectOptions"))
        ]
        if entry := self._next_field():
            lines.append(_prompt(entry, self.language))
            choices = [
                as_text(option.get("label") or option["value"]) for option in _options(entry)
            ]
            if entry.get("type") == "switch":
                choices = [self.language.message("yes"), self.language.message("no")]
        buttons = [{"title": choice, "payload": choice} for choice in choices]
        text = "\n\n".join(line.strip() for line in lines if line) or self.language.message(
            "choose"
        )
        return events.bot(text, buttons=buttons or None, workflow=about)

    def _prefilled(self) -> JsonObject:
        fields = []
        for entry in self._fields:
            shown = {**entry, "list": _options(entry)}
            value = self.answers.get(entry["key"], entry.get("defaultValue"))
            if entry["key"] in self.refused:
                value, shown["error"] = self.refused[entry["key"]]
            if entry.get("type") == "password":  # it is never sent back
                value, shown["isKept"] = None, not (is_empty(value) or "error" in shown)
            labels = (o["value"] for o in shown["list"] if o.get("item", UNSET) == value)
            fields.append({**shown, "defaultValue": next(labels, value)})
        return {"type": "userInput", "params": {"inputForm": fields, "cancel": CANCEL}}

    @property
    def _fields(self) -> list[JsonObject]:
        return keyed(self.question["params"].get("inputForm"))

    def _next_field(self) -> JsonObject | None:
        return next((entry for entry in self._fields if entry["key"] not in self.answers), None)

    def _take(self, entry: JsonObject, given: Any) -> None:
        self.answers = {key: value for key, value in self.answers.items() if key != entry["key"]}
        value = entry.get("defaultValue") if given is UNSET else given
        try:
            self.answers[entry["key"]] = _read_field(entry, value, self.language)
        except InvalidAnswer as error:
            self.refused[entry["key"]] = value, str(error)
            label = label_of(entry).rstrip("?？:：")
            self.refusals.append(self.language.message("field_error", field=label, error=error))


def _as_field(entry: JsonObject, answer: Any) -> Field:
    if _is_number(entry):
        check = _number_check(entry)
    elif _is_switch(entry):
        check = Check(type="boolean")
    elif entry.get("type") == "timePointSelect" and entry.get("timeGranularity", "day") == "day":
        check = Check(type="date")
    elif options := _options(entry):
        check = _choice_check(options, by_position=answer is None)
    else:
        check = Check()
    return Field(entry["key"], check, answer, label_of(entry))


def _is_number(entry: JsonObject) -> bool:
    return entry.get("type") == "numberInput" or entry.get("valueType") == "number"


def _number_check(entry: JsonObject) -> Check:
    limits = {key: _limit(entry, key) for key in ("min", "max")}
    return Check.model_construct(None, type="number", **limits)


def _is_switch(entry: JsonObject) -> bool:
    return entry.get("type") == "switch" or entry.get("valueType") == "boolean"


def _prompt(entry: JsonObject, language: Language) -> str:
    lines = [label_of(entry), str(entry.get("description") or "").strip()]
    if not is_empty(default := entry.get("defaultValue")) and entry.get("type") != "password":
        lines.append(language.message("skip_for_default", skip=SKIP, default=as_text(default)))
    elif not entry.get("required"):
        lines.append(language.message("skip_optional", skip=SKIP))
    return "\n".join(filter(None, lines))


def _options(entry: JsonObject) -> list[JsonObject]:
    if entry.get("type") not in ("select", "multipleSelect"):
        return []
    listed = objects(entry.get("list") or entry.get("enums"))
    return [option for option in listed if not is_empty(option.get("value"))]


def _choice_check(options: list[JsonObject], by_position: bool = True) -> Check:
    """An option is chosen by its value, its label or its position. Gives the value as text."""
    values = [as_text(option.get("value")) for option in options]
    synonyms: dict[str, str] = {}
    labels = [as_text(option.get("label") or option.get("value")) for option in options]
    positions = [str(position) for position in range(1, len(options) + 1)]
    for word, value in zip(labels + positions * by_position, values * 2, strict=False):
        synonyms.setdefault(word, value)
    return Check(choices=values, synonyms=synonyms)


def _read_field(entry: JsonObject, value: Any, language: Language) -> Any:
    kind, value_type = entry.get("type"), str(entry.get("valueType"))
    if is_empty(value):
        if entry.get("required"):
            raise InvalidAnswer(language.message("required"))
        return "" if value_type == "string" or kind in ("input", "textarea", "select") else None
    if _is_number(entry):
        return plain(_number_check(entry).read(as_text(value), language))
    if _is_switch(entry):
        return Check(type="boolean").read(as_text(value), language)
    if options := _options(entry):
        return _selection(value, options, kind == "multipleSelect", language)
    if kind in _FILE_FIELDS:
        return _files(entry, value, language)
    if kind == "timePointSelect":
        return _moment(as_text(value), language)
    if kind == "timeRangeSelect":
        return _period(value, language)
    if (longest := _limit(entry, "maxLength") or 0) >= 1:
        Check(max_length=int(longest)).read(as_text(value), language)
    return coerce(value, value_type)


def _limit(entry: JsonObject, key: str) -> float | None:
    limit = math.nan if is_empty(entry.get(key)) else number(entry[key])
    return limit if math.isfinite(limit) else None


def _selection(value: Any, options: list[JsonObject], several: bool, language: Language) -> Any:
    check = _choice_check(options)
    values = {
        as_text(option["value"]): option.get("item", option["value"])
        for option in reversed(options)
    }
    if several and not isinstance(value, str):
        return [values[check.read(as_text(given), language)] for given in as_list(value)]
    try:
        chosen = values[check.read(as_text(value), language)]
    except InvalidAnswer:
        if not several:
            raise
        return _selection(value.replace("，", ",").split(","), options, several, language)
    return [chosen] if several else chosen


def _moment(text: str, language: Language) -> str:
    try:
        datetime.fromisoformat(text := text.strip())
    except ValueError:
        raise InvalidAnswer(language.message("not_a_date")) from None
    return text


def _period(value: Any, language: Language) -> list[str]:
    ends = _MOMENT.findall(value) if isinstance(value, str) else as_list(value)
    if len(ends) != 2:
        raise InvalidAnswer(language.message("not_a_date"))
    return sorted(_moment(as_text(end), language) for end in ends)


def _files(entry: JsonObject, value: Any, language: Language) -> list[str]:
    listed = value.split() if isinstance(value, str) else as_list(value)
    urls = [as_text(file.get("url") if isinstance(file, dict) else file) for file in listed]
    if not all(url.startswith(("http://", "https://", "data:", uploads.SCHEME)) for url in urls):
        raise InvalidAnswer(language.message("not_a_file"))
    if 0 < (most := number(entry.get("maxFiles"))) < len(urls):
        raise InvalidAnswer(language.message("too_many_files", max=most))
    return urls
