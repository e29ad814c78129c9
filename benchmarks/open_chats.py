"""Hold many web chats open, take a turn in each, and print the figures as Markdown.

    python benchmarks/open_chats.py --chats 10000

The server starts with the usual soft limit of 1,024 open files. With a low `--hard-limit`, the
table shows how the chats past the limit are refused. Linux only.
"""

import argparse
import asyncio
import resource
import tempfile
import time
from collections import Counter
from pathlib import Path

import aiohttp
import uvloop
from harness import BOTHOST, cpu_seconds, markdown, resident_megabytes, serving

BOT = """
intents: [greet]
responses: {utter_greet: Hello.}
rules: [{rule: greet, steps: [intent: greet, action: utter_greet]}]
"""
AT_ONCE = 50


async def measure(server, chats, idle_seconds):
    streams, refusals, room = {}, Counter(), asyncio.Semaphore(AT_ONCE)

    async def open_chat(number):
        headers = {"Authorization": f"Bearer {number:_>32}"}
        async with room:
            stream = await http.get("/webhooks/web/news", headers=headers)
            if stream.ok:
                streams[stream] = headers
            else:
                refusals[f"{stream.status}: {(await stream.json())['error']}"] += 1

    async def say(headers):
        body = {"text": "/greet"}
        async with room, http.post("/webhooks/web/messages", json=body, headers=headers) as answer:
            return "Hello." in await answer.text()

    async with aiohttp.ClientSession(
        f"http://127.0.0.1:{server.port}",
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(),
    ) as http:
        rows = [["Memory at the start (MB)", f"{resident_megabytes(server.pid):.0f}"]]
        await asyncio.gather(*map(open_chat, range(chats)))
        started, cpu = time.perf_counter(), cpu_seconds(server.pid)
        await asyncio.sleep(idle_seconds)
        idle = (cpu_seconds(server.pid) - cpu) / (time.perf_counter() - started)
        cpu = cpu_seconds(server.pid)
        answered = sum(await asyncio.gather(*map(say, streams.values())))
        return [
            *rows,
            ["Chats still open", sum(not stream.closed for stream in streams)],
            ["Chats answered", answered],
            *([f"Refused with {reason}", count] for reason, count in refusals.items()),
            ["Memory (MB)", f"{resident_megabytes(server.pid):.0f}"],
            ["Server CPU while idle", f"{idle:.1%}"],
            ["Server CPU a turn (ms)", f"{1000 * (cpu_seconds(server.pid) - cpu) / answered:.2f}"],
        ]


def main():
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--chats", type=int, default=10_000)
    parser.add_argument("--idle-seconds", type=float, default=90, help="before the turns")
    parser.add_argument("--hard-limit", type=int, default=hard, help="of the server's open files")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    command = ["prlimit", f"--nofile=1024:{options.hard_limit}", *BOTHOST, "serve"]
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "bot.yml").write_text(BOT)
        with serving(command, Path(scratch)) as server:
            rows = uvloop.run(measure(server, options.chats, options.idle_seconds))
        print(markdown(["Open web chats", f"{options.chats:,}"], rows))
        print(*(x for x in (Path(scratch) / "serve.log").read_text().splitlines() if "WARN" in x))


if __name__ == "__main__":
    main()
