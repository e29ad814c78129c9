"""What exists only to stand in for Rasa."""

from bothost import Offers, hookimpl


@hookimpl
def register_apis() -> Offers:
    return {"rasa": "bothost_rasa.api.routes:RasaApi"}


@hookimpl
def register_command_wrappers() -> Offers:
    names = ("data", "interactive", "run", "shell", "test", "train")
    return {name: f"bothost_rasa.cli.commands:{name}" for name in names}
