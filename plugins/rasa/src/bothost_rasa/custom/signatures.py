"""Sign what a component stores. Its `load` may unpickle that, which would run any code in it."""

import hashlib
import hmac
import os
import secrets
from pathlib import Path

from bothost import BotError
from bothost.graph.nodes import Files
from bothost.jsonio import dumps

VARIABLE = "BOTHOST_MODEL_KEY"
KEY_FILE = "model.key"
_SIGNATURE = "signature"


class Signer:
    """Its key is in the environment, or else in the bot's state folder, and never in a model."""

    def __init__(self, state_folder: Path, owner: str) -> None:
        self._file, self._owner = state_folder / KEY_FILE, owner

    @property
    def key_id(self) -> str | None:
        return self._signature({}) if self._key else None

    def sign(self, files: Files) -> Files:
        if not files:
            return files
        if not self._key:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            # As readable as the model, since images are built by one user and run by another.
            self._file.write_text(secrets.token_hex())
        return {**files, _SIGNATURE: self._signature(files).encode()}

    def verify(self, signed: Files) -> Files:
        files = {name: content for name, content in signed.items() if name != _SIGNATURE}
        given = signed.get(_SIGNATURE, b"")
        if files and not (
            self._key and hmac.compare_digest(given, self._signature(files).encode())
        ):
            raise BotError(
                f"This model's files for {self._owner} were not trained here, and could run any "
                f"code. Train it here, or set {VARIABLE} to one secret for training and serving."
            )
        return files

    @property
    def _key(self) -> bytes:
        given = os.environ.get(VARIABLE, "").encode()
        try:
            return given or (self._file.read_bytes() if self._file.is_file() else b"")
        except OSError as error:
            raise BotError(f"{self._file} cannot be read: {error.strerror}.") from error

    def _signature(self, files: Files) -> str:
        hashes = sorted((name, hashlib.sha256(data).hexdigest()) for name, data in files.items())
        return hmac.new(self._key, dumps([self._owner, hashes]), "sha256").hexdigest()
