"""Whether a message starts a flow, and what then becomes of the active one."""

from contextlib import suppress

from bothost import BotError
from bothost.answers import Field, clauses_of, read_repair
from bothost.commands import CancelFlow, Clarify, Command, CommandRequest, StartFlow
from bothost.language import words_of
from bothost_flows.matcher import Bar, FlowMatcher
from bothost_flows.values import opening_values
from bothost_flows.wording import Wording

SHORT_ANSWER = 2
"""In words."""
_BAR_BY_RELEVANCE = [(0.7, Bar.HIGHEST), (0.55, Bar.MEDIUM)]


async def read_start(
    request: CommandRequest, matcher: FlowMatcher, bar: Bar, asked: Field | None = None
) -> list[Command]:
    text, language = request.text.strip(), matcher.context.language
    active = request.in_progress[-1] if request.in_progress else None
    clauses = clauses_of(text, language) if active else []
    # "Never mind, I want to sell my bike."
    is_dropped = bool(clauses[1:]) and (
        read_repair(text[: clauses[0][-1].end], language, asked) == CancelFlow()
    )
    if is_dropped:
        text, asked, bar = text[clauses[1][0].start :], None, Bar.LOW
    said = Wording(text, language)
    may_be_answer = bool(
        asked and not said.is_question and (asked.check.is_free_text or said.length <= SHORT_ANSWER)
    )
    bar = max(bar, _least_bar(request, matcher, said), key=lambda each: each.value)
    flows = await matcher.match(request, text, bar, may_be_answer)
    if flows and (higher := await _bar_for_documents(matcher, text)).value > bar.value:
        flows = await matcher.match(request, text, higher, may_be_answer)
    if flows and said.opens_with("cancel", "refusal"):
        # "I don't want a table" resembles "Book a table", and means the opposite.
        is_dropped |= flows[0] is active and not matcher.undoes(flows[0])
        flows = [flow for flow in flows if matcher.undoes(flow)]
    if asked and active and active in flows:
        is_story = asked.is_open(language) and words_of(text) != words_of(active.name)
        flows = [] if is_story else [active]
    commands: list[Command] = []
    if len(flows) == 1:
        is_dropped |= active not in (None, flows[0]) and said.has("correction")  # "... instead"
        commands = [StartFlow(flows[0].id), *await opening_values(text, matcher.context, flows[0])]
    elif flows:
        commands = [Clarify(tuple(flow.id for flow in flows))]
    return [CancelFlow(), *commands] if is_dropped else commands


async def _bar_for_documents(matcher: FlowMatcher, text: str) -> Bar:
    """A passage that fits is evidence against a flow: "whats a preorder" tracks no order."""
    relevance = 0.0
    for base in matcher.context.services("knowledge").values():
        with suppress(BotError):  # a flow starts while the documents are down
            relevance = max([relevance, *(p.relevance for p in await base.search(text, 1))])
    return next((bar for least, bar in _BAR_BY_RELEVANCE if relevance >= least), Bar.LOW)


def _least_bar(request: CommandRequest, matcher: FlowMatcher, said: Wording) -> Bar:
    """Higher where something else may be meant."""
    if matcher.context.language.means(said.text, "yes", "no"):
        return Bar.VERBATIM
    if request.question and said.opens_with("cancel"):
        return Bar.HIGHEST  # the active flow, and not one that cancels something else
    if matcher.context.services("knowledge"):
        if said.asks_for_facts:
            return Bar.HIGHEST
        if said.is_question or not said.has("filler"):  # with no "I" or "can", it may be a topic
            return Bar.HIGH
    return Bar.HIGH if matcher.is_for_a_rule(request) else Bar.LOW
