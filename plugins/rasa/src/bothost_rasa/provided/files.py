"""Rasa's helpers for files."""

import hashlib
import json
import pickle
import re
import warnings
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from bothost.documents import expand_variables
from bothost_rasa.provided.exceptions import FileIOException, FileNotFoundException

DEFAULT_ENCODING = "utf-8"


def read_file(filename: str | Path, encoding: str = DEFAULT_ENCODING) -> str:
    try:
        return Path(filename).read_text(encoding)
    except FileNotFoundError as error:
        raise FileNotFoundException(f"There is no file {Path(filename).absolute()}.") from error
    except UnicodeError as error:
        raise FileIOException(f"{filename} is not {encoding} text.") from error


def write_text_file(
    content: str, file_path: str | Path, encoding: str = DEFAULT_ENCODING, append: bool = False
) -> None:
    with Path(file_path).open("a" if append else "w", encoding=encoding) as file:
        file.write(content)


def write_to_file(filename: str | Path, text: Any) -> None:
    write_text_file(str(text), filename)


def read_json_file(filename: str | Path) -> Any:
    try:
        return json.loads(read_file(filename))
    except ValueError as error:
        raise FileIOException(f"{filename} is not valid JSON: {error}") from error


def json_to_string(obj: Any, **options: Any) -> str:
    return json.dumps(obj, **{"indent": 2, "ensure_ascii": False, **options})


def write_json_to_file(filename: str | Path, obj: Any, **options: Any) -> None:
    write_text_file(json_to_string(obj, **options), filename)


dump_obj_as_json_to_file = write_json_to_file


def read_yaml(content: str, reader_type: str | list[str] = "safe") -> Any:
    return expand_variables(YAML(typ=reader_type, pure=True).load(content)) or {}


def read_yaml_file(filename: str | Path, reader_type: str | list[str] = "safe") -> Any:
    return read_yaml(read_file(filename), reader_type)


read_config_file = read_yaml_file


def write_yaml(data: Any, target: Any, should_preserve_key_order: bool = False) -> None:
    YAML().dump(data, Path(target) if isinstance(target, str) else target)


def pickle_dump(filename: str | Path, obj: Any) -> None:
    Path(filename).write_bytes(pickle.dumps(obj))


def pickle_load(filename: str | Path) -> Any:
    return pickle.loads(Path(filename).read_bytes())


def create_directory(directory_path: str | Path) -> None:
    Path(directory_path).mkdir(parents=True, exist_ok=True)


def create_directory_for_file(file_path: str | Path) -> None:
    create_directory(Path(file_path).parent)


def list_directory(path: str) -> list[str]:
    """All that is in a folder, at any depth, and not hidden. A file lists itself."""
    if not (start := Path(path)).exists():
        raise ValueError(f"There is no file or folder {start.absolute()}.")
    return [path] if start.is_file() else sorted(map(str, start.rglob("[!.]*")))


def list_files(path: str) -> list[str]:
    return [name for name in list_directory(path) if Path(name).is_file()]


def list_subdirectories(path: str) -> list[str]:
    return [str(entry) for entry in Path(path).glob("[!.]*") if entry.is_dir()]


def get_text_hash(text: str, encoding: str = DEFAULT_ENCODING) -> str:
    return hashlib.md5(text.encode(encoding), usedforsecurity=False).hexdigest()


def is_url(resource_name: str) -> bool:
    return re.match(r"(https?|ftp|file)://\S", resource_name) is not None


def raise_warning(message: str, category: type[Warning] | None = None, **_: Any) -> None:
    warnings.warn(message, category, stacklevel=2)


def raise_deprecation_warning(message: str, **_: Any) -> None:
    warnings.warn(message, FutureWarning, stacklevel=2)
