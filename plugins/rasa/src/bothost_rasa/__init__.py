"""What exists only to stand in for Rasa."""

from bothost import Offers, hookimpl
from bothost.hookspecs import ANY_CLASS


@hookimpl
def register_channels() -> Offers:
    return {ANY_CLASS: "bothost_rasa.custom.channel:channel_class"}


@hookimpl
def register_components() -> Offers:
    return {ANY_CLASS: "bothost_rasa.custom.component:component_class"}


@hookimpl
def register_finders() -> Offers:
    return {"rasa": "bothost_rasa.provided.finder:FINDER"}


@hookimpl
def register_apis() -> Offers:
    return {"rasa": "bothost_rasa.api.routes:RasaApi"}


@hookimpl
def register_command_wrappers() -> Offers:
    names = ("data", "interactive", "run", "shell", "test", "train")
    return {name: f"bothost_rasa.cli.commands:{name}" for name in names}
