"""The keys of `agent.yml`, which are also those of the `agent` section of `bot.yml`."""

from typing import Any

from pydantic import AliasChoices, Field, PositiveInt

from bothost.documents import DocumentError, Section, Where, locate
from bothost.hints import did_you_mean
from bothost.parts import LenientSettings
from bothost.problems import Problems, Schema

_RETIRED = {"updater", "breaker", "mode", "user_proxy", "version"}


class AgentKeys(LenientSettings):
    system: Any = None
    dialogue: Any = None
    policies: list[Any] | None = None
    knowledge: list[Any] = []
    actions: Any = None


class SystemKeys(LenientSettings):
    name: str | None = None
    description: str = "You are a polite assistant. Be brief, and say so when you do not know."


class DialogueKeys(LenientSettings):
    max_tokens: PositiveInt = 500
    max_steps: PositiveInt = 6
    use_proxy_user: bool = False
    max_proxy_step: PositiveInt = 20


class SlotKeys(LenientSettings):
    description: str = ""
    prompt: str | None = None
    llm: str | None = None


class ActionKeys(SlotKeys):
    type: str | None = None
    slots: Any = None
    fill_slots: bool = False
    checks: Any = Field(default=None, alias="validate")
    executer: Any = Field(default=None, validation_alias=AliasChoices("executer", "executor"))
    confirm: bool | str = Field(default=False, union_mode="left_to_right")


class ExecuterKeys(LenientSettings):
    type: str = "http"
    mock: bool = False


class ExampleKeys(LenientSettings):
    triggers: Any = None
    policies: Any = None


def read_keys(schema: type[Schema], section: Section, where: Where | None, to: Problems) -> Schema:
    """COTA passes over unknown keys, so they stop nothing here."""
    keys = to.parse(schema, section.without(), where) or schema()
    known = [field.alias or name for name, field in schema.model_fields.items()]
    for key in keys.model_extra or ():
        report = to.note if key in _RETIRED else to.warning
        report(locate(section, key), f"'{key}' has no effect. {did_you_mean(key, known, ' ')}")
    return keys


def section_at(parent: Any, key: object) -> Section:
    """A mapping that may be left out or empty."""
    value = parent.get(key)
    if value is None:
        return Section()
    if not isinstance(value, Section):
        raise DocumentError(locate(parent, key), f"'{key}' should hold 'key: value' lines.")
    return value


def placed(source: Section, **settings: Any) -> Section:
    """Settings whose mistakes are reported at the lines of the same keys in `source`."""
    section = Section()
    section.update(settings)
    section.places = source.places
    return section.without()
