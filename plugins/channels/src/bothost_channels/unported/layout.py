from bothost.parts import Spec
from bothost.project import Layout

RASA_CHANNELS = (
    "botframework",
    "facebook",
    "hangouts",
    "mattermost",
    "rocketchat",
    "twilio",
    "twilio_voice",
    "webexteams",
)


class UnportedLayout(Layout):
    """Puts a stand-in in its place, so that the commands which open no channel still work."""

    def read_connections(self) -> None:
        channels = self.project.connections.channels
        for name in channels.keys() - set(self.project.registry.names("channels")):
            if name in RASA_CHANNELS or "." in name:
                channels[name] = Spec("unported", where=channels[name].where)
