"""The generator that is asked last: it reads a message as an answer or a repair, with no model."""

from bothost.answers import Field, read_answer
from bothost.commands import Command, CommandGenerator, CommandRequest, SetSlot


class AnswerReader(CommandGenerator):
    async def generate(self, request: CommandRequest) -> list[Command]:
        text, question = request.text, request.question
        if request.commands:
            return []
        asked = question and Field(question.slot, question.check)
        if command := await read_answer(text, self.context, asked):
            return [command]
        is_answer = question and not self.context.language.is_question(text)
        return [SetSlot(question.slot, text)] if question and is_answer else []
