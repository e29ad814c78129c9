"""Other people's exports, run to their ends. What they should say is read from the files."""

import io
import json
import re
import sqlite3
from contextlib import closing

import docx
import openpyxl
import pytest

from bothost.testing.llm import Answer, prompt_of

SAMPLE_HOST = "http://127.0.0.1:8099"


class Sample:
    def __init__(self, data):
        self.data = data
        modules = data if isinstance(data, list) else data.get("modules") or data["nodes"]
        self.nodes = {node.get("nodeId") or node["moduleId"]: node for node in modules}

    def input(self, prefix, key="text"):
        (node,) = [node for node_id, node in self.nodes.items() if node_id.startswith(prefix)]
        return next(given["value"] for given in node["inputs"] if given["key"] == key)

    def option(self, prefix, position):
        return self.input(prefix, "userSelectOptions")[position]["value"]


@pytest.fixture
def run(shared, start, connect, service):
    async def open_sample(name, urls=None, **entry):
        sample = Sample(json.loads(shared(f"samples/fastgpt/{name}.json").read_bytes()))
        urls = {SAMPLE_HOST: service.url, **(urls(sample) if urls else {})}
        sample.bot = await start(sample.data, urls=urls, **entry)
        sample.client = await connect(sample.bot)
        sample.say = sample.client.say
        return sample

    return open_sample


def with_files(text, *names):
    files = [{"type": "file_url", "name": n, "url": f"{SAMPLE_HOST}/{n}"} for n in names]
    return [{"type": "text", "text": text}, *files]


async def linked_file(sample, reply):
    async with sample.client.session.get(re.findall(r"\((http[^)]+)\)", reply)[-1]) as response:
        return io.BytesIO(await response.read())


async def plugin_output(sample, *values):
    (start,) = [n for n in sample.nodes.values() if "pluginInput" in n.values()]
    variables = dict(zip([given["key"] for given in start["inputs"]], values, strict=True))
    answer = await sample.client.ask("", variables=variables)
    assert "error" not in answer
    return answer["responseData"][-1]["pluginOutput"]


async def test_v1_fixed_opening_closing(run, llm):
    llm.script.extend(["One.", "Two."])
    sample = await run("v1-fixed-opening-closing")
    assert await sample.say("first") == sample.input("ymqh0t") + "One." + sample.input("ojeopv")
    await sample.say("second")
    assert [m["role"] for m in llm.requests[1]["messages"]] == ["user", "assistant", "user"]


async def test_v1_lab_appointment(run, llm, service):
    service.answers["/labtest"] = {"result": "Booked."}
    llm.script.append("fqsw")
    llm.respond = lambda request: {"action": "post", "name": "Ann", "time": "9", "labname": "A"}
    sample = await run("v1-lab-appointment")
    assert await sample.say("book it", variables={"name": 'A"nn'}) == "Booked."
    (body,) = service.bodies
    assert (body["name"], body["action"], json.loads(body["info"])["time"]) == ('A"nn', "post", "9")
    llm.script.append("fasw")
    llm.respond = lambda request: "At nine."
    assert await sample.say("when?") == "At nine."
    assert "The lab opens at nine." in llm.prompts[-1]


@pytest.mark.parametrize(("value", "output"), [("yes", "true"), (0, "false"), ("nope", "false")])
async def test_v1_plugin_true_false_switch(run, value, output):
    sample = await run("v1-plugin-true-false-switch")
    assert await plugin_output(sample, value, "never\n/^no/") == {output: True}


async def test_v1_tools_feishu_webhook(run, llm, service):
    llm.script.append(Answer(tools={"3mbu91": {"text": "hello"}}))
    sample = await run(
        "v1-tools-feishu-webhook", lambda s: {s.input("3mbu91", "system_httpReqUrl"): service.url}
    )
    assert await sample.say("send it") == sample.input("psdhs1")
    assert service.bodies == [{"msg_type": "text", "content": {"text": "hello"}}]
    assert len(llm.requests) == 1


async def test_v1_versatile_assistant(run, llm, service):
    service.answers["/weather"] = {"data": "18 degrees"}
    llm.script.extend(["fasw", "{}", "fasw", {"city": "Oslo"}, "Mild."])
    sample = await run("v1-versatile-assistant")
    assert await sample.say("weather?") == sample.input("eu1xhx")
    assert await sample.say("Oslo") == "Mild."
    assert service.bodies[0]["city"] == "Oslo"
    assert "18 degrees" in llm.prompts[-1]


async def test_assistant_ifelse(run, llm):
    llm.respond = lambda request: "At nine."
    sample = await run("v2-assistant-ifelse")
    assert await sample.say("unheard of") == sample.input("varia", "updateList")[0]["value"][1]
    assert await sample.say("when?") == "At nine."


async def test_bid_review(run, service):
    service.answers["/review"] = {"code": 200, "data": {"report_url": "http://report.invalid/1"}}
    url = {"system_httpReqUrl": f"{service.url}/review"}
    sample = await run("v2-bid-review", inputs={"aV95OIKtHr0ftDeX": url})
    reply = await sample.say(with_files("check", "bid.pdf"))
    assert reply.startswith(sample.input("waJak")) and "(http://report.invalid/1)" in reply
    assert service.bodies == [{"file_url": f"{SAMPLE_HOST}/bid.pdf"}]


