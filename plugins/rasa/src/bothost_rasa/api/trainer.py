"""The process that trains a posted bot, in the scratch folder that it is started in."""

import sys
from pathlib import Path

from bothost.app import read_project, train
from bothost.errors import BotError
from bothost.project import Source
from bothost_rasa.api.posted_bot import FILE

REFUSED = 2


def main() -> None:
    file = Path(FILE).resolve()
    try:
        project = read_project(Source(file.parent, domain=file, config=file, data=(file,)))
        project.connections.may_download = False
        train(project)
    except BotError as error:
        Path("mistakes.txt").write_text(str(error), encoding="utf-8")
        sys.exit(REFUSED)


if __name__ == "__main__":
    main()
