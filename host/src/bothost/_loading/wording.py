"""Read `messages` and `words` of `bot.yml`, which take the place of the language table's."""

from bothost.documents import locate
from bothost.hints import did_you_mean
from bothost.language import PLACEHOLDER, Language
from bothost.parts import Settings
from bothost.project import Project


class Wording(Settings):
    messages: dict[str, str] = {}
    words: dict[str, list[str]] = {}


def read_wording(project: Project) -> None:
    given = project.bot_file.only(Wording.model_fields)
    if not given or (wording := project.problems.parse(Wording, given, None)) is None:
        return
    english, error = Language(), project.problems.error
    for name in wording.words:
        if name not in english.words:
            hint = did_you_mean(name, english.words)
            error(locate(given, "words", name), f"There is no word list '{name}'. {hint}")
    for key, text in wording.messages.items():
        where = locate(given, "messages", key)
        if key not in english.messages:
            hint = did_you_mean(key, english.messages)
            error(where, f"There is no built-in message '{key}'. {hint}")
        elif not text.strip():
            error(where, f"The message '{key}' is empty. Write a text, or remove the line.")
        else:
            known = PLACEHOLDER.findall(english.messages[key])
            for name in PLACEHOLDER.findall(text):
                if name not in known:
                    hint = did_you_mean(name, known) or "It takes none."
                    error(where, f"The message '{key}' has no placeholder {{{name}}}. {hint}")
    project.blueprint.messages, project.blueprint.words = wording.messages, wording.words
