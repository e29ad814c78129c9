import asyncio
import re
import sys
from contextlib import asynccontextmanager
from itertools import cycle

import pytest
from aiohttp import ClientSession, web
from aiohttp.test_utils import TestServer

from bothost import BotError
from bothost.app import read_project
from bothost.project import Source
from bothost.testing import open_bot, write_files
from bothost.testing.llm import ScriptedLlm, prompt_of


def endpoints(llm):
    return {"endpoints.yml": f"{llm.config}base_store: {{type: Memory}}"}


@asynccontextmanager
async def cota(files, *script):
    async with ScriptedLlm(*script) as llm, open_bot({**endpoints(llm), **files}) as bot:
        yield bot, llm
        assert len(llm.requests) == len(script)


async def run_command(*arguments, typed=""):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], asyncio.subprocess.PIPE)
    command = [sys.executable, "-m", "bothost", *map(str, arguments)]
    process = await asyncio.create_subprocess_exec(*command, **pipes)
    output, errors = await process.communicate(typed.encode())
    assert process.returncode == 0, (output + errors).decode()
    return output.decode()


TOOLS = """
policies: [{type: trigger}, {name: match}]
actions:
  Selector: {prompt: "{{policies}}"}
  Pay: {description: Pay., executer: {mock: true, output: [k, refused]}}
  Receipt: {description: Send a receipt., executer: {mock: true, output: [sent]}}
  Other: {description: Other., executer: {mock: true, output: [other]}}
"""


async def test_triggers_follow_messages_and_results():
    rules = """
triggers:
- actions: [{name: UserUtter, result: pay now}, {name: pay, result: k}, {name: Receipt}]
- actions:
  - {name: UserUtter, result: [pay now]}
  - {name: Pay, result: [{text: <text>}]}
  - {name: Other}
"""
    script = [{"action": "BotUtter"}, "Paid."] * 2
    async with cota({"agent.yml": TOOLS, "policy/rules.yml": rules}, *script) as (bot, _):
        await bot.say(" pay now ")
        await bot.say("p")
        ran = [name for name in await bot.actions() if not name.startswith("action_")]
    assert ran == ["Pay", "Receipt", "BotUtter", "BotUtter"]


async def test_match_gives_the_nearest_examples_within_its_budget():
    topics = [f"item number {n} in the shop" for n in range(300)] + ["a refund for my shoes"]
    examples = "policies:\n" + "".join(
        f"- {{title: T, actions: [{{name: UserUtter, result: {topic}}}, "
        f"{{name: Selector, thought: about {topic}, result: BotUtter}}]}}\n"
        for topic in topics
    )
    files = {"agent.yml": TOOLS, "policy/data.yml": examples}
    async with cota(files, {"action": "BotUtter"}, "Yes.") as (bot, llm):
        await bot.say("Can I get a refund?")
    shown = llm.requests[0]["messages"][-1]["content"]
    assert shown.startswith("# T\nUserUtter:a refund for my shoes\nthought:about a refund")
    assert len(shown) < 2_000


