"""The generator that is asked last: it takes a message as the answer, whole."""

from bothost.commands import (
    CancelFlow,
    Command,
    CommandGenerator,
    CommandRequest,
    SetSlot,
    SkipQuestion,
)


class AnswerReader(CommandGenerator):
    async def generate(self, request: CommandRequest) -> list[Command]:
        text, language = request.text, self.context.language
        if request.question is None or request.commands:
            return []
        if language.means(text, "cancel"):
            return [CancelFlow()]
        if language.means(text, "skip"):
            return [SkipQuestion()]
        return [] if language.is_question(text) else [SetSlot(request.question.slot, text)]
