"""Who a user is: the claims of a token that the owner's site signed, and whose a conversation is.

A signed-in user's conversations are named `signed-in:<subject>:<name>`, and nobody else's can be.
"""

import time
from dataclasses import dataclass, field
from urllib.parse import unquote

from bothost import events
from bothost.dialogue import State
from bothost.domain import Slot
from bothost.errors import Forbidden, Unauthorized
from bothost.events import Event
from bothost.jsonio import JsonObject, dumps
from bothost.tokens import Verifier

EVENT = "bothost.signed_in"
"""Holds the user's `claims`. It is recorded when they change."""
MAX_SUBJECT_LENGTH = 150

_PREFIX = "signed-in:"
_ABOUT_THE_TOKEN = frozenset({"exp", "iat", "nbf", "jti", "iss", "aud"})


@dataclass(frozen=True)
class Visitor:
    """Whoever has sent a request. Without claims, they are anonymous."""

    claims: JsonObject = field(default_factory=dict)
    expires: float | None = None

    @classmethod
    def of(cls, token: str, verifier: Verifier) -> "Visitor":
        given = verifier.verify(token, "sub", "exp")
        subject = str(given["sub"]) if type(given["sub"]) in (str, int) else ""
        if not (0 < len(_escaped(subject)) <= MAX_SUBJECT_LENGTH and subject.isprintable()):
            raise Unauthorized(
                f"The token's 'sub' should be a user id of 1 to {MAX_SUBJECT_LENGTH} characters."
            )
        claims = {name: given[name] for name in given if name not in _ABOUT_THE_TOKEN}
        try:
            dumps(claims)
        except UnicodeError:
            raise Unauthorized("The token's claims are not valid Unicode.") from None
        return cls({**claims, "sub": subject}, float(given["exp"]))

    def conversation_id(self, name: str) -> str:
        """The id of the conversation that this visitor calls `name`."""
        if self.expires is not None and self.expires <= time.time():
            raise Unauthorized("The token has expired.")
        if self.claims:
            return f"{_PREFIX}{_escaped(self.claims['sub'])}:{name}"
        check_owner(name, {})
        return name


ANONYMOUS = Visitor()


def subject_of(conversation_id: str) -> str | None:
    """The `sub` claim of the user whom a conversation belongs to, if they have signed in."""
    if conversation_id.startswith(_PREFIX):
        return unquote(conversation_id.split(":")[1])
    return None


def name_of(conversation_id: str) -> str:
    """The reverse of `Visitor.conversation_id`."""
    is_signed_in = conversation_id.startswith(_PREFIX)
    return conversation_id.split(":", 2)[-1] if is_signed_in else conversation_id


def check_owner(conversation_id: str, claims: JsonObject) -> None:
    if subject_of(conversation_id) not in (None, claims.get("sub")):
        raise Forbidden(f"An id that begins with '{_PREFIX}' needs its user's token.")


def claims_of(state: State) -> JsonObject:
    """Those of the user's last message. An anonymous user has none."""
    event = state.notes.get(EVENT)
    return event["claims"] if event else {}


def signed_in(claims: JsonObject) -> Event:
    return {"event": EVENT, "claims": claims, "lasting": True}


def slot_event(name: str, slot: Slot, state: State) -> Event:
    """The only value that a slot with a `claim` may have."""
    value = claims_of(state).get(slot.claim or "", slot.initial_value)
    is_single = slot.type == "list" and value and not isinstance(value, list)
    return events.slot(name, [value] if is_single else value)


def _escaped(subject: str) -> str:
    return subject.replace("%", "%25").replace(":", "%3A")
