"""Find e-mail addresses, URLs and phone numbers."""

from collections.abc import Iterator

import regex

from bothost_nlu.entities.values.chart import Item

_HOST = r"(?:[a-z0-9-]{1,63}+\.){1,8}[a-z]{2,24}+"
_EMAIL = regex.compile(rf"(?<![\p{{Latin}}\d._+-])[\p{{Latin}}\d._+-]{{1,64}}+@{_HOST}")
_URL = regex.compile(
    rf"(?<![a-z0-9@.-])(?P<lead>(?:https?|ftp)://(?:www\.)?|www\.)?(?P<host>{_HOST})(?::\d{{1,5}})?"
    r"(?:[/?#][!-~]*(?<![.,;:!?)'\">]))?"
)
# A missing space after a full stop makes a host name too, so a bare one needs a usual ending.
_USUAL_ENDING = regex.compile(r"\.(?:com|org|net|edu|gov|info|io|ai|dev|app|uk|de|fr|nl|br|cn|eu)$")
_PHONE = regex.compile(r"(?<![\d+])\+?\(?\d(?:[ ()-]{0,2}\d){6,14}(?!\d)")


def find_addresses(text: str) -> Iterator[Item]:
    if "." not in text:
        return
    yield from (Item("email", *match.span(), None) for match in _EMAIL.finditer(text))
    for match in _URL.finditer(text):
        if match["lead"] or _USUAL_ENDING.search(match["host"]):
            yield Item("url", *match.span(), match["host"])


def find_phone_numbers(text: str, region: str) -> Iterator[Item]:
    for match in _PHONE.finditer(text):
        import phonenumbers

        if phonenumbers.is_possible_number_string(match[0], region):
            digits = regex.sub(r"\D", "", match[0])
            if match[0].startswith("+"):
                code = str(phonenumbers.parse(match[0]).country_code)
                digits = f"(+{code}) {digits.removeprefix(code)}"
            yield Item("phone-number", *match.span(), digits)
