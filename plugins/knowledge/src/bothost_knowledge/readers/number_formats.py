"""A cell's value as Excel shows it. Dates are in ISO 8601, which no one can misread."""

import re
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext

_SECTION = re.compile(r'(?:^|;)((?:"[^"]*"|\\.|[^;])*)')
_TOKEN = re.compile(
    r"""(?P<text>"[^"]*") | \\(?P<escaped>.) | \[\$(?P<currency>[^-\]]*)[^\]]*\]
    | \[[^\]]*\] | [_*]. | (?P<number>(?i:General)|[0#?][0#?,.]*|\.[0#?]+) | (?P<other>.)""",
    re.VERBOSE,
)


def shown(value: object, code: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return f"{value:.15g}" if code == "General" else _formatted(value, code)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if "s" in code else "")
    if isinstance(value, datetime | time) and "s" not in code.lower():
        return str(value)[:16] if isinstance(value, datetime) else str(value)[:5]
    # Excel writes a control character, such as the first half of a line break, as _x000D_.
    return re.sub(r"_x00[01][\dA-F]_", "", str(value))


def _formatted(value: float, code: str) -> str:
    """A code has up to three sections: for positive numbers, negative ones, and zero."""
    general, sections = f"{value:.15g}", _SECTION.findall(code)
    index = 1 if value < 0 else 2 if value == 0 else 0
    sign = "-" if value < 0 and len(sections) == 1 else ""
    tokens = list(_TOKEN.finditer(sections[index if index < len(sections) else 0]))
    symbols = "".join(token["other"] or "" for token in tokens)
    if re.search(r"[Ee][+-]|@|\?/|\[[<>=]", symbols + re.sub(r'"[^"]*"', "", code.split(";")[0])):
        return general  # scientific, text, a fraction, or a condition
    number = Decimal(general).copy_abs() * 100 ** symbols.count("%")
    patterns = [token["number"] for token in tokens if token["number"]]
    digits = _digits(number, "".join(patterns))
    # In 00000-0000, each pattern takes its digits from the right, and the first takes the rest.
    parts = []
    for pattern in reversed(patterns[1:]):
        digits, part = digits[: -len(pattern)], digits[-len(pattern) :]
        parts.append(part)
    parts.append(digits)
    texts = (
        parts.pop() if t["number"] else t[t.lastgroup].strip('"') if t.lastgroup else ""
        for t in tokens
    )
    return sign + "".join(texts).strip()


def _digits(number: Decimal, pattern: str) -> str:
    if pattern.lower() == "general":
        return f"{number.normalize():f}"
    whole, _, fraction = pattern.rstrip(",").partition(".")
    number /= 1000 ** (len(pattern) - len(pattern.rstrip(",")))
    with localcontext(rounding=ROUND_HALF_UP):
        before, _, after = f"{number:{',' * (',' in whole)}.{len(fraction)}f}".partition(".")
    before = before.lstrip("0").zfill(whole.count("0"))
    after = after.rstrip("0").ljust(fraction.count("0"), "0")
    return f"{before}.{after}" if after else before
