"""Write a recorded conversation as a conversation test."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from bothost import BotError, Proposal, Reply
from bothost.events import REPLY_PARTS, Event
from bothost.jsonio import JsonObject, dumps
from bothost.sign_in import claims_of
from bothost.turn import Model
from bothost_core_dst.names import SESSION_METADATA_SLOT, SESSION_START
from bothost_core_dst.reminders import is_external
from bothost_workbench.history.recording import (
    FAILURE,
    REJECTED,
    Exchange,
    Recording,
    notable_actions,
    written_text,
)
from bothost_workbench.masking import mask_for, secrets_in
from bothost_workbench.replay.dummies import with_dummies
from bothost_workbench.replay.minimal_playback import MinimalPlayback
from bothost_workbench.replay.player import PlayedTurn, Player
from bothost_workbench.testing.expectations import button_titles
from bothost_workbench.testing.stubs import SELF_CONTAINED
from bothost_workbench.yaml_files import write_new_yaml


class TestWriter:
    """Takes over a started model whenever it saves."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._player = Player(model, recorded_parses=True, playback=MinimalPlayback)

    async def save(self, recording: Recording) -> Path:
        """In a new file under `tests/`. It expects what was recorded."""
        name, log = recording.conversation_id, recording.events
        if not (real := await self._play(recording)):
            raise BotError(f"The conversation '{name}' has no messages.")
        recording, played = await self._without_secrets(recording, real)
        steps: list[JsonObject] = []
        end, channel = 0, recording.channel
        for turn, original in zip(played, real, strict=True):
            step = _step(turn, self._given_parse(turn.exchange, original.exchange), self._model)
            between = recording.events[end : turn.exchange.start]
            steps += [*self._session_start(between, None if steps else step), step]
            end, channel = turn.exchange.end, turn.exchange.message.get("input_channel") or channel
        claims = mask_for(self._model, log)(claims_of(real[-1].after))
        test = {
            "conversation": name,
            "channel": self._player.output_name(channel) or "test",
            "offline": True,
            **({"claims": claims} if claims else {}),
            "steps": steps,
        }
        folder = self._model.context.root / "tests"
        return write_new_yaml(folder, f"test_{name}", {"conversations": [test]})

    async def _play(self, recording: Recording) -> list[PlayedTurn]:
        """Under another id, as a test is."""
        return [
            turn async for turn in self._player.play(replace(recording, conversation_id="test"))
        ]

    async def _without_secrets(
        self, recording: Recording, real: list[PlayedTurn]
    ) -> tuple[Recording, list[PlayedTurn]]:
        if not secrets_in(self._model, recording.events).remembered():
            return recording, real
        for log in with_dummies(recording.events, self._model):
            played = await self._play(version := replace(recording, events=log))
            if _differences(played) <= _differences(real):
                return version, played
        raise BotError(
            "This conversation depends on the exact value of a secret slot, which a test must "
            "not hold. Write the test by hand, with a value that may be known."
        )

    def _given_parse(self, exchange: Exchange, original: Exchange) -> JsonObject:
        """What the test cannot work out from the text: a dummy means nothing to NLU."""
        has_dummy = exchange.message.get("text") != original.message.get("text")
        given: JsonObject = {}
        if has_dummy:
            given["intent"] = _only(exchange.parsed["intent"], "name", "confidence")
            keys = "entity", "value", "role", "group", "start", "end"
            given["entities"] = [_only(entity, *keys) for entity in exchange.parsed["entities"]]
        if exchange.commands is not None and (has_dummy or self._player.commands_need_llm):
            given["commands"] = exchange.commands
        return given

    def _session_start(self, between: list[Event], first: JsonObject | None) -> list[JsonObject]:
        """The step for a session that began between two turns. The `first` step starts its own."""
        names = [event.get("name") if event["event"] == "action" else None for event in between]
        if SESSION_START not in names:
            return []
        opening: JsonObject = first or {"user": "/session_start"}
        if self._model.context.blueprint.actions[SESSION_START].type not in SELF_CONTAINED:
            results = between[names.index(SESSION_START) + 1 :]
            opening.setdefault("stubs", {}).update(_stubs([(SESSION_START, results)]))
        return [] if first else [opening]


def _differences(played: list[PlayedTurn]) -> int:
    return sum(len(turn.differences) for turn in played)


def _only(data: JsonObject, *keys: str) -> JsonObject:
    return {key: data[key] for key in keys if data.get(key) is not None}


def _step(played: PlayedTurn, parse_data: JsonObject, model: Model) -> JsonObject:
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
        "parse_data": parse_data,
        "choices": [_choice(policy, proposal) for policy, proposal in played.choices],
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
    if not (text := written_text(reply)):
        return {"matches": "^$"}
    buttons = button_titles(Reply.of(reply))
    return {"text": text, "buttons": buttons} if buttons else text


def _choice(policy: str, proposal: Proposal | None) -> JsonObject:
    if proposal is None:
        return {"policy": policy}
    optional = {"hidden": proposal.hidden, "events": [*map(_brief, proposal.events)]}
    return {"policy": policy, "action": proposal.action} | {k: v for k, v in optional.items() if v}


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
        brief["text"] = written_text(event)
        data = brief.pop("data", None) or {}
        if parts := {key: data[key] for key in REPLY_PARTS if data.get(key)}:
            brief["data"] = parts
        if name := (event.get("metadata") or {}).get("utter_action"):
            brief["metadata"] = {"utter_action": name}
    return brief
