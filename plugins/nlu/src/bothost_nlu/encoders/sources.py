"""Find an encoder in a folder or on the Hugging Face Hub, and convert it to ONNX once."""

import hashlib
import re
import zipfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Literal

from bothost import Settings
from bothost.documents import DocumentError, Where
from bothost.jsonio import dumps, loads
from bothost_nlu.encoders import hub
from bothost_nlu.encoders.files import MODEL, TOKENIZER
from bothost_nlu.encoders.vectors import Unavailable

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FORMER_DEFAULT = "Xenova/all-MiniLM-L6-v2"
"""An export of the English model, which version 0.1 used for every language."""

WEIGHTS = "model.safetensors"
CONFIG = "config.json"
MODULES = "modules.json"
ARCHITECTURES = ("bert", "distilbert", "roberta", "xlm-roberta", "camembert", "mpnet")
ONNX_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", MODEL)
OPTIONAL_FILES = (
    MODULES,
    "1_Pooling/config.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
)
BUILD_VERSION = 2
"""Raise it when the builder's output changes."""

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")

Report = Callable[[str], None]


class OnnxSettings(Settings):
    model: str | None = None
    file: str | None = None
    pooling: Literal["mean", "cls"] | None = None


def default_model(language: str) -> str:
    return ENGLISH if re.split("[-_]", language.lower())[0] == "en" else MULTILINGUAL


