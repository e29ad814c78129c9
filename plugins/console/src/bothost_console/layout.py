"""A bot with a console has people to hand over to, as if it had a `handoff` section."""

from bothost.project import Layout


class ConsoleLayout(Layout):
    after = frozenset({"rasa"})  # which reads the channels

    def read_connections(self) -> None:
        connections = self.project.connections
        if "console" in connections.channels and not connections.handoff:
            from bothost.handoff import HandoffSettings

            connections.handoff = HandoffSettings()
