"""Find the files of an ONNX encoder, in a folder or on the Hugging Face Hub."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from bothost import Settings
from bothost.documents import DocumentError, Where
from bothost_nlu.encoders.vectors import Unavailable

MODEL = "model.onnx"
TOKENIZER = "tokenizer.json"
USUAL_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", MODEL)
HUB_TIMEOUT_SECONDS = 4

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


class OnnxSettings(Settings):
    model: str = "Xenova/all-MiniLM-L6-v2"
    file: str | None = None
    pooling: Literal["mean", "cls"] = "mean"


class OnnxSource:
    def __init__(self, settings: OnnxSettings, root: Path, where: Where | None) -> None:
        self._where = where
        self._name = settings.model
        self._folder = root / Path(settings.model).expanduser()
        self._candidates = [settings.file] if settings.file else USUAL_FILES

    def local_paths(self) -> list[Path]:
        """The model and its tokenizer, or nothing for a model on the Hub."""
        if not self._folder.is_dir():
            if _HUB_NAME.fullmatch(self._name):
                return []
            raise self._mistake("does not exist")
        found = []
        for names in (self._candidates, [TOKENIZER]):
            paths = [self._folder / name for name in names if (self._folder / name).is_file()]
            if not paths:
                raise self._mistake(f"has no {names[-1]}. Add it")
            found.append(paths[0])
        return found

    def stamp(self) -> list[tuple[int, int]]:
        """Changes with the files of a folder."""
        return [(path.stat().st_size, path.stat().st_mtime_ns) for path in self.local_paths()]

    def probe(self) -> None:
        """Raise `Unavailable` if `read` would, downloading nothing."""
        if not (self.local_paths() or self._cached_paths()):
            self._file_on_hub()

    def read(self, report: Callable[[str], None], may_download: bool = True) -> dict[str, bytes]:
        at_hand = self.local_paths() or self._cached_paths()
        if not (at_hand or may_download):
            raise self._unavailable("--model forbids it. Run 'bothost train' here once")
        model, tokenizer = at_hand or self._download(report)
        return {MODEL: model.read_bytes(), TOKENIZER: tokenizer.read_bytes()}

    def _cached_paths(self) -> list[Path]:
        from huggingface_hub import try_to_load_from_cache

        for name in self._candidates:
            paths = [try_to_load_from_cache(self._name, file) for file in (name, TOKENIZER)]
            if all(isinstance(path, str) for path in paths):
                return [Path(str(path)) for path in paths]
        return []

    def _file_on_hub(self) -> str:
        """Ask once and briefly, where a download would retry for minutes."""
        from huggingface_hub import get_hf_file_metadata, hf_hub_url
        from huggingface_hub.errors import EntryNotFoundError

        for name in self._candidates:
            try:
                get_hf_file_metadata(hf_hub_url(self._name, name), timeout=HUB_TIMEOUT_SECONDS)
            except EntryNotFoundError:
                continue
            except Exception as error:  # the client's errors have no common base
                raise self._unavailable(error) from error
            return name
        raise self._unavailable(f"it has none of {', '.join(self._candidates)}")

    def _download(self, report: Callable[[str], None]) -> list[Path]:
        from huggingface_hub import hf_hub_download

        name = self._file_on_hub()
        report(f"Downloading the encoder {self._name}, once")
        try:
            model = hf_hub_download(self._name, name, tqdm_class=_progress(report))
            tokenizer = hf_hub_download(self._name, TOKENIZER, tqdm_class=_progress(lambda _: None))
        except Exception as error:
            raise self._unavailable(error) from error
        return [Path(model), Path(tokenizer)]

    def _mistake(self, fault: str) -> DocumentError:
        return DocumentError(self._where, f"The encoder's folder {self._folder} {fault}.")

    def _unavailable(self, cause: object) -> Unavailable:
        reason = str(cause).partition("\n")[0].rstrip(".") or type(cause).__name__
        return Unavailable(f"The encoder {self._name} cannot be downloaded: {reason}.")


def _progress(report: Callable[[str], None]) -> Any:
    """A progress bar class that reports each quarter as a line, and draws nothing."""
    from tqdm import tqdm  # type: ignore[import-untyped]

    class Progress(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})

        def update(self, n: float = 1) -> None:
            before, self.n = self.n, self.n + n  # type: ignore[has-type]
            if self.total and 4 * self.n // self.total > 4 * before // self.total:
                report(f"  {self.n / 1e6:.0f} of {self.total / 1e6:.0f} MB")

    return Progress
