"""The command generator that asks a chat model, under all of Rasa's names for one."""

import asyncio
import time
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from zoneinfo import ZoneInfo

from pydantic import PositiveFloat, PositiveInt

from bothost import BotError
from bothost.answers import Field, read_answer
from bothost.commands import (
    CannotHandle,
    Chitchat,
    Clarify,
    Command,
    CommandGenerator,
    CommandRequest,
    Error,
    FlowInfo,
    Question,
    Search,
    SetSlot,
    StartFlow,
)
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject
from bothost.masking import HIDDEN
from bothost.parts import LenientSettings, Spec
from bothost.prompts import Prompt, count_tokens, unescape
from bothost.services import ChatRequest, Embedder
from bothost.services.chat import chat_model
from bothost_flows.llm.parsing import parse_commands
from bothost_flows.llm.retrieval import FlowIndex
from bothost_flows.llm.variables import conversation, describe_flow, prompt_values

MAX_CHARACTERS = 4000
"""A longer message is left to the generators that need no model."""
FLOW_TOKENS = 12_000
FLOWS_WITHOUT_RETRIEVAL = 100
SLOW_SECONDS = 5
PAUSE_SECONDS = 20
"""After a failure that was slow in coming, so that not every turn waits for one."""
_NOTHING = ("null", "none", "undefined", "unknown", "")
_LOCAL_ENCODER = "onnx"


class FlowRetrieval(LenientSettings):
    active: bool = True
    num_flows: PositiveInt = 50
    embeddings: str | bool = True


class UserInput(LenientSettings):
    max_characters: int = -1


class GeneratorSettings(LenientSettings):
    llm: str | None = None
    timeout: PositiveFloat = 20
    """Seconds for the whole answer, retries included."""
    timezone: ZoneInfo | None = None
    user_input: UserInput = UserInput.model_construct()
    flow_retrieval: FlowRetrieval = FlowRetrieval.model_construct()
    template: str | None = None
    """The layout fills in these two: the text of `prompt_template`, and the intents of rules."""
    rule_intents: list[str] = []