async def test_chat_variables(run, llm):
    llm.script.append("Hei.")
    # Its prompt uses a variable that it does not declare, so a request cannot set it.
    sample = await run("v2-chat-variables", variables={"language": "Norwegian"})
    assert await sample.say("Hello.") == "Hei."
    assert "Norwegian" in llm.prompts[0]


async def test_classify_knowledge(run, llm):
    llm.script.extend(["sdfa", "wqre"])
    llm.respond = lambda request: "At nine."
    sample = await run("v2-classify-knowledge")
    assert await sample.say("hi") == sample.input("rvbo6", "agents")[1]["value"]
    assert await sample.say("when?") == "At nine."
    assert "The lab opens at nine." in llm.prompts[-1]


async def test_daily_news_loops(run, llm, service):
    news = [{"title": f"Story {n}", "date": "today", "url": f"{SAMPLE_HOST}/n{n}"} for n in (1, 2)]
    service.answers = {
        "/toutiao/index": {"result": {"data": news}},
        "/simpleWeather/query": {"result": {"sky": "clear"}},
        "/list/cs.AI/recent": "<p>paper index</p>",
        **{path: f"<title>T</title><p>page {path}</p>" for path in ("/n1", "/n2", "/p1", "/p2")},
    }

    def respond(request):
        question = request["messages"][-1]["content"]
        if "paper index" in question:
            return f"{SAMPLE_HOST}/p1|{SAMPLE_HOST}/p2"
        return " ".join(re.findall(r"page /\w+|clear", question)) or "cheer"

    llm.respond = respond
    sample = await run("v2-daily-news-loops", variables={"robot_url": f"{service.url}/hook"})
    reply = await sample.say("go")
    sent = service.bodies[-1]["content"]["text"]
    assert all(
        part in sent for part in ["cheer", "clear", "page /n1 page /n2", "page /p1 page /p2"]
    )
    assert sent in reply and reply.endswith(sample.input("oyRnT"))


async def test_document_translation(run, llm, service):
    service.answers |= {"/a.txt": "first paper", "/b.txt": "second paper"}
    llm.respond = lambda request: "# " + re.search(r"\w+ paper", prompt_of(request))[0]
    sample = await run("v2-document-translation")
    assert await sample.say("translate") == sample.input("lmKNU")
    reply = await sample.say(with_files("translate", "a.txt", "b.txt"))
    assert reply.count("/api/v1/files/") == 2
    assert docx.Document(await linked_file(sample, reply)).paragraphs[0].text == "second paper"


async def test_extract_then_search(run, llm, service):
    service.answers["/google_search"] = {"prompt": "search results"}
    llm.script.extend(["{}", "Hello.", {"searchKey": "tides"}, "High at noon."])
    sample = await run("v2-extract-then-search")
    assert await sample.say("hi") == "Hello."
    assert await sample.say("tides {{response}}?") == "High at noon."
    assert service.bodies == [{"searchKey": "tides"}]
    assert llm.prompts[-1].count("search results") == 1


async def test_http_dalle(run, service):
    service.answers["/v1/images/generations"] = {"data": [{"url": "http://image.invalid/1"}]}
    sample = await run("v2-http-dalle")
    assert await sample.say('a "red" kite') == "![](http://image.invalid/1)"
    assert service.bodies[0]["prompt"] == 'a "red" kite'


async def test_learning_plan_interactive(run, llm):
    llm.script.extend(["first record", "second record", "the plan", "another plan"])
    sample = await run("v2-learning-plan-interactive")
    assert sample.option("aaHVM", 0) in await sample.say("my marks")
    assert sample.option("sqOX5", 0) in await sample.say(sample.option("aaHVM", 0))
    assert sample.input("yppKT", "description") in await sample.say(sample.option("sqOX5", 0))
    assert sample.option("sqOX5", 1) in await sample.say(f"{SAMPLE_HOST}/exam.pdf")
    reply = await sample.say(sample.option("sqOX5", 1))
    assert "first record" in llm.prompts[2] and "second record" in llm.prompts[2]
    assert docx.Document(await linked_file(sample, reply)).paragraphs[0].text == "the plan"
    # This branch joins one that holds a cycle, which the skip has to pass through.
    await sample.say("again")
    reply = await sample.say(sample.option("aaHVM", 2))
    assert docx.Document(await linked_file(sample, reply)).paragraphs[0].text == "another plan"


async def test_long_translate_cycle(run, llm):
    llm.respond = lambda request: f"```\npiece{len(llm.requests)}\n```"
    sample = await run("v2-long-translate-cycle")
    text = "\n\n".join(" ".join(f"Sentence {n} of part {p}." for n in range(100)) for p in range(4))
    reply = await sample.say(text, variables={"source_lang": "en", "target_lang": "no"})
    pieces = re.findall(r"piece\d+", reply)
    assert len(pieces) == len(set(pieces)) > 1
    assert reply.endswith(sample.input("bdjAb"))


