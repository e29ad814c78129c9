"""Let pip install the whole workspace from a checkout, though no member is on a registry.

While pip resolves, the members are named by their folders. The wheel keeps their plain names, and
their wheels are written beside it. `.ci/check_install.py` tests this.
"""

import re
from pathlib import Path

from hatchling.build import build_editable, build_sdist, get_requires_for_build_editable
from hatchling.builders.wheel import WheelBuilder

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

ROOT = Path(__file__).resolve().parent
MEMBERS = [ROOT / "host", *(path.parent for path in sorted(ROOT.glob("plugins/*/pyproject.toml")))]


def prepare_metadata_for_build_wheel(metadata_directory, config_settings=None):
    root = WheelBuilder(str(ROOT))
    text = root.config.core_metadata_constructor(root.metadata)
    for folder in MEMBERS:
        name = WheelBuilder(str(folder)).metadata.name
        text = re.sub(rf"(?m)^Requires-Dist: {name}(?=;|$)", rf"\g<0> @ {folder.as_uri()} ", text)
    info = Path(metadata_directory, f"{root.artifact_project_id}.dist-info")
    info.mkdir()
    (info / "METADATA").write_text(text, "utf-8")
    return info.name


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    for folder in [*MEMBERS, ROOT]:
        [wheel] = WheelBuilder(str(folder)).build(directory=wheel_directory, versions=["standard"])
    return Path(wheel).name
