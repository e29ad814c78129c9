"""The function that bot.yml names under `actions`."""

import json
import secrets
from pathlib import Path

TICKETS = Path(__file__).parent / ".bothost" / "tickets.jsonl"


def open_ticket(call):
    """Add the ticket to a file. A real helpdesk would call its ticket system here."""
    reference = secrets.token_hex(3).upper()
    ticket = {name: call.slots[name] for name in ("email", "problem", "priority")}
    TICKETS.parent.mkdir(exist_ok=True)
    with TICKETS.open("a", encoding="utf-8") as file:
        file.write(json.dumps({"reference": reference, **ticket}) + "\n")

    call.respond("utter_ticket_opened", reference=reference)
