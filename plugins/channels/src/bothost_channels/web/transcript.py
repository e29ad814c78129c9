"""What a visitor sees of a conversation. The rest of the log never leaves the server."""

from bothost import Reply, handoff, stack
from bothost.events import LISTEN, RATING, REPLY_PARTS, Event
from bothost.jsonio import JsonObject
from bothost.services.chat import USAGE

MESSAGES_WITH_PICTURES = 20
_CITATION_KEYS = ("n", "title", "link", "page")


def shown(reply: Reply) -> JsonObject:
    about = reply.metadata
    parts = {name: getattr(reply, name) for name in ("text", *REPLY_PARTS)}
    parts |= {name: about.get(name) for name in ("operator", "notice", "is_plain")}
    # The footer lists the sources for channels that have text alone.
    if reply.text and isinstance(footer := about.get("footer"), str) and about.get("citations"):
        parts["text"] = reply.text.removesuffix(footer).rstrip()
        parts["citations"] = [
            {key: cited[key] for key in _CITATION_KEYS if key in cited}
            for cited in about["citations"]
        ]
    return {"role": "bot", **{name: part for name, part in parts.items() if part}}


def is_visitors(event: Event, channel: str) -> bool:
    """Reminders and actions also speak as the user."""
    return bool(event["event"] == "user" and event.get("input_channel") == channel)


def is_answer(reply: Reply) -> bool:
    """The bot's own words, and neither a question nor an apology."""
    about = reply.metadata
    is_question = reply.buttons or str(about.get("utter_action")).startswith("utter_ask_")
    is_aside = about.keys() & {"operator", "notice", "handoff", "workflow"}
    return bool(reply.text) and not (is_question or is_aside or _is_apology(reply))


def _asks(reply: Reply) -> bool:
    """After an answer, it is a closing question such as "Anything else?"."""
    return str(reply.text).rstrip().endswith(("?", "\N{FULLWIDTH QUESTION MARK}"))


def _is_apology(reply: Reply) -> bool:
    is_worded = str(reply.metadata.get("utter_action")).startswith("utter_internal_error")
    return bool(is_worded or reply.metadata.get("failed") or _workflow(reply).get("failed"))


def _workflow(reply: Reply) -> JsonObject:
    return about if isinstance(about := reply.metadata.get("workflow"), dict) else {}


class Transcript:
    """A stretch of the log, which begins at the position `start`."""

    def __init__(self, log: list[Event], start: int, channel: str) -> None:
        self.messages: list[JsonObject] = []
        self.ratings: dict[str, str | None] = {}
        """By the position of the reply, which may be before this stretch."""
        self.handoff: JsonObject | None = None
        """The last change to it."""
        self._channel = channel
        self._begin_turn(None)
        for position, event in enumerate(log, start):
            self._read(event, position)
        for message in self.messages[:-MESSAGES_WITH_PICTURES]:
            if message.get("images"):
                message["images"] = [None] * len(message["images"])

    def _begin_turn(self, position: int | None) -> None:
        self._repeatable = position
        """Of the visitor's message, as long as it would mean the same if it were sent again."""
        self.rewindable: int | None = None
        """The same, if the failure ended its task: the turn must then be taken back first."""
        self._actions: list[str] = []
        self._replies: list[JsonObject] = []
        self._answer: JsonObject = {}
        self._pushed: set[str] = set()
        self._has_failed = False

    def _read(self, event: Event, position: int) -> None:
        match event:
            case {"event": "user"} if is_visitors(event, self._channel):
                self._begin_turn(position)
                self.messages.append(_said(event, position))
            case {"event": "user"}:
                self._begin_turn(None)
            case {"event": "bot"}:
                self._add_reply(Reply.of(event), position)
            case {"event": "core_dst.failure"}:
                self._has_failed = True
            case {"event": stack.PUSH, "name": name}:
                self._pushed.add(name)
            case {"event": stack.POP, "name": name} if name not in self._pushed:
                self._close_question()
            case {"event": "action", "name": name} if name == LISTEN:
                self._answer, self._has_failed = {}, False
            case {"event": "action", "name": name}:
                self._actions.append(str(name))
            case {"event": "pause"}:
                self._answer.pop("ratable", None)  # it only announced the handoff
                self.rewindable = None
            case {"event": kind, "cut_after": ending} if kind == USAGE and ending:
                for reply in self._replies:
                    if ending in str(reply.get("text")):
                        reply["truncated"] = True
            case {"event": kind, "position": rated, "value": value} if kind == RATING:
                self.ratings[str(rated)] = value
            case {"event": handoff.EVENT, "announced": True}:
                self.handoff = {"status": event["status"], "operator": event.get("operator")}

    def _close_question(self) -> None:
        """The message answered it. To repeat that is safe if nothing ran but responses."""
        self._repeatable = None
        only_spoke = all(name.startswith("utter_") for name in self._actions[:-1])
        for reply in self._replies:
            if "retry" in reply and only_spoke and not self._has_failed:
                self.rewindable = reply["retry"]
            else:
                reply.pop("retry", None)

    def _add_reply(self, reply: Reply, position: int) -> None:
        message = {**shown(reply), "position": position}
        if self._has_failed or _is_apology(reply):
            if self._repeatable is not None and not _workflow(reply).get("has_effects"):
                message["retry"], self._repeatable = self._repeatable, None
        elif is_answer(reply) and not (self._answer and _asks(reply)):
            self._answer.pop("ratable", None)  # several in a row are rated as one
            message["ratable"], self._answer = True, message
        self._replies.append(message)
        self.messages.append(message)


def _said(event: Event, position: int) -> JsonObject:
    metadata = event.get("metadata") or {}
    return {
        "role": "user",
        "position": position,
        "id": event.get("message_id"),
        "text": metadata.get("label") or event.get("text"),
        "images": metadata.get("images") or [],
        "files": metadata.get("files") or [],
    }