class LlmCommandGenerator(CommandGenerator):
    settings: GeneratorSettings

    def prepare(self) -> None:
        settings, retrieval = self.settings, self.settings.flow_retrieval
        self._model = chat_model(self.context, settings.llm)
        self._limit = retrieval.num_flows if retrieval.active else FLOWS_WITHOUT_RETRIEVAL
        self._embedder = self._find_embedder()
        self._index: FlowIndex | None = None
        self._retry_at = 0.0
        self.is_always_asked = settings.template is not None
        if settings.template is None:
            files = {"system": "rules.jinja2", "user": "situation.jinja2"}
            folder = Path(__file__).parent
            self._prompts = {role: Prompt((folder / f).read_text()) for role, f in files.items()}
        else:
            self._prompts = {"user": Prompt(settings.template, lenient=True)}

    def _find_embedder(self) -> Embedder | None:
        name, models = self.settings.flow_retrieval.embeddings, self.context.services("models")
        embedders = {n: model for n, model in models.items() if isinstance(model, Embedder)}
        if isinstance(name, str) and name not in embedders:
            raise BotError(f"There is no embedder '{name}'. {did_you_mean(name, embedders)}")
        if not name or embedders:
            return embedders.get(next(iter(embedders)) if name is True else str(name))
        has_encoder = _LOCAL_ENCODER in self.context.registry.names("models")
        return self.context.connect("models", Spec(_LOCAL_ENCODER)) if has_encoder else None

    @cached_property
    def _sizes(self) -> dict[str, int]:
        flows = self.flows.values()
        return {f.id: count_tokens(_text_of(describe_flow(f, self.context))) for f in flows}

    async def start(self) -> None:
        if len(self._sizes) > self._limit or sum(self._sizes.values()) > FLOW_TOKENS:
            self._index = await asyncio.to_thread(FlowIndex, self.flows.values(), self._embedder)
            await self._index.embed_flows()

    @cached_property
    def _always_shown(self) -> list[FlowInfo]:
        return [flow for flow in self.flows.values() if flow.always_include_in_prompt]

    async def generate(self, request: CommandRequest) -> list[Command]:
        text, question, context = request.text, request.question, self.context
        asked = _field(question) if question else None
        if 0 <= self.settings.user_input.max_characters < len(text):
            return [Error("user_input_too_long")]
        is_secret = asked and asked.name in context.secret_slots
        if is_secret or not text.strip() or len(text) > MAX_CHARACTERS:
            return []
        may_be_plain = asked and not self.is_always_asked
        if sure := may_be_plain and await read_answer(text, context, asked, exact=True):
            return [sure]
        if not (written := parse_commands(await self._ask(request))):
            return []
        commands = await self._resolved(request, written)
        # As in a bot with no flows, a rule that knows the message comes before any model.
        intent = request.view.state.latest_message["intent"].get("name")
        is_idle_talk = all(isinstance(command, Chitchat | Search) for command in commands)
        if is_idle_talk and intent in self.settings.rule_intents:
            return [CannotHandle()]
        return commands or [CannotHandle()]

    async def _ask(self, request: CommandRequest) -> str:
        if (began := time.monotonic()) < self._retry_at:
            raise BotError("The model has just failed, and is given a pause.")
        said = await conversation(request.view)
        values = prompt_values(request, said, await self._flows_for(request, said), self.context)
        values["current_datetime"] = datetime.now().astimezone(self.settings.timezone)
        messages = [{"role": r, "content": p.render(**values)} for r, p in self._prompts.items()]
        # The rest of the turn's time is for going on without the model.
        seconds = min(self.settings.timeout, self.context.connections.limits.turn_seconds * 3 / 4)
        if self._retry_at:  # one message finds out whether the model is back
            self._retry_at = began + seconds
        try:
            async with asyncio.timeout(seconds):
                answer = await self._model.chat(ChatRequest(messages, turn=request.view))
        except (BotError, TimeoutError) as error:
            is_slow = time.monotonic() - began >= min(SLOW_SECONDS, seconds)
            self._retry_at = time.monotonic() + PAUSE_SECONDS if is_slow else 0
            raise BotError(
                str(error) or f"The model took over {seconds:g} s ('timeout')."
            ) from None
        self._retry_at = 0
        return answer.text

    async def _flows_for(self, request: CommandRequest, said: list[JsonObject]) -> list[FlowInfo]:
        """Those in progress, and those that the user may start and is likeliest to mean."""

        def startable(flows: Iterable[FlowInfo]) -> Iterable[FlowInfo]:
            return (flow for flow in flows if request.can_start(flow.id))

        if self._index is None:
            shown = {flow.id: flow for flow in startable(self.flows.values())}
        else:
            self.context.bot.spawn(self._index.embed_flows())  # if that has failed so far
            shown = {flow.id: flow for flow in startable(self._always_shown)}
            limit, tokens = len(shown) + self._limit, FLOW_TOKENS
            texts = [message["content"] for message in said]
            best = startable(await self._index.ranked(texts[-1]))
            # "The second one" and "yes, do that" mean nothing without what came before.
            earlier = await self._index.ranked(" ".join(texts[-3:-1])) if texts[1:] else []
            part = max(1, self._limit // 5)
            for flow in chain(islice(best, part), islice(startable(earlier), part), best):
                if len(shown) == limit or tokens < 0:
                    break
                tokens -= 0 if flow.id in shown else self._sizes[flow.id]
                shown[flow.id] = flow
        return [*(shown | {flow.id: flow for flow in request.in_progress}).values()]

    async def _resolved(self, request: CommandRequest, written: list[Command]) -> list[Command]:
        """Without the flows and slots that the model has made up."""
        flows = {**self.flows, **{flow.id: flow for flow in request.in_progress}}
        started = _known([c.flow for c in written if isinstance(c, StartFlow)], flows)
        in_reach = [*request.in_progress, *(flows[name] for name in started)]
        questions = {slot: each for flow in in_reach for slot, each in flow.questions.items()}
        questions |= {request.question.slot: request.question} if request.question else {}
        commands: list[Command] = [StartFlow(name) for name in started]
        for command in written:
            match command:
                case SetSlot(name, text):
                    for slot in _known([name], questions):
                        commands += await self._set_slot(request, questions[slot], text)
                case Clarify(options):
                    commands.append(Clarify(tuple(_known(options, flows))))
                case _ if not isinstance(command, StartFlow):
                    commands.append(command)
        return commands

    async def _set_slot(
        self, request: CommandRequest, question: Question, text: str
    ) -> list[SetSlot]:
        slot, field = question.slot, _field(question)
        text = text if text in request.text else unescape(text)
        words = [str(choice) for choice in question.check.choices or ()]
        words += request.text.replace(".", " ").replace(",", " ").split()
        # "None" may be a choice, or the user's own answer.
        if text.casefold() in _NOTHING and text.casefold() not in map(str.casefold, words):
            is_cleared = text.casefold() in ("null", "none")
            is_filled = request.view.state.slots[slot] is not None
            return [SetSlot(slot, None)] if is_cleared and is_filled else []
        if HIDDEN in text and HIDDEN not in request.text:
            return []
        typed = await read_answer(text, self.context, field, exact=True)  # such as "$50"
        return [typed if isinstance(typed, SetSlot) else SetSlot(slot, text)]


def _field(question: Question) -> Field:
    return Field(question.slot, question.check)


def _text_of(flow: JsonObject) -> str:
    slots = (slot["summary"] for slot in flow["slots"])
    return " ".join([flow["name"], flow["description"], *flow["examples"], *slots])


def _known(written: Iterable[str], names: Iterable[str]) -> list[str]:
    """Those that exist, spelt as they are declared."""
    declared = {name.casefold(): name for name in names} | {name: name for name in names}
    found = (declared.get(name) or declared.get(name.casefold()) for name in written)
    return list(dict.fromkeys(filter(None, found)))
