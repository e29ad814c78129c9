"""Take each recorded turn again, from the state in which the recording had it."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from functools import cache

from bothost import Proposal, Turn
from bothost.app import intercept
from bothost.dialogue import State
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.turn import Model
from bothost_core_dst.reminders import is_external
from bothost_core_dst.tracker import tracker_of
from bothost_workbench.history.recording import Exchange, Recording, exchanges
from bothost_workbench.replay import comparison
from bothost_workbench.replay.comparison import Difference
from bothost_workbench.replay.playback import NotRecorded, Playback
from bothost_workbench.testing.parses import parse_all


@dataclass
class PlayedTurn:
    exchange: Exchange
    before: State
    after: State
    """As recorded."""
    differences: list[Difference]
    stand_ins: list[tuple[str, Sequence[Event]]]
    choices: list[tuple[str, Proposal | None]]
    new_events: list[Event]


class Player:
    """Takes over a started model whenever it plays."""

    def __init__(
        self, model: Model, recorded_parses: bool, playback: type[Playback] = Playback
    ) -> None:
        self.model = model
        self.output_name = cache(self._output_name)
        self._recorded_parses = recorded_parses
        pipeline = model.context.blueprint.pipeline
        self.commands_need_llm = any(spec.type.endswith("LLMCommandGenerator") for spec in pipeline)
        self._recorded_commands = recorded_parses or self.commands_need_llm
        self._playback = playback(model)
        self._parsed_ahead: dict[str, JsonObject] = {}

    async def read_ahead(self, recordings: list[Recording]) -> None:
        """Understand their messages together. One that fails is tried again in its turn."""
        said = (e for recording in recordings for e in recording.events if e["event"] == "user")
        texts = [text for message in said if (text := self._text_to_parse(message)) is not None]
        parses = zip(texts, await parse_all(self.model, texts), strict=True)
        self._parsed_ahead = {text: parsed for text, parsed in parses if isinstance(parsed, dict)}

    async def play(self, recording: Recording) -> AsyncIterator[PlayedTurn]:
        log, past = recording.events, self.model.scratch_turn(recording.conversation_id)
        for exchange in exchanges(log):
            await past.record(*log[len(past.new_events) : exchange.start])
            start = past.following()
            start.channel = exchange.message.get("input_channel") or recording.channel
            start.output_name = self.output_name(start.channel)
            await past.record(*exchange.events)
            yield await self._play_turn(exchange, start, past.state)

    async def _play_turn(self, exchange: Exchange, start: Turn, after: State) -> PlayedTurn:
        turn = await start.fork()
        turn.actions_run, turn.rejected = [], set()
        found: list[Difference] = []

        async def hear() -> None:
            # Not `receive`, which would expire the session by today's clock.
            message = exchange.message
            if (text := self._text_to_parse(message)) is not None:
                parsed = self._parsed_ahead.get(text) or await turn.understand(text)
                found.extend(comparison.parse_differences(exchange.parsed, parsed))
                message = {**message, "parse_data": parsed}
            if self._recorded_commands and exchange.commands is not None:
                parsed = {**message["parse_data"], "commands": exchange.commands}
                message = {**message, "parse_data": parsed}
            await tracker_of(turn).hear(turn, message)
            found.extend(comparison.command_differences(exchange, Exchange(0, turn.new_events)))

        playback = self._playback
        playback.cue(exchange)
        intercept(self.model, playback)
        try:
            await turn.respond(hear())
        except NotRecorded as missing:
            found += comparison.action_differences(exchange, turn, playback.reasons, str(missing))
        else:
            found += comparison.action_differences(exchange, turn, playback.reasons)
            found += comparison.slot_differences(after, turn.state)
            found += await comparison.reply_differences(exchange, start, turn)
        return PlayedTurn(
            exchange, start.state, after, found, playback.given, playback.choices, turn.new_events
        )

    def _text_to_parse(self, message: Event) -> str | None:
        if self._recorded_parses or is_external(message) or message.get("text") is None:
            return None
        return str(message["text"]).strip()

    def _output_name(self, channel: str | None) -> str | None:
        registry = self.model.context.registry
        is_offered = channel and channel in registry.names("channels")
        return (
            registry.load("channels", str(channel)).output_name if is_offered else None
        ) or channel