async def test_loop_minimal(run):
    assert await (await run("v2-loop-minimal")).say("go") == "1\n2\n3"


async def test_plugin_dingtalk_webhook(run, service):
    sample = await run("v2-plugin-dingtalk-webhook")
    assert await plugin_output(sample, f"{SAMPLE_HOST}/robot?token=t", "secret", "hello") == {}
    assert service.bodies == [{"msgtype": "text", "text": {"content": "hello"}}]
    assert set(service.requests[0]["query"]) == {"token", "timestamp", "sign"}


async def test_plugin_feishu(run, service):
    sample = await run("v2-plugin-feishu")
    assert await plugin_output(sample, f"{SAMPLE_HOST}/hook", "hello") == {}
    assert service.bodies == [{"msg_type": "text", "content": {"text": "hello"}}]


async def test_resume_screening(run, llm, service):
    service.answers["/ann.txt"] = "Ann writes code."
    llm.respond = lambda request: "20\nfine\n| Ann | cv | 555 | w | a@b | code |"
    sample = await run("v2-resume-screening")
    assert sample.option("zHp92", 0) in await sample.say(with_files("rate", "ann.txt"))
    reply = await sample.say(sample.option("zHp92", 0))
    sheet = openpyxl.load_workbook(await linked_file(sample, reply)).active
    assert sheet.max_row == 2 and sheet["A2"].value == "Ann"


async def test_sales_coaching_form(run, llm):
    llm.script.extend(["Let us begin.", "Go on."])
    sample = await run("v2-sales-coaching-form")
    (pause,) = await sample.say("hello", detail=True)
    fields = pause["interactive"]["params"]["inputForm"]
    answers = {
        f["key"]: f["list"][0]["value"] if f["type"] == "select" else "kites" for f in fields
    }
    assert await sample.say(json.dumps(answers)) == "Let us begin."
    assert await sample.say("next") == "Go on."
    assert "kites" in llm.requests[1]["messages"][0]["content"]
    assert [m["content"] for m in llm.requests[1]["messages"][1:]] == [
        "hello",
        "Let us begin.",
        "next",
    ]


async def test_simple_knowledge_chat(run, llm):
    llm.respond = lambda request: "At nine.[p1](CITE)"
    assert await (await run("v2-simple-knowledge-chat")).say("when?") == "At nine."
    assert "The lab opens at nine." in llm.prompts[-1]


async def test_tools_google_search(run, llm, service):
    item = {"title": "Tides", "link": "l", "snippet": "s"}
    service.answers["/customsearch/v1"] = {"items": [{**item, "noise": 1}]}
    llm.script.extend([Answer(tools={"GMELVPxHfpg5": {"query": "a&b=c"}}), "High at noon."])
    assert await (await run("v2-tools-google-search")).say("tides?") == "High at noon."
    assert service.requests[0]["query"]["q"] == "a&b=c"
    assert json.loads(json.loads(llm.requests[1]["messages"][-1]["content"])["prompt"]) == [item]


async def test_tools_lab_appointment(run, llm, service):
    service.answers["/appointment-lab"] = {"result": "Booked."}
    llm.script.append(Answer(tools={"40clf3": {"action": "post", "labname": "A"}}))
    sample = await run("v2-tools-lab-appointment")
    assert await sample.say("book", variables={"name": "Ann"}) == "Booked."
    assert service.bodies == [{"name": "Ann", "time": "", "labname": "A", "action": "post"}]


async def test_tools_time_bot(run, llm):
    sample = await run("v2-tools-time-bot")
    tool = next(key for key in sample.nodes if key.startswith("zBxjo"))
    llm.script.extend([Answer(tools={tool: {}}), "It is late."])
    assert await sample.say("time?") == "It is late."
    assert re.fullmatch(
        r'\{"time":"[\d-]+ [\d:]+ \w+"\}', llm.requests[1]["messages"][-1]["content"]
    )


async def test_translate_robot(run, llm):
    llm.script.append("Draft.\n```\nHei\n```")
    sample = await run("v2-translate-robot")
    ending = sample.input("bcqtx", "system_textareaInput").replace("{{result}}", "Hei")
    assert await sample.say("Hello") == f"Draft.\n```\nHei\n```\n{ending}".strip()


async def test_travel_budget(run, llm, tmp_path):
    with closing(sqlite3.connect(tmp_path / "trips.db")) as database:
        database.executescript("create table trips(cost); insert into trips values (700), (77)")
    llm.script.extend(["wqre", "select sum(cost) as total from trips", "It cost 777.", "sdfa"])
    sample = await run(
        "v2-travel-budget",
        database={"url": f"sqlite:///{tmp_path / 'trips.db'}"},
        inputs={"dawLOlXSJR8RKda8": {"sql": "select sql from sqlite_master"}},
    )
    assert await sample.say("total?") == "It cost 777."
    assert "trips(cost)" in llm.prompts[1] and '"total":777' in llm.prompts[2]
    assert await sample.say("drop it") == sample.input("gzw99")
