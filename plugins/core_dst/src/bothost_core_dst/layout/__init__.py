"""Read Rasa projects and `bot.yml`.

The readers of single files take what `project.read(path)` returns, and serve test files too.
"""

from bothost_core_dst.layout.annotations import parse_annotations
from bothost_core_dst.layout.files import walk
from bothost_core_dst.layout.nlu import read_nlu
from bothost_core_dst.layout.rasa import RasaLayout
from bothost_core_dst.layout.stories import read_stories

__all__ = ["RasaLayout", "parse_annotations", "read_nlu", "read_stories", "walk"]
