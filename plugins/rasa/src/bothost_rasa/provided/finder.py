"""Import `rasa.*` from this package, where Rasa is not installed."""

import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

PORTING = "See docs/porting.md."

_CONTENTS = {
    "rasa.core.channels": "channels rest sockets",
    "rasa.core.channels.callback": "rest",
    "rasa.core.channels.channel": "channels",
    "rasa.core.channels.rest": "channels rest",
    "rasa.core.channels.socketio": "channels sockets",
    "rasa.core.constants": "constants",
    "rasa.engine.graph": "graph",
    "rasa.engine.recipes.default_recipe": "graph",
    "rasa.engine.storage.resource": "graph",
    "rasa.engine.storage.storage": "graph",
    "rasa.nlu.classifiers": "constants",
    "rasa.nlu.classifiers.classifier": "components",
    "rasa.nlu.constants": "constants",
    "rasa.nlu.extractors.extractor": "components",
    "rasa.nlu.featurizers.dense_featurizer.dense_featurizer": "components",
    "rasa.nlu.featurizers.featurizer": "components",
    "rasa.nlu.featurizers.sparse_featurizer.sparse_featurizer": "components",
    "rasa.nlu.tokenizers.tokenizer": "tokenizers",
    "rasa.nlu.tokenizers.whitespace_tokenizer": "tokenizers",
    "rasa.nlu.utils": "files",
    "rasa.shared.constants": "constants",
    "rasa.shared.core.constants": "constants",
    "rasa.shared.exceptions": "exceptions",
    "rasa.shared.nlu.constants": "constants",
    "rasa.shared.nlu.training_data.features": "messages",
    "rasa.shared.nlu.training_data.message": "messages",
    "rasa.shared.nlu.training_data.training_data": "messages",
    "rasa.shared.utils.io": "files",
    "rasa.utils.endpoints": "endpoints",
    "rasa.utils.io": "files",
}
"""Each of Rasa's modules, with those of this package whose names it has."""


class NotProvided(ModuleNotFoundError):
    def __init__(self, name: str) -> None:
        frames = reversed(traceback.extract_stack())
        user = next(f for f in frames if f.filename != __file__ and "importlib" not in f.filename)
        place = f"{user.filename}, line {user.lineno}"
        super().__init__(f"{place}, needs {name}, which bothost does not provide. {PORTING}")


class _Finder(MetaPathFinder, Loader):
    """It comes last in `sys.meta_path`, so that an installed Rasa is found first."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] != "rasa" or installed_rasa():
            return None
        # Python then looks for an unknown name of any module as a submodule, and so comes here.
        return ModuleSpec(name, self, is_package=True)

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if not _is_provided(name):
            raise NotProvided(name)
        for source in _CONTENTS.get(name, "").split():
            for key, value in vars(import_module(f"{__package__}.{source}")).items():
                if not (key.startswith("_") or isinstance(value, ModuleType)):
                    setattr(module, key, value)

        def submodule(key: str) -> ModuleType:
            """Rasa's modules import each other, so `import rasa` is often all that code does."""
            if not _is_provided(f"{name}.{key}"):
                raise AttributeError(str(NotProvided(f"{name}.{key}")))
            return import_module(f"{name}.{key}")

        vars(module)["__getattr__"] = submodule


FINDER = _Finder()


def installed_rasa() -> str | None:
    """The file of a real Rasa that has been imported."""
    return vars(sys.modules["rasa"]).get("__file__") if "rasa" in sys.modules else None


def _is_provided(name: str) -> bool:
    return any(f"{module}.".startswith(f"{name}.") for module in _CONTENTS)
