"""Streams that break, and source text with quotes that do not close."""

import json
import random
import re

import pytest

from bothost.testing.llm import Answer
from bothost_workflow.placeholders import fill_source

WHOLE = "Step three: do NOT press reset."
BROKEN = Answer(WHOLE, cut_off=True)
OTHER = "Never press reset."
SORRY = "Sorry, a step of this workflow failed."


async def streamed(client):
    async with client.post("How?", stream=True) as response:
        chunks = re.findall(r"data: (\{.*)", await response.text())
    return "".join(json.loads(c)["choices"][0]["delta"].get("content") or "" for c in chunks)


@pytest.mark.parametrize("kind", ["chatNode", "tools"])
@pytest.mark.parametrize(
    ("retried", "stored", "shown"),
    [
        (WHOLE, [f"{WHOLE} Bye."], f"{WHOLE} Bye."),
        (OTHER, [f"{OTHER} Bye."], f"Step three: do NOT p […]\n\n{OTHER} Bye."),
        (BROKEN, [SORRY], f"Step three: do NOT p […]\n\n{SORRY}"),
    ],
)
async def test_half_an_answer_never_passes_for_whole(
    start, connect, export, llm, kind, retried, stored, shown
):
    flow = export().add("ask", kind, "start", userChatInput=["start", "userChatInput"])
    bot = await start(flow.add("bye", "answerNode", "ask", text="Bye.").data)
    llm.script += [BROKEN, retried]
    turns = []
    bot.bot.observers.append(turns.append)
    assert (await streamed(await connect(bot))).split() == shown.split()
    assert [reply.text.split() for reply in turns[0].replies] == [text.split() for text in stored]


@pytest.mark.parametrize("language", ["json", "js", "py"])
@pytest.mark.parametrize("unclosed", ['\\"', "\\'", "\\`", "/* ", "{{"])
def test_a_long_run_of_unclosed_quotes_is_read_once(language, unclosed):
    source = unclosed * 50_000
    assert fill_source(source + " {{a}}", language, lambda name: "x") == source + ' "x"'


def test_a_value_is_escaped_within_a_closed_literal_only():
    literal = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`|//[^\n]*|/\*.*?\*/"""
    tokens, chance = re.compile(rf"({literal})|\{{\{{a\}}\}}", re.DOTALL), random.Random(0)
    for _ in range(3_000):
        source = "".join(chance.choices([*"\"'`\\/*\n ", "{{a}}"], k=14))
        expected = tokens.sub(lambda m: m[0].replace("{{a}}", "x" if m[1] else '"x"'), source)
        assert fill_source(source, "js", lambda name: "x") == expected
