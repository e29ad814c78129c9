"""The errors that are shown without a traceback. Any other exception is a bug."""

from importlib.util import find_spec


class BotError(Exception):
    """A mistake that the bot's owner can fix. The message says how."""


class Refusal(BotError):
    """A request that was not carried out. Nothing of it was stored."""

    status = 400


class Unauthorized(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    """Another process appended to the conversation first."""

    status = 409


class TooLarge(Refusal):
    status = 413


class Overloaded(Refusal):
    status = 429


class StoreUnavailable(Refusal):
    status = 503


def require_driver(product: str, module: str, requirement: str) -> None:
    """For a library that is an extra, so that its absence is a mistake with a remedy."""
    if not find_spec(module):
        raise BotError(f'{product} needs its driver. Install it with: pip install "{requirement}"')
