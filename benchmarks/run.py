"""Run the benchmarks, beside each peer that is given, and print the tables of docs/performance.md.

    python benchmarks/run.py DATA --rasa RASA --cota PYTHON --langgraph PYTHON

DATA holds `bench/`, `data/` and `samples/`, as CONTRIBUTING.md describes. Install bothost with pip
first: without compiled bytecode, every start takes twice as long. Linux only.
"""

import argparse
import subprocess
import sys
from pathlib import Path


def sections(options: argparse.Namespace) -> dict[str, list[list[object]]]:
    """The scripts of each section, with their arguments."""

    def peer(flag: str, program: Path | None) -> list[object]:
        return [flag, program.absolute()] if program else []

    bench, data, samples = (options.data / name for name in ("bench", "data", "samples"))
    cota, langgraph = peer("--cota-python", options.cota), peer("--langgraph", options.langgraph)
    return {
        "serving": [["serving.py", bench, "--seconds", 10, *peer("--rasa", options.rasa)]],
        "understanding": [["nlu.py", data / "nlu"]],
        "channels": [["channels.py", bench, "--seconds", 4], ["open_chats.py"]],
        "flows": [["flows.py"]],
        "stores": [["store.py"]],
        "projects": [["projects.py", samples / "rasa"]],
        "agents": [["agents.py", "--bot", samples / "cota" / "weather", *cota]],
        "knowledge": [["knowledge.py"], ["knowledge.py", *sorted(data.glob("retrieval/*.jsonl"))]],
        "workflows": [["workflows.py", "--exports", samples / "fastgpt", *langgraph]],
        "commands": [["commands.py", bench]],
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--rasa", type=Path, help="Rasa's executable")
    parser.add_argument("--cota", type=Path, metavar="PYTHON", help="one that has cota")
    parser.add_argument("--langgraph", type=Path, metavar="PYTHON", help="one that has langgraph")
    parser.add_argument("--only", nargs="+", metavar="SECTION", help="such as: serving channels")
    options = parser.parse_args()
    known = sections(options)
    if not (options.data / "bench").is_dir():
        parser.error(f"there is no bench/ in {options.data}")
    if not set(options.only or ()) <= known.keys():
        parser.error(f"the sections are: {', '.join(known)}")
    failed = []
    for name in options.only or known:
        print(f"## {name.capitalize()}\n", flush=True)
        for script, *arguments in known[name]:
            command = [sys.executable, Path(__file__).with_name(str(script)), *arguments]
            if subprocess.run(list(map(str, command)), check=False).returncode:
                failed.append(name)
            print(flush=True)
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
