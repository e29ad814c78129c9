"""Dialogue state, forms, responses, custom actions, and the layout of a Rasa project."""

from pathlib import Path

from bothost import Offer, Offers, hookimpl, hookspec
from bothost_core_dst.names import BUILT_IN_ACTIONS, DEFAULT_TRACKER


class _Hooks:
    @hookspec
    def register_action_servers(self) -> Offers:  # type: ignore[empty-body]
        """Offer `ActionServer` classes, which run custom actions written for `rasa_sdk`."""


@hookimpl
def register_hookspecs() -> object:
    return _Hooks


@hookimpl
def register_trackers() -> Offers:
    return {DEFAULT_TRACKER: Offer("bothost_core_dst.tracker:DialogueTracker", default=True)}


@hookimpl
def register_layouts() -> Offers:
    return {"rasa": "bothost_core_dst.layout:RasaLayout"}


@hookimpl
def register_components() -> Offers:
    return {"RegexMessageHandler": "bothost_core_dst.shorthand:Shorthand"}


@hookimpl
def register_actions() -> Offers:
    return {
        "response": "bothost_core_dst.actions.responses:Respond",
        "retrieval": "bothost_core_dst.actions.responses:Retrieve",
        "text": "bothost_core_dst.actions.responses:SayText",
        "form": "bothost_core_dst.actions.forms:FormAction",
        "custom": "bothost_core_dst.actions.custom:CustomAction",
        "function": "bothost_core_dst.actions.functions:FunctionAction",
        **dict.fromkeys(BUILT_IN_ACTIONS, "bothost_core_dst.actions.built_in:BuiltIn"),
    }


@hookimpl
def register_action_servers() -> Offers:
    return {
        "http": "bothost_core_dst.actions.remote:HttpActionServer",
        "in_process": "bothost_core_dst.actions.in_process:InProcessActionServer",
    }


@hookimpl
def register_templates() -> Offers:
    return {"basic": Offer(Path(__file__).with_name("templates") / "basic", default=True)}
