"""The command that starts a new plugin."""

from bothost import Offers, hookimpl


@hookimpl
def register_commands() -> Offers:
    return {"new-plugin": "bothost_scaffold.command:new_plugin"}
