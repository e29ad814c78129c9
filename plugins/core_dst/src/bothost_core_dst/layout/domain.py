"""The domain's intents, entities, forms and session settings."""

from typing import Any, Literal

from pydantic import Field, StrictBool

from bothost.documents import Section, locate
from bothost.domain import Entity, Form, Intent
from bothost.parts import LenientSettings, Settings, Spec
from bothost.problems import Problems, Schema
from bothost_core_dst.layout.definitions import Definitions
from bothost_core_dst.layout.shapes import (
    MIGRATE,
    Entry,
    Names,
    as_list,
    merged,
    settings_of,
    warn_of_unknown_keys,
)
from bothost_core_dst.names import DEFAULT_TRACKER


class _IntentKeys(LenientSettings):
    use_entities: StrictBool | Names = True
    ignore_entities: Literal[False] | Names = []
    is_retrieval_intent: Any = None
    used_entities: Any = None
    description: Any = None


class _EntityKeys(LenientSettings):
    roles: Names = []
    groups: Names = []
    influence_conversation: bool = True


class _FormKeys(LenientSettings):
    required_slots: Names = []
    ignored_intents: Names = []


class _SessionKeys(LenientSettings):
    session_expiration_time: float | None = Field(None, ge=0)
    carry_over_slots_to_new_session: bool | None = None


class _ConfigKeys(LenientSettings):
    store_entities_as_slots: bool | None = None


class _LimitKeys(Settings):
    max_actions: int | None = Field(None, ge=1)


def read_intent(entry: Entry, problems: Problems) -> Intent:
    if entry.body is None:
        return Intent()
    if isinstance(entry.body, dict) and "triggers" in entry.body:
        message = "'triggers' is from Rasa 1, and has no effect. Write a rule for this intent."
        problems.warning(locate(entry.body, "triggers"), message)
        entry = entry._replace(body=merged(entry.body, without=["triggers"]))
    keys = _parse(_IntentKeys, entry, problems)
    used, ignored = as_list(keys.use_entities or None), keys.ignore_entities or []
    for name in set(used) & set(ignored):
        message = f"'{entry.name}' both uses and ignores '{name}', so ignores it. Keep one of them."
        problems.warning(entry.where, message)
    return Intent(None if keys.use_entities is True else used, ignored)


def read_entity(entry: Entry, problems: Problems) -> Entity:
    if isinstance(entry.body, list):
        message = f"The list under '{entry.name}' has no effect. Put values in the NLU data."
        problems.warning(entry.where, message)
    if entry.body is None or isinstance(entry.body, list):
        return Entity()
    keys = _parse(_EntityKeys, entry, problems)
    return Entity(keys.roles, keys.groups, keys.influence_conversation)


def expand_form(entry: Entry) -> Entry:
    """A form may be just the list of its slots. One that `bot.yml` defines has repairs."""
    body = {"required_slots": entry.body} if isinstance(entry.body, list) else entry.body
    if not (isinstance(body, dict) and "required_slots" in body):
        return entry
    return entry._replace(body=merged({"repairs": True}, body))


def read_form(entry: Entry, problems: Problems) -> tuple[Form, Section]:
    """The form, and the settings of the action that runs it."""
    settings = settings_of(entry, problems)
    if isinstance(settings.get("required_slots"), dict):
        message = f"'required_slots' should list names: mappings belong to the slots. {MIGRATE}"
        problems.error(locate(settings, "required_slots"), message)
        return Form(), Section()
    if settings and "required_slots" not in settings:
        message = f"The form '{entry.name}' has no 'required_slots'. List its slots there."
        problems.error(entry.where, message)
        return Form(), Section()
    keys = problems.parse(_FormKeys, settings, entry.where) or _FormKeys()
    form = Form(list(dict.fromkeys(keys.required_slots)), keys.ignored_intents)
    return form, merged(settings, without=_FormKeys.model_fields)


def read_tracker(definitions: Definitions) -> Spec:
    """As in Rasa, the first file that departs from the default session counts."""
    problems, bot_file = definitions.problems, definitions.bot_file
    usual = {"session_expiration_time": 60, "carry_over_slots_to_new_session": True}
    by_rank = sorted(definitions.domain, key=lambda d: d.get("session_config") == usual)
    schemas: dict[str, type[Settings]] = {"session_config": _SessionKeys, "config": _ConfigKeys}
    settings: dict[str, Any] = {}
    for document in [*reversed(by_rank), bot_file]:
        for key, schema in schemas.items():
            if document.get(key) is not None:
                keys = _parse(schema, Entry(key, document[key], locate(document, key)), problems)
                settings |= keys.model_dump(include=set(schema.model_fields), exclude_none=True)
    limit = merged(bot_file, without=bot_file.keys() - _LimitKeys.model_fields.keys())
    if limits := problems.parse(_LimitKeys, limit, None):
        settings |= limits.model_dump(exclude_none=True)
    chosen = Entry("tracker", bot_file.get("tracker"), locate(bot_file, "tracker"))
    own = {"type": chosen.body} if isinstance(chosen.body, str) else settings_of(chosen, problems)
    kind = str(own.get("type") or DEFAULT_TRACKER)
    return Spec(kind, merged(settings, own, without=["type"]), chosen.where)


def _parse(schema: type[Schema], entry: Entry, problems: Problems) -> Schema:
    settings = settings_of(entry, problems)
    warn_of_unknown_keys(settings, schema.model_fields, problems)
    return problems.parse(schema, settings, entry.where) or schema()
