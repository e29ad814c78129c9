"""Get a model's files from the Hugging Face Hub, or from its cache."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from bothost_nlu.encoders.vectors import Unavailable

TIMEOUT_SECONDS = 4
LARGE_FILE_BYTES = 10**7


def cached(model: str, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(model, file)
    return Path(path) if isinstance(path, str) else None


def has(model: str, file: str) -> bool:
    """Ask once and briefly, where a download would retry for minutes."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        get_hf_file_metadata(hf_hub_url(model, file), timeout=TIMEOUT_SECONDS)
    except Exception as error:  # the client's errors have no common base
        if getattr(getattr(error, "response", None), "status_code", None) in (403, 404):
            return False
        raise unavailable(model, error) from error
    return True


def download(model: str, file: str, report: Callable[[str], None]) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, file, tqdm_class=_progress(report)))
    except Exception as error:
        raise unavailable(model, error) from error


def unavailable(model: str, cause: object) -> Unavailable:
    reason = str(cause).partition("\n")[0].rstrip(".") or type(cause).__name__
    return Unavailable(f"The encoder {model} cannot be downloaded: {reason}.")


def _progress(report: Callable[[str], None]) -> Any:
    """A progress bar class that reports each quarter of a large file, and draws nothing."""
    from tqdm import tqdm  # type: ignore[import-untyped]

    class Progress(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})

        def update(self, n: float = 1) -> None:
            before, self.n = self.n, self.n + n  # type: ignore[has-type]
            is_large = (self.total or 0) > LARGE_FILE_BYTES
            if is_large and 4 * self.n // self.total > 4 * before // self.total:
                report(f"  {self.n / 1e6:.0f} of {self.total / 1e6:.0f} MB")

    return Progress
