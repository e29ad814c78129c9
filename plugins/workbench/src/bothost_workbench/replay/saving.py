"""Write a recorded conversation as a conversation test."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from bothost import BotError
from bothost.events import REPLY_PARTS, Event
from bothost.jsonio import JsonObject, dumps
from bothost.sign_in import claims_of
from bothost.turn import Model
from bothost_core_dst.names import SESSION_METADATA_SLOT, SESSION_START
from bothost_core_dst.reminders import is_external
from bothost_workbench.history.recording import (
    FAILURE,
    REJECTED,
    Recording,
    notable_actions,
)
from bothost_workbench.masking import mask_for
from bothost_workbench.replay.player import PlayedTurn, Player
from bothost_workbench.testing.stubs import SELF_CONTAINED
from bothost_workbench.yaml_files import write_new_yaml


async def save_as_test(player: Player, recording: Recording) -> Path:
    """In a new file under `tests/`. It expects what was recorded."""
    model, log = player.model, recording.events
    steps: list[JsonObject] = []
    end, channel = 0, recording.channel
    async for played in player.play(recording):
        step = _step(played, model)
        between = log[end : played.exchange.start]
        end, channel = played.exchange.end, played.exchange.message.get("input_channel") or channel
        names = [event.get("name") if event["event"] == "action" else None for event in between]
        if SESSION_START in names:
            opening: JsonObject = {"user": "/session_start"} if steps else step
            if model.context.blueprint.actions[SESSION_START].type not in SELF_CONTAINED:
                results = between[names.index(SESSION_START) + 1 :]
                opening.setdefault("stubs", {}).update(_stubs([(SESSION_START, results)]))
            steps += [opening] if steps else []
        steps.append(step)
        claims = claims_of(played.after)
    if not steps:
        raise BotError(f"The conversation '{recording.conversation_id}' has no messages.")
    test = {
        "conversation": recording.conversation_id,
        "channel": player.output_name(channel) or "test",
        **mask_for(model, log)({"claims": claims, "steps": steps} if claims else {"steps": steps}),
    }
    folder, stem = model.context.root / "tests", f"test_{recording.conversation_id}"
    return write_new_yaml(folder, stem, {"conversations": [test]})


def _step(played: PlayedTurn, model: Model) -> JsonObject:
    exchange, domain = played.exchange, model.context.domain
    message, intent = exchange.message, exchange.parsed["intent"].get("name")
    text = message.get("text")
    if is_external(message) or text is None:
        values = {entity["entity"]: entity.get("value") for entity in exchange.parsed["entities"]}
        text = f"/{intent}{dumps(values).decode() if values else ''}"
    stubs = _stubs(played.stand_ins)
    for name in (event["name"] for event in exchange.events if event["event"] == FAILURE):
        stubs[name] = {"error": "It failed when it was recorded."}
    before = played.before.slots
    optional = {
        "metadata": message.get("metadata"),
        "stubs": stubs,
        "intent": intent if intent in domain.intents else None,
        "slots": {
            name: value
            for name, value in played.after.slots.items()
            if value != before[name] and name != SESSION_METADATA_SLOT
        },
    }
    return {
        "user": text,
        **{key: value for key, value in optional.items() if value},
        "actions": notable_actions(exchange.events),
        "bot": [_expected(event, model) for event in exchange.events if event["event"] == "bot"],
        "active_loop": played.after.active_loop,
    }


def _expected(reply: Event, model: Model) -> object:
    name = (reply.get("metadata") or {}).get("utter_action")
    variations = model.context.domain.responses.get(name or "", [])
    if len(variations) > 1 or (variations and not reply.get("text")):
        return {"response": name}
    return reply.get("text") or {"matches": "^$"}


def _stubs(stand_ins: Iterable[tuple[str, Sequence[Event]]]) -> JsonObject:
    """An action that ran twice in the turn gets one stub, with the events of both runs."""
    merged: dict[str, list[Event]] = {}
    for name, events in stand_ins:
        # A form that rejected a message and then went on does so without being told.
        known = [event for event in merged.get(name, []) if event["event"] != REJECTED]
        merged[name] = known + [brief for brief in map(_brief, events) if brief not in known]
    return {name: {"events": events} if events else {} for name, events in merged.items()}


def _brief(event: Event) -> Event:
    brief = {key: value for key, value in event.items() if key not in ("timestamp", "metadata")}
    if event["event"] == "bot":
        data = brief.pop("data", None) or {}
        if parts := {key: data[key] for key in REPLY_PARTS if data.get(key)}:
            brief["data"] = parts
        if name := (event.get("metadata") or {}).get("utter_action"):
            brief["metadata"] = {"utter_action": name}
    return brief
