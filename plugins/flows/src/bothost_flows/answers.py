"""The generator that is asked last. It needs no LLM, and would rather abstain than guess."""

from functools import cached_property

from bothost.answers import Field, read_answer, read_repair
from bothost.commands import (
    CancelFlow,
    Command,
    CommandGenerator,
    CommandRequest,
    HumanHandoff,
    Question,
    SetSlot,
)
from bothost_flows.matcher import Bar, FlowMatcher
from bothost_flows.starts import read_start
from bothost_flows.values import Mentions, asks_for_a_person, nearest_choice
from bothost_flows.wording import Wording


class AnswerReader(CommandGenerator):
    @cached_property
    def _matcher(self) -> FlowMatcher:
        return self.context.model.parts_of(FlowMatcher)[0]

    async def generate(self, request: CommandRequest) -> list[Command]:
        text, language = request.text, self.context.language
        if request.commands or not text.strip():
            return []
        if request.question:
            return await _Reply(request, request.question, self._matcher).commands()
        repair = read_repair(text, language)
        bar = Bar.HIGHEST if repair else Bar.LOW  # the bot may have a flow for just those words
        is_possible = request.in_progress or isinstance(repair, HumanHandoff)
        found = await read_start(request, self._matcher, bar)
        return found or ([repair] if repair and is_possible else [])


class _Reply:
    """A message that comes while a question is open."""

    def __init__(self, request: CommandRequest, question: Question, matcher: FlowMatcher) -> None:
        self._request, self._question, self._matcher = request, question, matcher
        self._context, self._language = matcher.context, matcher.context.language
        self._said = Wording(request.text.strip(), self._language)
        self._slots = request.view.state.slots
        self._asked = self._field(question)
        questions = request.in_progress[-1].questions if request.in_progress else {}
        hidden = {question.slot, *self._context.secret_slots}
        self._others = {slot: each for slot, each in questions.items() if slot not in hidden}

    async def commands(self) -> list[Command]:
        said, asked = self._said, self._asked
        given = [slot for slot in self._others if self._slots[slot] is not None]
        passed = [slot for slot in self._request.answered if slot in given]
        ordered = [*(slot for slot in given if slot not in passed), *passed]
        earlier = [self._field(self._others[slot]) for slot in ordered]
        command = await read_answer(said.text, self._context, asked, earlier)
        if asked.name in self._context.secret_slots:  # it must reach no other part
            return [command or SetSlot(asked.name, said.text)]
        if command and (not isinstance(command, SetSlot) or said.length == 1):
            return [command]
        mentions = Mentions(said.text, self._context)
        told = await self._values(mentions)
        if isinstance(command, SetSlot) and self._stands(command, told, mentions):
            return [*{each.name: each for each in [command, *told]}.values()]
        if told and not said.is_question and (told[1:] or said.is_correction):
            return [*told]
        if found := await read_start(self._request, self._matcher, self._bar(), asked):
            return found
        if self._cancels():
            return [CancelFlow()]
        # "Can you do Friday?" answers, and "Are you open on Friday?" does not.
        if told and (not said.is_question or said.unknown_words <= len(told)):
            return [*told]
        return self._whole()

    async def _values(self, mentions: Mentions) -> list[SetSlot]:
        """Only a correction, or the reply to a confirmation, changes earlier answers."""
        said, asked = self._said, self._question
        is_name = asks_for_a_person(asked, self._language)
        if asked.check.is_free_text and not (is_name and said.length > 1):
            return []  # an address or a story has numbers and days of its own
        may_change = said.is_correction or asked.check.type == "boolean"
        others = [q for q in self._others.values() if may_change or self._slots[q.slot] is None]
        told = await mentions.values([asked, *others], asked)
        told = [c for c in told if c.name == asked.slot or c.value != self._slots[c.name]]
        if is_name and told and all(c.name != asked.slot for c in told):
            if name := Wording(mentions.rest(), self._language).as_name():
                return [*told, SetSlot(asked.slot, name)]
            return told if said.is_correction or said.has("filler") else []  # not "Tom Friday"
        return told

    def _stands(self, command: SetSlot, told: list[SetSlot], mentions: Mentions) -> bool:
        if command.name == self._asked.name:
            return not mentions.has_other_unit(self._question)
        # A correction that reads as a number or a day is not meant for a name.
        return not (told and self._others[command.name].check.is_free_text)

    def _bar(self) -> Bar:
        """The more messages could answer the question, the more a request has to stand out."""
        said = self._said
        if self._asked.is_open(self._language):
            return Bar.HIGHEST if said.is_question or said.is_correction else Bar.VERBATIM
        return Bar.HIGH if self._asked.check.is_free_text and not said.is_question else Bar.MEDIUM

    def _cancels(self) -> bool:
        """As "Cancel the booking" does. "Exit 5" may be an address."""
        said, asked = self._said, self._asked
        if asked.is_open(self._language) or (asked.check.is_free_text and not said.has("filler")):
            return False
        if said.is_question or not said.opens_with("cancel"):
            return False
        return not any(map(self._matcher.undoes, self._request.in_progress[-1:]))

    def _whole(self) -> list[Command]:
        """The message as the answer, which the question's check may yet refuse with a reason."""
        said, question = self._said, self._question
        is_for_a_rule = self._matcher.is_for_a_rule(self._request)
        if self._asked.is_open(self._language):
            is_aside = said.is_question and (is_for_a_rule or self._context.services("knowledge"))
        else:
            is_aside = said.is_question or is_for_a_rule
        text = said.as_name() if asks_for_a_person(question, self._language) else said.text
        if is_aside or not text:
            return []
        return [SetSlot(question.slot, nearest_choice(text, question.check) or text)]

    def _field(self, question: Question) -> Field:
        return Field(
            question.slot, question.check, self._slots[question.slot], question.description
        )
