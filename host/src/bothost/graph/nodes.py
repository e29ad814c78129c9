"""The nodes of the train graph and the predict graph."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Set
from typing import ClassVar, Protocol

from bothost.bot import BotPart
from bothost.messages import Message
from bothost.parts import LenientSettings
from bothost.training_data import NluData, StoryGraph

Files = Mapping[str, bytes]
"""What a node learnt, by file name. Never pickle: opening a model must not run code."""


class TrainingData(Protocol):
    """What a node trains on. Reading something that is not among its `needs` raises."""

    @property
    def nlu(self) -> NluData: ...

    @property
    def stories(self) -> StoryGraph: ...

    @property
    def report(self) -> Callable[[str], None]:
        """Tells the user what is going on, in one line."""

    def messages(self) -> list[Message]:
        """The examples of `nlu`, processed by the components that this node depends on."""


class Node(BotPart):
    """A component or a policy.

    `train` is skipped while the node's code, settings, inputs and `external_inputs` are unchanged.
    So it must learn from `data` alone, and read `self.context.domain` only in `load` or later.
    """

    settings: LenientSettings

    needs: Set[str] = frozenset()
    """Training data (`nlu`, `stories`), and what earlier components give, such as `tokens`."""
    gives: Set[str] = frozenset()
    suppliers: ClassVar[Mapping[str, str]] = {}
    """For a need that no earlier component meets, the component to add."""
    upstream: "list[Component]"
    """The earlier components that give what this node needs. They are loaded before it."""

    def external_inputs(self) -> object:
        """Any other JSON that the result of training depends on, such as a file's hash."""
        return None

    def check(self, data: TrainingData) -> None:
        """For `bothost validate`: record the mistakes that `train` would find."""

    def train(self, data: TrainingData) -> Files:
        """Learn, and return all that `load` needs. A node without this method is not trained."""
        return {}

    def load(self, files: Files) -> None:
        """Get ready to work, from what `train` returned. Download nothing."""

    @property
    def trains(self) -> bool:
        return type(self).train is not Node.train


class Component(Node, ABC):
    """One step of understanding a message."""

    @abstractmethod
    def process(self, messages: list[Message]) -> Awaitable[None] | None:
        """Add to each message of a batch.

        A plain `def` runs in the model's one worker thread. Use `async def` for network calls.
        """
