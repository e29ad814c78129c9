"""Commands from intents and entities, and the choice between flows and rules."""

from functools import cached_property
from typing import Any

from bothost import Component, Message, stack
from bothost.commands import Command, CommandGenerator, CommandRequest, FlowInfo, SetSlot, StartFlow
from bothost.jsonio import JsonObject
from bothost.parts import LenientSettings, Settings
from bothost_core_dst.layout.shapes import Names, as_list
from bothost_core_dst.mappings import entity_values
from bothost_flows.names import ROUTE_SLOT
from bothost_flows.progress import Progress
from bothost_flows.values import opening_values


class NluCommandAdapter(CommandGenerator):
    source = "nlu"

    @cached_property
    def _triggered(self) -> dict[str, list[FlowInfo]]:
        by_intent: dict[str, list[FlowInfo]] = {}
        for flow in self.flows.values():
            for intent in flow.triggers:
                by_intent.setdefault(intent, []).append(flow)
        return by_intent

    @cached_property
    def _scoped(self) -> dict[str, list[str]]:
        """The slots whose mappings name a flow, which need not collect them."""
        by_flow: dict[str, list[str]] = {}
        for name, slot in self.context.domain.slots.items():
            for condition in (
                c for mapping in slot.mappings for c in mapping.get("conditions", ())
            ):
                by_flow.setdefault(condition.get("active_flow"), []).append(name)
        return by_flow

    async def generate(self, request: CommandRequest) -> list[Command]:
        message = request.view.state.latest_message
        intent, confidence = message["intent"].get("name"), message["intent"].get("confidence", 1)
        started = [
            flow
            for flow in self._triggered.get(intent, ())
            if confidence >= flow.triggers[intent] and request.can_start(flow.id)
        ][:1]
        if request.question and started == request.in_progress[-1:] and request.text[:1] != "/":
            started = []  # an answer is about its flow, and so often has that intent
        found: list[Command] = [StartFlow(flow.id) for flow in started]
        flow = next(iter(started or request.in_progress[-1:]), None)
        is_new = bool(started) and started != request.in_progress[-1:]
        is_answer = request.question and not (is_new or request.view.state.is_external)
        asked = request.question.slot if request.question and is_answer else None
        if flow is None and asked is None:
            return found
        frames = [f.data["flow"] for f in request.view.state.stack if f.kind == stack.FLOW]
        active = [flow.id] if flow else []
        active += frames[frames.index(flow.id) :] if flow and not is_new else []  # those it calls
        slots = [
            *(flow.questions if flow else ()),
            *(s for f in active for s in self._scoped.get(f, ())),
        ]
        # The slot that was asked for has the first claim on an entity.
        claimed: set[tuple[object, ...]] = set()
        for slot in dict.fromkeys([asked, *slots] if asked else slots):
            for mapping in self.context.domain.slots[slot].mappings:
                if not _applies(mapping, intent, active):
                    continue
                values: list[Any] = []
                if mapping["type"] == "from_entity":
                    wanted = mapping["entity"], mapping.get("role"), mapping.get("group")
                    values = [] if wanted in claimed else entity_values(message["entities"], wanted)
                    claimed.add(wanted)
                elif mapping["type"] in ("from_intent", "from_trigger_intent"):
                    is_meant = is_new or (slot == asked and mapping["type"] == "from_intent")
                    values = [mapping["value"]] if is_meant else []
                elif mapping["type"] == "from_text" and not request.text.startswith("/"):
                    is_opening = is_new and mapping.get("intent")
                    values = [request.text] if is_opening or (slot == asked and not started) else []
                if values:
                    found.append(SetSlot(slot, values[-1]))
                    break
        if flow and is_new and not request.text.startswith("/"):
            taken = {command.name for command in found if isinstance(command, SetSlot)}
            told = await opening_values(request.text, self.context, flow)
            found += [command for command in told if command.name not in taken]
        return found


def _applies(mapping: JsonObject, intent: str | None, active: list[str]) -> bool:
    conditions = mapping.get("conditions")
    if conditions and not any(c.get("active_flow") in active for c in conditions):
        return False
    wanted = as_list(mapping.get("intent"))
    return intent in wanted if wanted else intent not in as_list(mapping.get("not_intent"))


class _Entry(Settings):
    sticky: Names = []
    non_sticky: Names = []


class RouterSettings(LenientSettings):
    nlu_entry: _Entry = _Entry.model_construct()
    calm_entry: _Entry = _Entry.model_construct()


class IntentBasedRouter(Component):
    settings: RouterSettings

    def process(self, messages: list[Message]) -> None:
        """The route depends on the conversation, so the flows' policy asks for it."""

    def route(self, progress: Progress) -> bool:
        """Whether the message is for flows, and not for rules and stories."""
        if (chosen := progress.slots[ROUTE_SLOT]) is not None:
            return bool(chosen)
        intent = progress.state.latest_message["intent"].get("name")
        if intent in self.settings.nlu_entry.non_sticky:
            return False
        is_for_flows = intent not in self.settings.nlu_entry.sticky and (
            intent in self.settings.calm_entry.sticky
            or any(intent in flow.triggers for flow in progress.flows.values())
        )
        progress.set(ROUTE_SLOT, is_for_flows)
        return is_for_flows
