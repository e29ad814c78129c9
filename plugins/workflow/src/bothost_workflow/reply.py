"""A run's reply, which its nodes write in segments and which is streamed as it grows."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bothost_workflow.values import check_size


class ReplyBuilder:
    """One segment is streamed at a time, so that parallel answers do not interleave."""

    def __init__(self, send: Callable[[str, str], None]) -> None:
        self._send = send
        self._segments: list[Segment] = []
        self._unsent: deque[Segment] = deque()
        self._size = 0
        self._has_sent = False

    @property
    def text(self) -> str:
        return "".join(segment.text for segment in self._segments).lstrip("\n")

    def escaped(self, escape: Callable[[str], str]) -> str:
        """The text with all escaped that the author did not write."""
        texts = (segment.escaped or escape(segment.text) for segment in self._segments)
        return "".join(texts).lstrip("\n")

    def say(self, text: str) -> None:
        with self.segment("fastAnswer") as segment:
            segment.add(text)

    @contextmanager
    def segment(self, kind: str) -> Iterator["Segment"]:
        segment = Segment(self, kind)
        try:
            yield segment
        except BaseException:
            segment.discard()
            raise
        finally:
            segment.is_open = False
            self._flush()

    def extend(self, segment: "Segment", text: str) -> None:
        self._size += len(text)
        check_size(self._size)
        if not segment.is_placed:
            segment.is_placed = True
            self._segments.append(segment)
            self._unsent.append(segment)
        segment.pieces.append(text)
        self._flush()

    def stop_streaming(self) -> None:
        """What was sent cannot be unsent. The whole reply follows at the end, and replaces it."""
        self._send = lambda kind, text: None

    def _flush(self) -> None:
        while self._unsent:
            segment = self._unsent[0]
            for piece in segment.pieces[segment.sent :]:
                if text := piece if self._has_sent else piece.lstrip("\n"):
                    self._has_sent = True
                    self._send(segment.kind, text)
            segment.sent = len(segment.pieces)
            if segment.is_open:
                return
            self._unsent.popleft()


class Segment:
    """What one node adds to the reply."""

    def __init__(self, reply: ReplyBuilder, kind: str) -> None:
        self._reply = reply
        self.kind = kind
        self.pieces: list[str] = []
        self.sent = 0
        """How many of the pieces were streamed."""
        self.escaped: str | None = None
        """An author's text, with its values escaped for the channel."""
        self.is_open = True
        self.is_placed = False

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def add(self, text: str) -> None:
        if text:
            self._reply.extend(self, text)

    def complete(self, whole: str) -> None:
        """The pieces so far may be those of a stream that broke, and was retried."""
        if not whole.startswith(self.text):
            self.discard()
        self.add(whole.removeprefix(self.text))

    def discard(self) -> None:
        if self.sent:
            self._reply.stop_streaming()
        self.pieces, self.sent = [], 0
