from bothost import BotError, Channel


class UnportedChannel(Channel):
    def prepare(self) -> None:
        kind = "custom Rasa channel" if "." in self.name else "Rasa channel"
        advice = "Remove it, install a plugin that offers it, or write one: docs/write-a-channel.md"
        lines = [f"bothost does not have the {kind} '{self.name}'.", advice]
        raise BotError(" ".join([*lines, *self.context.registry.failures()]))