class OnnxSource:
    def __init__(
        self, settings: OnnxSettings, root: Path, where: Where | None, language: str = "en"
    ) -> None:
        self.name = settings.model or default_model(language)
        self._where = where
        self._settings, self._root = settings, root
        self._folder = root / Path(self.name).expanduser()
        self._candidates = [settings.file] if settings.file else [WEIGHTS, *ONNX_FILES]

    def local_paths(self) -> list[Path]:
        """The model and its tokenizer, or nothing for a model on the Hub."""
        if not self._folder.is_dir():
            if _HUB_NAME.fullmatch(self.name):
                return []
            raise self._mistake("does not exist")
        if not (model := self._choose(lambda name: _existing(self._folder / name))):
            raise self._mistake(f"has no {self._wanted}")
        if not (tokenizer := _existing(self._folder / TOKENIZER)):
            raise self._mistake(f"has no {TOKENIZER}. Add it")
        return [model, tokenizer]

    def stamp(self) -> list[tuple[int, int]]:
        """Changes with the files of a folder."""
        paths = self.local_paths()
        if paths and paths[0].name == WEIGHTS:
            paths += filter(None, (_existing(self._folder / name) for name in OPTIONAL_FILES))
        return [(path.stat().st_size, path.stat().st_mtime_ns) for path in paths]

    @property
    def is_at_hand(self) -> bool:
        return bool(self.local_paths() or self._built_path().is_file() or self._cached_paths())

    def is_reachable(self) -> bool:
        """Whether `read` would find it. No weights are downloaded."""
        with suppress(Unavailable):
            return self.is_at_hand or bool(self._file_on_hub())
        return False

    def former_default(self) -> "OnnxSource | None":
        """What stands in for a default model that cannot be downloaded, if it is in the cache."""
        settings = self._settings.model_copy(update={"model": FORMER_DEFAULT})
        former = OnnxSource(settings, self._root, self._where)
        return former if not self._settings.model and former.is_at_hand else None

    def is_sentence_model(self) -> bool:
        """Whether it was trained to compare sentences, as a plain BERT was not.

        A folder is taken on trust. It may raise `Unavailable`.
        """
        at_hand = self.local_paths() or hub.cached(self.name, MODULES)
        return bool(at_hand) or hub.has(self.name, MODULES)

    def read(self, report: Report, may_download: bool = True) -> dict[str, bytes]:
        if files := self._read_built():
            return files
        at_hand = self.local_paths() or self._cached_paths()
        if not (at_hand or may_download):
            raise hub.unavailable(self.name, "--model forbids it. Run 'bothost train' here once")
        model, tokenizer = at_hand or self._download(report)
        if model.name == WEIGHTS:
            return self._build_once(model.parent, report)
        return {MODEL: model.read_bytes(), TOKENIZER: tokenizer.read_bytes()}

    def _choose(self, find: Callable[[str], Path | None]) -> Path | None:
        for name in self._candidates:
            if (path := find(name)) and (name != WEIGHTS or _can_build(find(CONFIG))):
                return path
        return None

    def _cached_paths(self) -> list[Path]:
        model = self._choose(lambda name: hub.cached(self.name, name))
        tokenizer = hub.cached(self.name, TOKENIZER)
        return [model, tokenizer] if model and tokenizer else []

    def _file_on_hub(self) -> str:
        for name in self._candidates:
            if hub.has(self.name, name) and (
                name != WEIGHTS or _can_build(hub.download(self.name, CONFIG, print))
            ):
                return name
        raise hub.unavailable(self.name, f"the Hub has no such model with {self._wanted}")

    def _download(self, report: Report) -> list[Path]:
        name = self._file_on_hub()
        report(f"Downloading the encoder {self.name}, once")
        tokenizer = hub.download(self.name, TOKENIZER, report)
        # The weights come last, so whoever finds them in the cache finds the rest too.
        for file in OPTIONAL_FILES if name == WEIGHTS else ():
            if hub.has(self.name, file):
                hub.download(self.name, file, report)
        modules = hub.cached(self.name, MODULES)
        for module in loads(modules.read_bytes()) if modules else ():
            for file in (CONFIG, WEIGHTS) if module["type"].endswith("Dense") else ():
                hub.download(self.name, f"{module['path']}/{file}", report)
        return [hub.download(self.name, name, report), tokenizer]

    def _built_path(self) -> Path:
        from huggingface_hub.constants import HF_ASSETS_CACHE

        origin = str(self._folder.resolve()) if self.local_paths() else self.name
        key = dumps([BUILD_VERSION, origin, self._candidates, self._settings.pooling, self.stamp()])
        name = f"{Path(self.name).name}-{hashlib.sha256(key).hexdigest()[:16]}.zip"
        return Path(HF_ASSETS_CACHE, "bothost", name)

    def _read_built(self) -> dict[str, bytes]:
        """Nothing, if it is missing or damaged."""
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(self._built_path()) as built:
            return {name: built.read(name) for name in built.namelist()}
        return {}

    def _build_once(self, folder: Path, report: Report) -> dict[str, bytes]:
        """Other processes wait for the result. With a read-only cache, each builds its own."""
        from filelock import FileLock

        path = self._built_path()
        with ExitStack() as stack:
            with suppress(OSError):
                stack.enter_context(FileLock(path.with_suffix(".lock")))
            if files := self._read_built():
                return files
            report(f"Converting the encoder {self.name} to ONNX, once")
            files = self._build(folder)
            with suppress(OSError):
                with zipfile.ZipFile(draft := path.with_suffix(".tmp"), "w") as built:
                    for name, content in files.items():
                        built.writestr(name, content)
                draft.replace(path)
        return files

    def _build(self, folder: Path) -> dict[str, bytes]:
        from bothost_nlu.encoders.builder import build

        try:
            return build(folder, self.name, self._settings.pooling)
        except Exception as error:  # the readers' errors have no common base
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            message = f"The encoder {self.name} cannot be converted to ONNX: {cause}."
            raise DocumentError(self._where, message) from error

    @property
    def _wanted(self) -> str:
        if len(self._candidates) == 1:
            return self._candidates[0]
        return f"{MODEL}, or {WEIGHTS} of one of the types {', '.join(ARCHITECTURES)}"

    def _mistake(self, fault: str) -> DocumentError:
        return DocumentError(self._where, f"The encoder's folder {self._folder} {fault}.")


def _existing(path: Path) -> Path | None:
    return path if path.is_file() else None


def _can_build(config: Path | None) -> bool:
    with suppress(ValueError, AttributeError):  # it is no JSON object
        return bool(config and loads(config.read_bytes()).get("model_type") in ARCHITECTURES)
    return False
