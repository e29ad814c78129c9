"""The file in which what was taught is kept. No other file of the bot's is ever changed."""

from itertools import count
from pathlib import Path
from typing import Any

from bothost.documents import read_yaml
from bothost.errors import Refusal
from bothost.jsonio import JsonObject, dumps, loads
from bothost.project import Project
from bothost_core_dst.layout.annotations import parse_annotations
from bothost_workbench.teaching.labels import Label
from bothost_workbench.yaml_files import write_yaml

HEADING = "# Written by bothost's teaching, which rewrites it. Remove this line to make it yours.\n"


class TaughtFile:
    def __init__(self, project: Project) -> None:
        source = project.source
        folders = [path for path in source.data if path.is_dir()]
        if source.model or source.path.suffix == ".json" or (source.data and not folders):
            raise Refusal("Teaching needs a bot that is trained from a folder of data.")
        folder = folders[0] if folders else project.root / "data"
        paths = (folder / f"taught{f'_{n}' if n > 1 else ''}.yml" for n in count(1))
        self.path = next(path for path in paths if not path.exists() or _is_ours(path))
        self._before = self.path.read_bytes() if self.path.exists() else None
        self._after: bytes | None = None

    def add(self, labels: list[Label], stories: list[list[JsonObject]]) -> None:
        """A text that was labelled before keeps only its new label."""
        read = read_yaml(self.path, str(self.path)) if self._before else {}
        document: dict[str, Any] = {"version": "3.1", **loads(dumps(dict(read)))}
        blocks = document.get("nlu") or []
        for label in labels:
            blocks = [kept for block in blocks if (kept := _without(block, label.text))]
            mine = (b for b in blocks if b.get("intent") == label.intent and _is_plain(b))
            if (block := next(mine, None)) is None:
                blocks.append(block := {"intent": label.intent, "examples": ""})
            block["examples"] += f"- {label.annotated}\n"
        told = document.get("stories") or []
        for steps in stories:
            # A story that goes on from an earlier one says all that it did.
            told = [story for story in told if story.get("steps") != steps[: len(story["steps"])]]
            names = {story.get("story") for story in told}
            name = next(name for n in count(1) if (name := f"taught {n}") not in names)
            told.append({"story": name, "steps": steps})
        document |= {"nlu": blocks, "stories": told}
        write_yaml(self.path, {key: part for key, part in document.items() if part}, HEADING)
        self._after = self.path.read_bytes()

    def take_back(self) -> None:
        if not self.path.exists() or self.path.read_bytes() != self._after:
            raise Refusal(f"{self.path.name} has been edited since, so it is left as it is.")
        if self._before is None:
            self.path.unlink()
        else:
            self.path.write_bytes(self._before)


def _is_ours(path: Path) -> bool:
    return path.read_text(encoding="utf-8-sig", errors="replace").startswith(HEADING)


def _is_plain(block: JsonObject) -> bool:
    return "intent" in block and isinstance(block.get("examples"), str)


def _without(block: JsonObject, text: str) -> JsonObject | None:
    if not _is_plain(block):
        return block
    lines = block["examples"].splitlines()
    kept = [line for line in lines if parse_annotations(line[1:].strip())[0] != text]
    return {**block, "examples": "\n".join(kept) + "\n"} if kept else None
