"""Replay all of a source."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass

from bothost import BotError
from bothost.app import Report
from bothost.turn import Model
from bothost_workbench.history.recording import ConversationFilter, Recording
from bothost_workbench.history.sources import Conversations
from bothost_workbench.masking import mask_for
from bothost_workbench.rehearsal import rehearsing
from bothost_workbench.replay.findings import Findings
from bothost_workbench.replay.player import Player
from bothost_workbench.replay.saving import TestWriter


@dataclass(frozen=True)
class Replay:
    conversations: Conversations
    recorded_parses: bool
    to_save: Collection[str]
    report: Report
    warn: Callable[[str, str], None]

    async def run(self, model: Model, findings: Findings) -> None:
        logger, once = logging.getLogger("bothost"), _once()
        logger.addFilter(once)
        try:
            async with rehearsing(model):
                await self._play_all(Player(model, self.recorded_parses), findings)
        finally:
            logger.removeFilter(once)

    async def _play_all(self, player: Player, findings: Findings) -> None:
        unsaved = set(self.to_save)
        writer = TestWriter(player.model) if self.to_save else None
        async for batch in self.conversations(ConversationFilter(self.to_save)):
            await player.read_ahead(batch)
            for recording in batch:
                if self.to_save and recording.conversation_id not in unsaved:
                    continue  # the source has it twice
                unsaved.discard(recording.conversation_id)
                if recording.problem:
                    findings.unreadable += 1
                    self.warn(recording.conversation_id, recording.problem)
                    continue
                await _play(player, recording, findings)
                if writer:
                    self.report(f"Wrote {await writer.save(recording)}")
        if unsaved:
            raise BotError(f"The source has no conversation '{min(unsaved)}'.")
        if not findings.turns:
            readable = " that can be read" if findings.unreadable else ""
            raise BotError(f"The source has no messages{readable}.")


async def _play(player: Player, recording: Recording, findings: Findings) -> None:
    number, earlier = 0, findings.different_turns
    async for played in player.play(recording):
        number += 1
        if played.differences:
            mask = mask_for(player.model, recording.events + played.new_events)
            findings.add(recording.conversation_id, number, played, mask)
    findings.turns += number
    findings.conversations += 1
    findings.different_conversations += findings.different_turns > earlier


def _once() -> Callable[[logging.LogRecord], bool]:
    """What one turn logs, thousands may log."""
    seen: set[object] = set()

    def is_new(record: logging.LogRecord) -> bool:
        was_seen = record.msg in seen
        seen.add(record.msg)
        return not was_seen

    return is_new
