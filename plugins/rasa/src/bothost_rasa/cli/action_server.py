"""`bothost run actions`: the action server of `rasa_sdk`, with its own flags.

This runs as `__main__`, which each of the server's worker processes imports again. So their actions
find the `rasa.*` names too.
"""

from pathlib import Path

from bothost.app import read_project
from bothost.project import Source
from bothost.user_code import import_from

# With a model named, the folder need hold nothing but the actions.
context = read_project(Source(Path.cwd(), model=Path.cwd())).context()
sdk = import_from(context, "rasa_sdk.__main__")

if __name__ == "__main__":
    parser = sdk.create_argument_parser()
    parser.prog = "bothost run actions"
    parser.set_defaults(actions="actions")
    sdk.main_from_args(parser.parse_args())
