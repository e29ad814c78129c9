"""The generator that is asked last. It needs no LLM, and would rather abstain than guess."""

import re
from functools import cached_property

from bothost.answers import Field, clauses_of, pattern_of, read_answer, read_repair
from bothost.commands import (
    CancelFlow,
    Clarify,
    Command,
    CommandGenerator,
    CommandRequest,
    HumanHandoff,
    Question,
    SetSlot,
    StartFlow,
)
from bothost.language import LONGEST_ANSWER, words_of
from bothost.parts import Context
from bothost_flows.matcher import Bar, FlowMatcher
from bothost_flows.values import Mentions, asks_for_a_person, nearest_choice, opening_values

_MARKERS = frozenset({"correction", "second_thought"})
_ASIDES = frozenset({"filler", "polite", "second_thought", "no"})
_LIKE_A_NAME = re.compile("[A-Z][a-z]{2,}")
"""Such as Will."""
_NO_NAME = re.compile(r"\b\d|[?？]")


class AnswerReader(CommandGenerator):
    @cached_property
    def _matcher(self) -> FlowMatcher:
        return self.context.model.parts_of(FlowMatcher)[0]

    async def generate(self, request: CommandRequest) -> list[Command]:
        if request.commands or not request.text.strip():
            return []
        reading = _Reading(request, self.context, self._matcher)
        return await (reading.reply(request.question) if request.question else reading.opening())


