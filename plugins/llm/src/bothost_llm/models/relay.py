"""Keep a stream whole across retries and fallbacks."""

from bothost.services.chat import OnDelta


class Relay:
    """Passes on deltas. A retry goes on where the stream broke, if it says the same up to there."""

    def __init__(self, on_delta: OnDelta | None) -> None:
        self._on_delta = on_delta
        self._sent: list[str] = []

    def next_attempt(self) -> OnDelta | None:
        on_delta, expected = self._on_delta, "".join(self._sent)
        if on_delta is None:
            return None

        def deliver(piece: str) -> None:
            nonlocal expected
            repeated, new = piece[: len(expected)], piece[len(expected) :]
            if not expected.startswith(repeated):
                self._on_delta = None
            expected = expected[len(repeated) :]
            if new and self._on_delta:
                self._sent.append(new)
                on_delta(new)

        return deliver
