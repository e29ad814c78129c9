"""Runs real Duckling, which cannot be interrupted, in a process of its own.

Its arguments are the locale and the time zone, which is empty for the machine's.
Each line on stdin is a request, and gets a line on stdout: the matches, or null for a language that
Duckling lacks. The process ends with its stdin, or when a text takes too long.
"""

import json
import signal
import struct
import sys
from bisect import bisect_left
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from zoneinfo import ZoneInfo

WEEK = 604_800
LAST_YEAR = 2100


def zone_file(name: str) -> bytes:
    """A TZif file that lists each clock change. Duckling ignores the usual files' closing rule."""
    zone = ZoneInfo(name) if name else None

    def offset(moment: int) -> float:
        local = datetime.fromtimestamp(moment, UTC).astimezone(zone)
        return local.replace(tzinfo=UTC).timestamp() - moment

    changes = {-(2**40): offset(0)}
    for start in range(0, (LAST_YEAR - 1970) * 52 * WEEK, WEEK):
        if (later := offset(start + WEEK)) != offset(start):
            week = range(start, start + WEEK)
            changes[start + bisect_left(week, True, key=lambda m: offset(m) == later)] = later
    kinds = list(dict.fromkeys(changes.values()))
    types = b"".join(struct.pack(">l2x", int(kind)) for kind in kinds) + b"\0"
    listed = struct.pack(f">{len(changes)}q", *changes) + bytes(map(kinds.index, changes.values()))
    old, new = (
        struct.pack(">5s27x3l", b"TZif2", count, len(kinds), 1) for count in (0, len(changes))
    )
    return old + types + new + listed + types + b"\n\n"


def main() -> None:
    duckling = import_module("duckling")
    locale, zone = sys.argv[1:]
    with TemporaryDirectory() as folder:
        Path(folder, "Here").write_bytes(zone_file(zone))
        zones = duckling.load_time_zones(folder)
    for line in sys.stdin:
        text, timestamp, dimensions, seconds = json.loads(line)
        code = locale.partition("_")[0].upper()
        language = duckling.parse_lang(code)
        if language.name != code:
            print("null", flush=True)
            continue
        context = duckling.Context(
            duckling.parse_ref_time(zones, "Here", timestamp),
            duckling.parse_locale(locale.upper(), duckling.default_locale_lang(language)),
        )
        # The kernel ends the process, so this works whatever Duckling or the host is doing.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        found = duckling.parse_text(text, context, duckling.parse_dimensions(dimensions), False)
        signal.setitimer(signal.ITIMER_PROF, 0)
        # The binding takes each byte of UTF-8 for a character.
        print(json.dumps(json.loads(found.encode("latin-1"))), flush=True)


if __name__ == "__main__":
    main()