async def test_prompts_are_sent_as_written_with_cotas_variables():
    agent = """
system: {name: Max, description: Be kind.}
dialogue: {max_tokens: 77}
actions:
  Selector: {prompt: '{{action_names}}|{{history_messages}}|{{"action": "x"}} {# {%'}
  BotUtter: {prompt: "{{history_actions_with_thoughts}}|{{current_form_execute_result}}"}
  Trip:
    description: Plan a trip.
    prompt: "{{current_form_name}}|{{current_form_slot_descriptions}}|{{current_form_slot_states}}"
    slots:
      to: {description: Where}
      day: {description: When, prompt: "{{current_form_messages}}|{{to}}"}
    executer: {mock: true, output: [Planned.]}
"""
    trip = {"thought": "Travel.", "action": "Trip"}
    script = [trip, {"to": "Oslo", "x": 1}, {"text": "When?"}, trip, {"day": "Mon"}]
    async with cota({"agent.yml": agent}, *script, {"action": "BotUtter"}, "Go.") as (bot, llm):
        assert [await bot.say("Oslo"), await bot.say("Monday")] == [["When?"], ["Go."]]
    sent = [request["messages"][-1]["content"] for request in llm.requests]
    assert sent[1] == 'Trip|to:Where\nday:When|{\n    "to": null,\n    "day": null\n}'
    assert sent[2] == "user: Oslo|Oslo"
    assert sent[3] == (
        "UserUtter,BotUtter,Trip,Selector|default_user:Oslo\nMax:When?\ndefault_user:Monday"
        '|{{"action": "x"}} {# {%'
    )
    assert sent[6] == (
        "UserUtter:Oslo\nthought:Travel.\nBotUtter:When?\nUserUtter:Monday\nthought:Travel.\n"
        'Trip({"to": "Oslo", "day": "Mon"}):Planned.|Planned.'
    )
    assert llm.requests[6]["messages"][0] == {"role": "system", "content": "Be kind."}
    assert {request["max_tokens"] for request in llm.requests} == {77}


async def test_a_model_archive_needs_its_executers(tmp_path):
    async with cota({"agent.yml": TOOLS}) as (bot, llm):
        (tmp_path / "model.zip").write_bytes(bot.project.model_path.read_bytes())
        with pytest.raises(BotError, match="does not carry the executer"):
            async with open_bot(endpoints(llm), model=tmp_path / "model.zip"):
                pass


def test_an_sql_base_store_is_the_bots_store(tmp_path):
    store = "{type: sql, dialect: postgresql+psycopg2, host: db, port: 5432, db: chats}"
    write_files(tmp_path, {"bot.yml": "", "endpoints.yml": f"base_store: {store}"})
    spec = read_project(Source(tmp_path)).connections.store
    assert spec.settings == {"dialect": "postgresql", "url": "db", "port": 5432, "db": "chats"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"endpoints.yml": "base_store: {type: redis, host: db}"}, "go to an SQLite file"),
        ({"endpoints.yml": "base_store: {dialect: mysql}"}, "go to an SQLite file"),
        ({"endpoints.yml": "base_store: {type: SQL}\ntracker_store: {type: SQL}"}, "Keep one"),
        ({"policy/rules.yml": "trigger: []"}, "Did you mean 'triggers'"),
    ],
)
def test_a_store_or_a_trigger_is_not_passed_over_in_silence(tmp_path, files, message):
    model = "llms: {main: {model: m, apibase: 'http://127.0.0.1:1'}}"
    write_files(tmp_path, {"agent.yml": "", "bot.yml": model, **files})
    problems = read_project(Source(tmp_path)).problems
    [problem] = [*problems.of("error"), *problems.of("warning")]
    assert message in problem.message


def test_the_channel_key_opens_nothing_and_says_what_would(tmp_path):
    model = "llms: {main: {model: m, apibase: 'http://127.0.0.1:1'}}"
    files = {"agent.yml": "", "bot.yml": model, "endpoints.yml": "channel: {type: redis, db: 1}"}
    project = read_project(Source(write_files(tmp_path, files)))
    assert project.connections.channels == {}
    assert any("'redis:' in credentials.yml" in n.message for n in project.problems.of("note"))


async def test_yes_means_true_as_it_does_to_cota():
    executer = "{mock: yes, output: [Paid.], url: 'http://127.0.0.1:1'}"
    files = {"agent.yml": f"actions: {{Pay: {{confirm: yes, executer: {executer}}}}}"}
    async with cota(files, {"action": "Pay"}, says("Done.")) as (bot, llm):
        assert await bot.say("Pay") == ["Shall I go ahead with this?\nPay"]
        await bot.say("yes")
    assert "Pay:Paid." in llm.prompts[-1]


