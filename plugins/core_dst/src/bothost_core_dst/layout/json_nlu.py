"""NLU data in Rasa's JSON format."""

from typing import Any

from pydantic import Field

from bothost.documents import Section, locate
from bothost.parts import LenientSettings
from bothost.problems import Problems
from bothost.training_data import Regex
from bothost_core_dst.layout.nlu import NluReader

KEY = "rasa_nlu_data"


class _Entity(LenientSettings):
    entity: str
    start: int = Field(ge=0)
    end: int
    value: Any = None
    role: str | None = None
    group: str | None = None


class _Example(LenientSettings):
    text: str
    intent: str
    entities: list[_Entity] = []


class _Synonym(LenientSettings):
    value: str
    synonyms: list[str]


class _Regex(LenientSettings):
    name: str
    pattern: str


class _Lookup(LenientSettings):
    name: str
    elements: list[str]


class _Data(LenientSettings):
    common_examples: list[_Example] = []
    entity_synonyms: list[_Synonym] = []
    regex_features: list[_Regex] = []
    lookup_tables: list[_Lookup] = []


def read_json_nlu(document: Section, reader: NluReader, problems: Problems) -> None:
    if not document:  # it could not be read, which has been reported
        return
    written = document.get(KEY)
    data = problems.parse(_Data, written, locate(document, KEY)) or _Data()
    for index, example in enumerate(data.common_examples):
        where = locate(written, "common_examples", index)
        if any(not e.start < e.end <= len(example.text) for e in example.entities):
            problems.error(where, "An entity lies outside this text. Correct its start and end.")
            continue
        if not example.text.strip():
            problems.warning(where, "This example has no text, and is skipped.")
            continue
        for span in (example.text[entity.start : entity.end] for entity in example.entities):
            if span != span.strip():
                message = f"The entity '{span}' has a space at its edge. Check its start and end."
                problems.warning(where, message)
        entities = [
            {"value": example.text[entity.start : entity.end]}
            | entity.model_dump(include=set(_Entity.model_fields), exclude_none=True)
            for entity in example.entities
        ]
        with problems.collecting(where):
            reader.add_example(example.intent.strip(), example.text, entities, where)
    for index, synonym in enumerate(data.entity_synonyms):
        for spelling in synonym.synonyms:
            reader.add_synonym(spelling, synonym.value, locate(written, "entity_synonyms", index))
    for index, regex in enumerate(data.regex_features):
        where = locate(written, "regex_features", index)
        reader.data.regexes.append(Regex(regex.name, regex.pattern, where))
    for lookup in data.lookup_tables:
        reader.data.lookups.setdefault(lookup.name, []).extend(lookup.elements)
