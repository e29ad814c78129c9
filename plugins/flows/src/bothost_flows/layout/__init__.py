"""Find `flows:` in a project's data files and in `bot.yml`."""

from typing import TYPE_CHECKING

from bothost.project import Layout
from bothost_core_dst.layout.files import FLOWS
from bothost_flows.names import POLICY

if TYPE_CHECKING:
    from bothost_flows.layout.assembly import Assembly

_VOICE_CHANNELS = (
    *("audiocodes", "audiocodes_stream", "browser_audio", "genesys"),
    *("jambonz", "jambonz_stream", "twilio_media_streams"),
)


class FlowsLayout(Layout):
    sections = frozenset({FLOWS})
    after = frozenset({"rasa"})
    _assembly: "Assembly | None" = None

    def read_connections(self) -> None:
        channels, offered = (
            self.project.connections.channels,
            self.project.registry.names("channels"),
        )
        for name in [n for n in _VOICE_CHANNELS if n in channels and n not in offered]:
            message = f"Voice is not supported, so the channel '{name}' stays closed."
            self.project.problems.warning(channels.pop(name).where, message)

    def read(self) -> None:
        project = self.project
        has_flows = any(d.get(FLOWS) for d in [*project.documents, project.bot_file])
        if has_flows or any(spec.type == POLICY for spec in project.blueprint.policies):
            # Only now, so that a bot with no flows does not wait for it.
            from bothost_flows.layout.assembly import Assembly

            self._assembly = Assembly(project)
            self._assembly.read()

    def complete(self) -> None:
        if self._assembly:
            self._assembly.complete()

    def check(self) -> None:
        if self._assembly:
            self._assembly.check()
