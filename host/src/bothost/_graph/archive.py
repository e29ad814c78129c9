"""The model: one zip file with a manifest and what each node learnt. It is never unpacked."""

import uuid
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec

from bothost._graph.recipe import Plan
from bothost.errors import BotError
from bothost.graph.nodes import Files
from bothost.jsonio import dumps, loads, loads_as
from bothost.parts import Blueprint

FORMAT = 1
MANIFEST = "manifest.json"
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_COMPRESSION = 20


class Manifest(msgspec.Struct):
    format: int
    model_id: str
    """A hash of all the rest, so the same bot gives the same id."""
    blueprint: Blueprint
    plan: Plan
    fingerprints: dict[str, str]
    """Of the trained nodes. Their files are under `nodes/<fingerprint>/`."""


class Archive:
    def __init__(self, zip_file: zipfile.ZipFile) -> None:
        self._zip = zip_file
        unpacked = sum(member.file_size for member in zip_file.infolist())
        if unpacked > MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to over {MAX_UNPACKED_BYTES >> 30} GB")
        if unpacked > MAX_COMPRESSION * Path(str(zip_file.filename)).stat().st_size:
            raise ValueError(f"it unpacks to over {MAX_COMPRESSION} times its size")
        content = zip_file.read(MANIFEST)
        if (found := loads(content)["format"]) != FORMAT:
            raise ValueError(f"it has format {found}, and this bothost reads format {FORMAT}")
        self.manifest = loads_as(Manifest, content)

    def is_intact(self) -> bool:
        return self._zip.testzip() is None

    def files(self, fingerprint: str) -> Files:
        folder = f"nodes/{fingerprint}/"
        names = [name for name in self._zip.namelist() if name.startswith(folder)]
        return {name.removeprefix(folder): self._zip.read(name) for name in names}


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    def unreadable(error: Exception) -> BotError:
        return BotError(
            f"{path} is not a model that bothost can open ({error}). Make one with: bothost train"
        )

    try:
        zip_file = zipfile.ZipFile(path)
    except (OSError, zipfile.BadZipFile) as error:
        raise unreadable(error) from error
    with zip_file:
        try:
            archive = Archive(zip_file)
        except (zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
            raise unreadable(error) from error
        try:
            yield archive
        except zipfile.BadZipFile as error:
            raise unreadable(error) from error


def write_archive(path: Path, manifest: Manifest, files: Mapping[str, Files]) -> None:
    """Replace the archive in one step. `files` are by fingerprint."""
    members = {MANIFEST: dumps(manifest)}
    for fingerprint, node_files in files.items():
        members |= {f"nodes/{fingerprint}/{name}": data for name, data in node_files.items()}
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with zipfile.ZipFile(draft, "w") as zip_file:
                for name, data in members.items():
                    # A bare ZipInfo has a fixed date, so the same model is the same bytes.
                    zip_file.writestr(zipfile.ZipInfo(name), data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        advice = "To keep a bot's state elsewhere, set BOTHOST_STATE to a folder."
        raise BotError(
            f"The model cannot be written to {path}: {error.strerror}. {advice}"
        ) from error
