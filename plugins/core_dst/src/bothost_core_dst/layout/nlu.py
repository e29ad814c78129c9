"""The `nlu:` section: examples, synonyms, regexes and lookup tables."""

from collections.abc import Iterable, Iterator
from typing import Any

from bothost import BotError
from bothost.documents import Section, Where, as_written, locate
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject
from bothost.problems import Problems
from bothost.training_data import Example, NluData, Regex
from bothost_core_dst.layout.annotations import FORMS, has_broken_annotation, parse_annotations
from bothost_core_dst.layout.shapes import items

KINDS = ("intent", "synonym", "regex", "lookup")


def read_nlu(documents: Iterable[Section], problems: Problems) -> NluData:
    """The NLU data of these files. An example that is given twice counts once."""
    reader = NluReader(problems, NluData())
    for document in documents:
        reader.read(document)
    return reader.data


def split_intent(name: str) -> tuple[str, str | None]:
    """`faq/hours` is the intent `faq` with the response key `hours`."""
    intent, slash, key = name.partition("/")
    if slash and not (intent and key and "/" not in key):
        raise BotError(f"The intent '{name}' should have one '/' at most, as in 'faq/hours'.")
    return intent, key or None


class NluReader:
    def __init__(self, problems: Problems, data: NluData) -> None:
        self.data = data
        self._problems = problems
        self._seen: set[tuple[str, str, str]] = set()

    def read(self, document: Section) -> None:
        for block, where in items(document, "nlu", self._problems):
            with self._problems.collecting(where):
                self._read_block(block, where)

    def add_example(
        self, name: str, text: str, entities: list[JsonObject], where: Where | None
    ) -> None:
        identity = name, text, repr(entities)
        if identity in self._seen:
            return
        self._seen.add(identity)
        self.data.examples.append(Example(text, *split_intent(name), entities, where))
        for entity in entities:
            if (spelling := text[entity["start"] : entity["end"]]) != entity["value"]:
                self.add_synonym(spelling, str(entity["value"]), where)

    def add_synonym(self, spelling: str, value: str, where: Where | None) -> None:
        if (earlier := self.data.synonyms.get(spelling, value)) != value:
            message = f"'{spelling}' stands for '{earlier}' elsewhere, and now for '{value}'."
            self._problems.warning(where, f"{message} Keep one of them.")
        self.data.synonyms[spelling] = value

    def _read_block(self, block: Any, where: Where | None) -> None:
        if not isinstance(block, dict):
            raise BotError("An item of 'nlu' should start like '- intent: greet'.")
        kind = next((kind for kind in KINDS if kind in block), None)
        known = ["examples", "metadata", *([kind] if kind else KINDS)]
        if unknown := [key for key in block if key not in known]:
            hint = did_you_mean(unknown[0], known)
            message = f"There is no setting '{unknown[0]}' here. {hint}"
            self._problems.error(locate(block, unknown[0]), message)
            return
        if kind is None or block[kind] in (None, ""):
            message = "This block has no name, and is skipped. Start it like '- intent: greet'."
            self._problems.warning(where, message)
            return
        if not isinstance(name := as_written(block, kind), str):
            raise BotError(f"The name of this {kind} should be text. Put it in quotes.")
        name = name.strip()
        if not block.get("examples"):
            self._problems.warning(where, f"The {kind} '{name}' has no examples. Add some.")
        elif kind == "intent":
            split_intent(name)
            for text, place in self._examples(block):
                self._read_example(name, text, place)
        elif kind == "synonym":
            for text, place in self._examples(block):
                self.add_synonym(text, name, place)
        elif kind == "regex":
            self.data.regexes += (Regex(name, *example) for example in self._examples(block))
        else:
            self.data.lookups.setdefault(name, []).extend(text for text, _ in self._examples(block))

    def _read_example(self, name: str, annotated: str, where: Where | None) -> None:
        try:
            text, entities = parse_annotations(annotated)
        except BotError as error:
            self._problems.error(where, str(error))
            return
        if has_broken_annotation(text):
            message = "This looks like a broken entity annotation, and is read as plain text."
            self._problems.warning(where, f"{message} {FORMS}")
        self.add_example(name, text, entities, where)

    def _examples(self, block: dict[Any, Any]) -> Iterator[tuple[str, Where | None]]:
        if isinstance(block["examples"], str):
            yield from self._lines(block["examples"], locate(block, "examples") or Where(""))
            return
        for item, where in items(block, "examples", self._problems):
            text = as_written(item, "text") if isinstance(item, dict) else item
            if isinstance(text, str):
                if text := text.strip():
                    yield text, where
            elif item is not None:
                advice = "Write 'examples: |' above the examples, or put this one in quotes."
                self._problems.error(where, f"This example is not text. {advice}")

    def _lines(self, examples: str, key: Where) -> Iterator[tuple[str, Where]]:
        # A block's text starts on the line after its key.
        for number, line in enumerate(examples.splitlines(), key.line + ("\n" in examples)):
            line = line.strip()
            if line.startswith("-"):
                if text := line[1:].strip():
                    yield text, Where(key.file, number)
            elif line:
                report = self._problems.note if line.startswith("#") else self._problems.warning
                message = "This line is skipped. To use it as an example, start it with '- '."
                report(Where(key.file, number), message)