class _Reading:
    def __init__(self, request: CommandRequest, context: Context, matcher: FlowMatcher) -> None:
        self._request, self._context, self._matcher = request, context, matcher
        self._text, self._language = request.text.strip(), context.language
        self._active = request.in_progress[-1] if request.in_progress else None

    async def opening(self) -> list[Command]:
        repair = read_repair(self._text, self._language)
        if repair and (self._active or isinstance(repair, HumanHandoff)):
            # The bot may have a flow for just these words.
            return await self._start(Bar.HIGHEST) or [repair]
        is_mere_reply = repair or self._language.means(self._text, "yes", "no")
        return await self._start(Bar.HIGHEST if is_mere_reply else Bar.LOW)

    async def reply(self, question: Question) -> list[Command]:
        text, asked = self._text, self._field(question)
        earlier = [self._field(each) for each in self._questions if self._is_answered(each)]
        command = await read_answer(text, self._context, asked, earlier)
        if command and (not isinstance(command, SetSlot) or len(words_of(text)) == 1):
            return [command]
        mentions = Mentions(text, self._context)
        told = await self._told(mentions, question)
        is_question = self._language.is_question(text)
        # A correction that reads as a number or a day is not meant for a name.
        if isinstance(command, SetSlot) and not (told and self._is_free_text(command.name)):
            is_counted = command.name == question.slot and question.check.type != "date"
            if not (is_counted and mentions.has_other_unit(question)):
                return [*({command.name: command} | {each.name: each for each in told}).values()]
        if told and not is_question and (len(told) > 1 or self._is_marked):
            return [*told]
        if asked.is_open(self._language):  # a story may be about anything
            bar = Bar.HIGHEST if is_question or self._is_marked else Bar.VERBATIM
        else:
            bar = Bar.HIGH if question.check.is_free_text and not is_question else Bar.MEDIUM
        if found := await self._start(bar, asked):
            return found
        # "Cancel the booking" is no name, though "Exit 5" may be an address.
        is_sentence = not question.check.is_free_text or self._has("filler")
        if is_sentence and not asked.is_open(self._language) and self._gives_up(text, "cancel"):
            is_ambiguous = is_question or (self._active and self._matcher.undoes(self._active))
            return [] if is_ambiguous else [CancelFlow()]
        if told and (not is_question or self._unknown_words() <= len(told)):
            return [*told]
        if asked.is_open(self._language):
            is_aside = is_question and (self._has_knowledge or self._is_for_a_rule)
        else:
            is_aside = is_question or self._is_for_a_rule
        if asks_for_a_person(question, self._language) and not (text := self._name_in(text)):
            return []
        # What fails the question's check is refused with the reason.
        value = nearest_choice(text, question.check) or text
        return [] if is_aside else [SetSlot(question.slot, value)]

    async def _start(self, bar: Bar, asked: Field | None = None) -> list[Command]:
        """A flow, in place of the active one if the message also drops that."""
        text, language = self._text, self._language
        clauses = clauses_of(text, language)
        cut = clauses[0][-1].end if self._active and len(clauses) > 1 else 0
        drops: list[Command] = []
        if cut and read_repair(text[:cut], language, asked) == CancelFlow():
            text, drops, asked, bar = text[cut:], [CancelFlow()], None, Bar.LOW
        bars = [bar]
        is_follow_up = text.casefold().startswith(tuple(language.words["hesitation_start"]))
        if self._has_knowledge and (language.is_question(text) or is_follow_up):
            # "How much leave do I get?" is no request, though "Can I take leave?" may be.
            is_for_facts = is_follow_up or language.is_question(text.rstrip("?？"))
            bars.append(Bar.HIGHEST if is_for_facts else Bar.HIGH)
        # With no "I" or "can" in it, "sick leave" is as likely a topic to look up.
        if self._is_for_a_rule or (self._has_knowledge and not self._has("filler")):
            bars.append(Bar.HIGH)
        gives_up = self._gives_up(text, "cancel", "refusal")
        if asked and self._gives_up(text, "cancel"):
            bars.append(Bar.HIGHEST)  # it is more likely about the active flow
        may_be_answer = asked is not None and not language.is_question(text)
        may_be_answer &= len(words_of(text)) < 3 or bool(asked and asked.check.is_free_text)
        bar = max(bars, key=lambda each: each.value)
        flows = await self._matcher.match(self._request, text, bar, may_be_answer)
        if gives_up:
            # "Cancel my table" resembles "Book a table", and means the opposite.
            is_leaving = self._active in flows[:1] and not self._matcher.undoes(flows[0])
            flows = [flow for flow in flows if self._matcher.undoes(flow)]
            drops = drops or [CancelFlow()] * (is_leaving and not flows)
        if asked and self._active in flows:
            is_story = asked.is_open(language) and words_of(text) != words_of(flows[0].name)
            flows = [] if is_story else [flow for flow in flows if flow is self._active]
        if len(flows) != 1:
            return drops or [Clarify(tuple(flow.id for flow in flows))] * bool(flows)
        if self._active and flows[0] is not self._active and self._has("correction"):
            drops = [CancelFlow()]  # "Sell my bike instead"
        told = await opening_values(text, self._context, flows[0])
        return [*drops, StartFlow(flows[0].id), *told]

    async def _told(self, mentions: Mentions, asked: Question) -> list[SetSlot]:
        """The values in a longer answer. Only a correction or a confirmation changes old ones."""
        is_name = asks_for_a_person(asked, self._language)
        if asked.check.is_free_text and not (is_name and words_of(self._text)[1:]):
            return []  # an address or a story has numbers and days of its own
        may_change = self._is_marked or asked.check.type == "boolean"
        others = [each for each in self._questions if each.slot != asked.slot]
        others = [each for each in others if may_change or not self._is_answered(each)]
        told = await mentions.values([asked, *others], asked)
        slots = self._request.view.state.slots
        told = [c for c in told if c.name == asked.slot or c.value != slots[c.name]]
        if is_name and told and all(c.name != asked.slot for c in told):
            if name := self._name_in(mentions.rest()):
                return [*told, SetSlot(asked.slot, name)]
            return told if self._is_marked or self._has("filler") else []
        return told

    def _name_in(self, text: str) -> str:
        """A person's name, without "it's" and "please". "Yes" and "what?" are none."""
        phrases = [phrase for clause in clauses_of(text, self._language) for phrase in clause]
        kept = [
            phrase
            for phrase in phrases
            if not phrase.lists & {*_ASIDES, "yes", "after_yes"}
            or (
                phrase.lists == {"filler"}
                and _LIKE_A_NAME.fullmatch(text, phrase.start, phrase.end)
            )
        ]
        if _NO_NAME.search(text) or self._language.means(text, "yes", "no", "polite"):
            return ""
        if not kept:
            return "" if phrases[1:] else text
        # In Chinese a name may begin or end with any character.
        is_whole = len(words_of(text)) <= 3 and not text.isascii() and " " not in text
        return text if is_whole else text[kept[0].start : kept[-1].end]

    def _gives_up(self, text: str, *lists: str) -> bool:
        """Whether the first thing that it says is in one of the lists."""
        phrases = (phrase for clause in clauses_of(text, self._language) for phrase in clause)
        first = next((p for p in phrases if not p.lists & (_ASIDES - {"no"})), None)
        words = [word for name in lists for word in self._language.words[name]]
        found = pattern_of(words).search(text, 0, LONGEST_ANSWER)
        return bool(first and found and found.start() < first.end)

    @cached_property
    def _questions(self) -> list[Question]:
        """Those of the active flow, with the answered ones last and in their order."""
        questions = self._active.questions if self._active else {}
        order = {slot: place for place, slot in enumerate(self._request.answered, 1)}
        public = (q for q in questions.values() if q.slot not in self._context.secret_slots)
        return sorted(public, key=lambda question: order.get(question.slot, 0))

    def _is_answered(self, question: Question) -> bool:
        return self._request.view.state.slots[question.slot] is not None

    def _is_free_text(self, slot: str) -> bool:
        return any(each.slot == slot and each.check.is_free_text for each in self._questions)

    def _field(self, question: Question) -> Field:
        value = self._request.view.state.slots[question.slot]
        return Field(question.slot, question.check, value, question.description)

    @cached_property
    def _lists(self) -> list[frozenset[str]]:
        return [p.lists for clause in clauses_of(self._text, self._language) for p in clause]

    def _has(self, *lists: str) -> bool:
        return any(not each.isdisjoint(lists) for each in self._lists)

    def _unknown_words(self) -> int:
        return sum(not each for each in self._lists)

    @property
    def _is_marked(self) -> bool:
        return self._has(*_MARKERS) or any("no" in each for each in self._lists[:1])

    @property
    def _is_for_a_rule(self) -> bool:
        return self._matcher.is_for_a_rule(self._request)

    @property
    def _has_knowledge(self) -> bool:
        return bool(self._context.services("knowledge"))