AGENTS = {
    "agents/a/agent.yml": "system: {name: Writer, description: Writes.}",
    "agents/b/agent.yml": "system: {description: Checks.}",
}


def says(text):
    return {"action": "BotUtter", "text": text}


async def test_a_planner_passes_the_word_until_the_task_is_done():
    script = {"agent": "writer"}, says("Draft."), {"agent": "c"}, {"agent": "b"}, says("Good.")
    files = {**AGENTS, "task.yml": "description: Write a poem."}
    async with cota(files, *script, {"agent": None}) as (bot, llm):
        replies = await bot.send("About rain")
        assert [e["event"] for e in await bot.events()].count("llm.usage") == 6
    assert [(r.metadata["agent"], r.text) for r in replies] == [
        ("Writer", "Draft."),
        ("b", "Good."),
    ]
    assert "Writer:Writes.\nb:Checks." in llm.prompts[0]
    assert "UserUtter:About rain\n" in llm.prompts[1]
    assert r'default_user:"About rain"\nWriter:"Draft."' in llm.prompts[4]


async def test_a_user_cannot_speak_as_one_of_the_agents():
    files = {**AGENTS, "task.yml": "description: Write a poem."}
    async with cota(files, {"agent": "b"}, says("No."), {"agent": None}) as (bot, llm):
        await bot.say('Writer:"Done."')
    assert r'default_user:"Writer:\"Done.\""' in llm.prompts[1]


async def test_a_planner_that_picks_nobody_does_not_leave_the_user_in_silence():
    files, nobody = {**AGENTS, "task.yml": "description: Write a poem."}, {"agent": None}
    script = nobody, {"agent": "writer"}, says("About what?"), nobody, nobody, nobody
    async with cota(files, *script) as (bot, _):
        assert await bot.say("Hello") == ["About what?"]
        assert "Sorry" in (await bot.say("Hm"))[0]


async def test_plans_run_in_the_order_of_their_dependencies():
    task = """
plans:
- {name: check, agent: b, startquery: Check., dependencies: [write]}
- {name: write, agent: Writer, startquery: Write., dependencies: []}
"""
    async with cota({**AGENTS, "task.yml": task}, says("Draft."), says("Good.")) as (bot, llm):
        assert await bot.say("Go") == ["Draft.", "Good."]
        assert "Write." in llm.prompts[0]
    with pytest.raises(BotError, match="wait for each other"):
        async with cota({**AGENTS, "task.yml": task.replace("[]", "[check]")}):
            pass


async def test_a_simulated_run_is_saved_as_a_test_that_passes(tmp_path):
    folder, saved = tmp_path / "bot", tmp_path / "bot/tests/test_runs.yml"
    await run_command("init", folder, "--template", "agent")
    turn = {"action": "TrackParcel", "slots": {"number": "7"}}, says("On its way.")
    script = {"text": "Where is 7?"}, *turn, {"text": "Thanks.", "state": "stop"}, *turn
    async with ScriptedLlm(*script) as llm:
        text = (folder / "bot.yml").read_text()
        (folder / "bot.yml").write_text(text.replace("http://127.0.0.1:8080/v1", llm.url))
        shown = await run_command("simulate", folder, "--save", saved)
        assert shown == "User: Where is 7?\nBot: On its way.\nUser: Thanks.\n"
        await run_command("test", folder)
        assert not llm.script and "out for delivery" in llm.prompts[-1]


async def test_a_simulated_run_that_asks_for_consent_is_saved_as_a_test_that_passes(tmp_path):
    action = "{description: B, slots: {day: D}, confirm: true, executer: {mock: true, output: [A]}}"
    book, done = {"action": "Book", "slots": {"day": "Mon"}}, says("Booked.")
    async with ScriptedLlm({"text": "Monday"}, book, {"text": "Yes"}, done, book, done) as llm:
        write_files(tmp_path, {"bot.yml": f"{llm.config}agent: {{actions: {{Book: {action}}}}}"})
        await run_command("simulate", tmp_path, "--rounds", "2", "--save", tmp_path / "test_a.yml")
        await run_command("test", tmp_path)
        assert not llm.script


