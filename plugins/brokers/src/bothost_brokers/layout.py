"""The `event_broker` section of `endpoints.yml` or `bot.yml`."""

import re

from bothost.documents import Section, expand_variables, locate
from bothost.parts import LenientSpec
from bothost.project import Layout

KEY = "event_broker"


class BrokerLayout(Layout):
    endpoint_sections = frozenset({KEY})

    def read_connections(self) -> None:
        project = self.project
        section, where = project.endpoints.get(KEY), locate(project.endpoints, KEY)
        with project.problems.about_connections(), project.problems.collecting(where):
            if section and not isinstance(section, Section):
                project.problems.error(where, f"'{KEY}' should hold settings, as in 'type: file'.")
            elif section:
                kind = expand_variables(str(section.get("type") or "pika"), where)
                kind = re.sub(r"^rasa\.core\.brokers\.(\w+)\.\w+$", r"\1", kind)
                settings = section.only({k for k, v in section.items() if v is not None} - {"type"})
                spec = LenientSpec(kind if "." in kind else kind.lower(), settings, where)
                project.connections.services["brokers"] = {"event broker": spec}
