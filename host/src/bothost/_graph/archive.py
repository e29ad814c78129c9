"""The model: one zip file with a manifest and what each node learnt. It is never unpacked."""

import uuid
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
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
_HEADER_BYTES = 30 + 46  # before a file, and in the directory
_END_BYTES = 22
_GZIP = b"\x1f\x8b"


class Manifest(msgspec.Struct):
    format: int
    model_id: str
    """A hash of all the rest, so the same bot gives the same id."""
    blueprint: Blueprint
    plan: Plan
    fingerprints: dict[str, str]
    """Of the trained nodes. Their files are under `nodes/<fingerprint>/`."""
    checksums: dict[str, int] | None = None
    """The CRC-32 of each of those files. Version 0.1 wrote none."""


class Archive:
    """All of an archive, read and checked, so that damage shows before any of it is used."""

    def __init__(self, zip_file: zipfile.ZipFile, size: int) -> None:
        listed = zip_file.infolist()
        unpacked = sum(member.file_size for member in listed)
        if unpacked > MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to over {MAX_UNPACKED_BYTES >> 30} GB")
        if unpacked > MAX_COMPRESSION * size:
            raise ValueError(f"it unpacks to over {MAX_COMPRESSION} times its size")
        content = zip_file.read(MANIFEST)
        if (found := loads(content)["format"]) != FORMAT:
            raise ValueError(f"it has format {found}, and this bothost reads format {FORMAT}")
        self.manifest = loads_as(Manifest, content)
        members = [m for m in listed if m.filename != MANIFEST and not m.is_dir()]
        self._files = {member.filename: zip_file.read(member) for member in members}

        # Zip checks each file that its directory lists, but not the directory.
        if self.manifest.checksums is not None:
            is_whole = self.manifest.checksums == {m.filename: m.CRC for m in members}
        else:
            headers = sum(_HEADER_BYTES + 2 * len(m.filename.encode()) for m in listed)
            is_whole = unpacked + headers + _END_BYTES == size
        if not is_whole:
            raise ValueError("some of its files are missing or changed")

    def files(self, fingerprint: str) -> Files:
        folder = f"nodes/{fingerprint}/"
        names = [name for name in self._files if name.startswith(folder)]
        return {name.removeprefix(folder): self._files[name] for name in names}


def read_archive(path: Path) -> Archive:
    with suppress(OSError), path.open("rb") as file:
        if file.read(2) == _GZIP:
            raise BotError(
                f"{path} is a gzip archive, such as a model that Rasa has trained, which bothost "
                "cannot run. Train the same project with 'bothost train', and use that model."
            )
    try:
        with zipfile.ZipFile(path) as zip_file:
            return Archive(zip_file, path.stat().st_size)
    except Exception as error:  # zipfile and its decompressors raise a dozen kinds
        cause = str(error)[:200] or "it is cut short"
        raise BotError(
            f"{path} is damaged, or not a model that bothost can open ({cause}). "
            "Make one with: bothost train"
        ) from error


def write_archive(path: Path, manifest: Manifest, files: Mapping[str, Files]) -> None:
    """Replace the archive in one step. `files` are by fingerprint."""
    members: dict[str, bytes] = {}
    for fingerprint, node_files in files.items():
        members |= {f"nodes/{fingerprint}/{name}": data for name, data in node_files.items()}
    checksums = {name: zlib.crc32(data) for name, data in members.items()}
    members = {MANIFEST: dumps(msgspec.structs.replace(manifest, checksums=checksums)), **members}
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
