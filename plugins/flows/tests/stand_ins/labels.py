"""A command generator that gives a sample's model-labelled commands."""

import json
from itertools import groupby

from msgspec import convert

from bothost import hookimpl
from bothost.commands import Command, CommandGenerator


class Labels(CommandGenerator):
    is_always_asked = True

    def prepare(self):
        lines = (self.context.root / "commands.jsonl").read_text("utf-8").splitlines()
        self.labels = {}
        for _, case in groupby(map(json.loads, lines), lambda row: (row["file"], row["test_case"])):
            said = ()
            for row in case:
                said += (row["user"].strip(),)
                self.labels[said] = row["commands"]

    async def generate(self, request):
        said = tuple(e["text"] for e in await request.view.events() if e["event"] == "user")
        return convert(self.labels[said], list[Command])


@hookimpl
def register_components():
    return {"Labels": Labels}
