"""Find e-mail addresses, URLs and phone numbers."""

from collections.abc import Iterator

import regex

from bothost_nlu.entities.values.chart import Item

_HOST = r"(?:[a-z0-9-]{1,63}+\.){1,8}[a-z]{2,24}+"
_LOCAL = r"[\p{Latin}\d._%+-]"
_EMAIL = regex.compile(rf"(?<!{_LOCAL}){_LOCAL}{{1,64}}+(?:['’]{_LOCAL}{{1,64}}+)?@{_HOST}")
_URL = regex.compile(
    rf"(?<![a-z0-9@.-])(?P<lead>(?:https?|ftp)://(?:www\.)?|www\.)?"
    rf"(?P<host>{_HOST}|(?<=//)[a-z0-9-]++(?:\.\d++)*+)(?::\d{{1,5}})?"
    r"(?:[/?#][!-~]*(?<![.,;:!?)'\">]))?"
)
# A missing space after a full stop makes a host name too, so a bare one needs a usual ending.
_USUAL_ENDING = regex.compile(r"\.(?:com|org|net|edu|gov|info|io|ai|dev|app|uk|de|fr|nl|br|cn|eu)$")
_PHONE = regex.compile(
    r"""(?<![\d+])
    (?P<number>
        (?: \+\d{1,3}[ .] )? (?: \d{3}\.\d{3}\.\d{4} | \d\d?(?:\.\d\d){4} )
      | \(?\+?\(? \d (?: [ ()-]{0,3} \d ){6,14}
    ) (?!\d) (?: [ ]? (?:ext\.?|x) [ ]? (?P<extension>\d{1,6}) )?""",
    regex.VERBOSE,
)


def find_addresses(text: str) -> Iterator[Item]:
    if "." not in text and "//" not in text:
        return
    yield from (Item("email", *match.span(), None) for match in _EMAIL.finditer(text))
    for match in _URL.finditer(text):
        if match["lead"] or _USUAL_ENDING.search(match["host"]):
            yield Item("url", *match.span(), match["host"])


def find_phone_numbers(text: str, words: list[Item], region: str) -> Iterator[Item]:
    yield from _written_phone_numbers(text, region)
    for run in _spoken_digits(text, words):
        digits = "".join(str(word.value) for word in run)
        for found in _written_phone_numbers(digits, region):
            if found.end - found.start == len(digits):
                yield found._replace(start=run[0].start, end=run[-1].end)


def _spoken_digits(text: str, words: list[Item]) -> list[list[Item]]:
    """Runs such as "four one five, five five five"."""
    runs: list[list[Item]] = []
    for word in (word for word in words if word.role == "digit"):
        if not runs or text[runs[-1][-1].end : word.start].strip(" ,-"):
            runs.append([])
        runs[-1].append(word)
    return runs


def _written_phone_numbers(text: str, region: str) -> Iterator[Item]:
    for match in _PHONE.finditer(text):
        import phonenumbers

        number, digits = match["number"], regex.sub(r"\D", "", match["number"])
        # A bot's language says little about its users' country, and most countries dial 0 first.
        national = number.lstrip("(").startswith("0") and 10 <= len(digits) <= 12
        if national or phonenumbers.is_possible_number_string(number, region):
            if "+" in number:
                code = str(phonenumbers.parse(number, region).country_code)
                digits = f"(+{code}) {digits.removeprefix(code)}"
            if match["extension"]:
                digits += f" ext {match['extension']}"
            yield Item("phone-number", *match.span(), digits)