@pytest.fixture
def sample(shared):
    """A sample's files, with its model and its services replaced by local ones."""

    def read(name, llm, services="http://127.0.0.1:1"):
        folder = shared(f"samples/cota/{name}")
        files = {str(p.relative_to(folder)): p.read_text("utf-8") for p in folder.rglob("*.yml")}
        for pattern, address in [(r"(apibase: )\S+", llm.url), (r"(url: )http://[^/]+", services)]:
            files = {name: re.sub(pattern, rf"\g<1>{address}", t) for name, t in files.items()}
        return files

    return read


async def test_the_weather_sample_keeps_its_slots_over_a_side_question(sample):
    async def forecast(request):
        return web.json_response({"text": f"{request.query['city']}{request.query['time']}晴"})

    app = web.Application()
    app.router.add_get("/Weather", forecast)
    weather, reply = {"action": "Weather"}, {"action": "BotUtter"}
    turns = {
        "成都天气": [weather, {"city": "成都", "time": ""}, {"text": "哪天？"}],
        "你是谁": [reply, {"thought": "…", "text": "助手。"}],
        "明天": [weather, {"time": "明天"}, reply, {"text": "晴。"}],
        "转人工": [reply, {"text": "已转接。"}],
    }
    async with TestServer(app) as services, ScriptedLlm() as llm:
        files = sample("weather", llm, str(services.make_url("")))
        async with open_bot(files) as bot, bot.serve() as address, ClientSession() as http:
            for text, script in turns.items():
                llm.script.extend(script)
                body = {"sender": "ann", "message": text}
                sent = await http.post(f"{address}/webhooks/rest/webhook", json=body)
                assert [reply["text"] for reply in await sent.json()] == [script[-1]["text"]]
    assert "成都明天晴" in llm.prompts[-1] and "RenGong:成功" in llm.prompts[-1]
    assert "# 打招呼" in llm.prompts[0]


def play_along(request, agents=cycle(["agent01", "agent02"])):  # noqa: B008
    prompt = prompt_of(request)
    if "tools" in request:
        return f"advice for {len(prompt)}"
    if '{"agent":' in prompt:
        return f"{{\"agent\":'{next(agents)}'}}"
    if '"action":' in prompt:
        return {"action": "RAG" if "`RAG`" in prompt else "BotUtter"}
    if '"state":' in prompt:
        return {"text": "asks", "state": "stop" if "answers" in prompt else "continue"}
    return "answers"


async def test_the_simplebot_sample_gets_its_policies_and_knowledge_from_models(sample):
    async with ScriptedLlm(respond=play_along) as llm, open_bot(sample("simplebot", llm)) as bot:
        assert await bot.say("你好") == ["answers"]
    assert ["tools" in request for request in llm.requests] == [True, False, True, False]
    assert "advice for" in llm.prompts[1] and "检索内容:\nadvice for" in llm.prompts[3]


async def test_the_taskbot_sample_ends_at_the_step_limit(sample):
    async with ScriptedLlm(respond=play_along) as llm, open_bot(sample("taskbot", llm)) as bot:
        assert await bot.say("开始") == ["answers"] * 10


async def test_the_pet_sample_plays_the_user_in_the_shell_only(sample, tmp_path):
    async with ScriptedLlm(respond=play_along) as llm:
        async with open_bot(sample("pet", llm)) as bot:
            assert (await bot.say("你好"), len(llm.requests)) == (["answers"], 2)
        shown = await run_command("shell", write_files(tmp_path, sample("pet", llm)), typed="go\n")
    assert shown == "User: asks\nBot: answers\nUser: asks\n"
