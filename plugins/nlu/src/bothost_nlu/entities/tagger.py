"""A conditional random field that learns entities from annotated examples."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pycrfsuite

from bothost import Message
from bothost.graph.nodes import Files
from bothost.training_data import NluData
from bothost_nlu.entities.found import add_entities
from bothost_nlu.entities.pieces import PIECE

MODEL = "entities/model.crfsuite"


def _features(text: str) -> list[list[str]]:
    w = ["", "", *PIECE.findall(text.lower()), "", ""]
    return [
        ["b", w[i][-3:], *(f"{d}={w[i + d]}" for d in range(-2, 3))] for i in range(2, len(w) - 2)
    ]


class EntityTagger:
    @staticmethod
    def train(messages: list[Message], nlu: NluData) -> dict[str, bytes]:
        examples = [m.example for m in messages if m.example]
        if not any(example.entities for example in examples):
            return {}
        trainer = pycrfsuite.Trainer(params={"c2": 0.05, "max_iterations": 40}, verbose=False)
        for example in examples:
            spans = [piece.span() for piece in PIECE.finditer(example.text)]
            labels = ["O"] * len(spans)
            for e in example.entities:
                kind = json.dumps(
                    {key: e[key] for key in ("entity", "role", "group") if e.get(key)}
                )
                inside = [i for i, (a, b) in enumerate(spans) if a < e["end"] and b > e["start"]]
                for i in inside:
                    labels[i] = ("B" if i == inside[0] else "I") + kind
            trainer.append(_features(example.text), labels)
        with TemporaryDirectory() as folder:
            trainer.train(f"{folder}/model")
            return {MODEL: Path(folder, "model").read_bytes()}

    def __init__(self, files: Files) -> None:
        self._model = files.get(MODEL)
        self._crf = pycrfsuite.Tagger()
        if self._model:
            self._crf.open_inmemory(self._model)

    def tag(self, messages: list[Message], extractor_name: str) -> None:
        for message in messages if self._model else ():
            found: list[dict] = []
            labels = self._crf.tag(_features(message.text))
            for i, (piece, label) in enumerate(
                zip(PIECE.finditer(message.text), labels, strict=True)
            ):
                if label == "O":
                    continue
                if label[0] == "B" or not i or labels[i - 1][1:] != label[1:]:
                    found.append(json.loads(label[1:]) | {"start": piece.start()})
                    found[-1]["confidence_entity"] = self._crf.marginal(label, i)
                value = message.text[found[-1]["start"] : piece.end()]
                found[-1].update(end=piece.end(), value=value, extractor=extractor_name)
            add_entities(message, found)
