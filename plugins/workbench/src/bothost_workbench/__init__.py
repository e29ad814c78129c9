"""Tools to test and inspect a bot."""

from bothost import Offers, hookimpl


@hookimpl
def register_commands() -> Offers:
    return {
        "test": "bothost_workbench.testing.command:test",
        "replay": "bothost_workbench.replay.command:replay",
        "import": "bothost_workbench.history.command:import_",
        "inspect": "bothost_workbench.inspector.command:inspect",
        "draw": "bothost_workbench.diagrams:draw",
        "interactive": "bothost_workbench.teaching.command:interactive",
    }
