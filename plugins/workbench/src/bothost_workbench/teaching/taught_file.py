"""The file in which what was taught is kept. No other file of the bot's is ever changed."""

from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from bothost.documents import Where, read_yaml
from bothost.errors import Refusal
from bothost.jsonio import JsonObject, dumps, loads
from bothost.project import Project
from bothost_core_dst.layout.annotations import parse_annotations
from bothost_workbench.teaching.labels import Label, text_key
from bothost_workbench.yaml_files import write_yaml

HEADING = "# Written by bothost's teaching, which rewrites it. Remove this line to make it yours.\n"

Entry = JsonObject
"""An `intent` with one `example`, or a `story` with its `steps`."""


class TaughtFile:
    def __init__(self, project: Project) -> None:
        source = project.source
        folders = [path for path in source.data if path.is_dir()]
        if source.model or source.path.suffix == ".json" or (source.data and not folders):
            raise Refusal("Teaching needs a bot that is trained from a folder of data.")
        folder = folders[0] if folders else project.root / "data"
        paths = (folder / f"taught{f'_{n}' if n > 1 else ''}.yml" for n in count(1))
        self.path = next(path for path in paths if not path.exists() or _is_ours(path))
        self._root = project.root

    def holds(self, where: Where | None) -> bool:
        return where is not None and self._root / where.file == self._root / self.path

    def read(self) -> list[Entry]:
        document = self._document()
        examples = [
            {"intent": block["intent"], "example": line.strip()[1:].strip()}
            for block in filter(_is_plain, document.get("nlu") or [])
            for line in block["examples"].splitlines()
            if line.strip()
        ]
        return [*examples, *(document.get("stories") or [])]

    def write(self, entries: list[Entry]) -> None:
        """Whatever else was added to the file by hand stays. An empty file is deleted."""
        document, lines = self._document(), dict[str, str]()
        for entry in (entry for entry in entries if "example" in entry):
            lines[entry["intent"]] = f"{lines.get(entry['intent'], '')}- {entry['example']}\n"
        blocks = [block for block in document.get("nlu") or [] if not _is_plain(block)]
        blocks += ({"intent": intent, "examples": text} for intent, text in lines.items())
        document |= {"nlu": blocks, "stories": [entry for entry in entries if "story" in entry]}
        if parts := {key: part for key, part in document.items() if part and key != "version"}:
            write_yaml(self.path, {"version": "3.1", **parts}, HEADING)
        else:
            self.path.unlink(missing_ok=True)

    def _document(self) -> dict[str, Any]:
        written = read_yaml(self.path, str(self.path)) if self.path.exists() else {}
        return dict(loads(dumps(dict(written))))


def with_examples(entries: list[Entry], labels: Iterable[Label]) -> list[Entry]:
    """A text that was labelled before keeps only its new label."""
    for label in labels:
        entries = [entry for entry in entries if _text_of(entry) != text_key(label.text)]
        entries.append({"intent": label.intent, "example": label.annotated})
    return entries


def with_stories(entries: list[Entry], stories: Sequence[list[JsonObject]]) -> list[Entry]:
    """A story that goes on from an earlier one says all that it did, and takes its place."""
    taken = {entry.get("story") for entry in entries}
    names = (name for n in count(1) if (name := f"taught {n}") not in taken)
    for steps in stories:
        if not any(entry.get("steps") == steps for entry in entries):
            entries = [e for e in entries if not ("story" in e and _begins_with(steps, e["steps"]))]
            entries.append({"story": next(names), "steps": steps})
    return entries


def describe(entry: Entry) -> str:
    if "example" in entry:
        return f"{entry['example']} → {entry['intent']}"
    named = (
        step.get("intent") or step.get("action") or step.get("user") for step in entry["steps"]
    )
    return " → ".join(filter(None, named))


def _begins_with(steps: list[JsonObject], beginning: list[JsonObject]) -> bool:
    return steps[: len(beginning)] == beginning


def _text_of(entry: Entry) -> str | None:
    return text_key(parse_annotations(entry["example"])[0]) if "example" in entry else None


def _is_ours(path: Path) -> bool:
    return path.read_text(encoding="utf-8-sig", errors="replace").startswith(HEADING)


def _is_plain(block: JsonObject) -> bool:
    return block.keys() == {"intent", "examples"} and isinstance(block["examples"], str)
