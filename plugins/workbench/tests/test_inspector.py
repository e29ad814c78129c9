import asyncio
import json
from contextlib import AsyncExitStack
from pathlib import Path

import aiohttp
import pytest
import yaml
from playwright.async_api import expect
from yarl import URL

from bothost.app import read_project, ready_model
from bothost.project import Source
from bothost.testing import open_bot, write_files
from bothost.testing.llm import Answer, ScriptedLlm
from bothost_workbench.history.sources import find_source
from bothost_workbench.inspector.api import inspector
from bothost_workbench.rehearsal import for_rehearsal

MARKUP = "<img src=x onerror=alert(1)>"
WORKFLOW = """
steps:
- if: start.text equalTo left
  then: [say: Left.]
  else: [say: Right.]
"""


@pytest.fixture
async def inspect():
    async with AsyncExitStack() as stack:
        http = await stack.enter_async_context(aiohttp.ClientSession())

        async def inspect(folder, source="store", **flags):
            project = read_project(Source(folder, **flags))
            model = await asyncio.to_thread(ready_model, for_rehearsal(project))
            opened = inspector(project, model, find_source(str(source), project), "127.0.0.1", 0)
            url = URL(await stack.enter_async_context(opened))

            async def call(path, **body):
                async with http.post(url.with_path(path, keep_query=True), json=body) as response:
                    return await response.json()

            call.url, call.http = url, http
            return call

        yield inspect


async def test_no_data_is_served_without_the_token_or_by_serve(inspect, shop):
    call = await inspect(shop)
    for path in ["/progress", "/bot/names", "/chat/open"]:
        async with call.http.post(call.url.with_path(path), json={}) as response:
            assert response.status == 401
    async with open_bot(shop) as bot, bot.serve(enable_api=True) as url:
        assert (await call.http.post(f"{url}/bot/names", json={})).status == 404


async def test_a_turn_shows_every_policy_and_its_time(inspect, shop):
    [card] = (await (await inspect(shop))("/chat/say", text="hello"))["cards"]
    assert card["ranking"][0]["name"] == "greet"
    rows = [(r["policy"], r.get("reason"), r["won"]) for r in card["steps"][1]["proposals"]]
    assert rows == [
        ("RulePolicy", "Rule 'greet'", True),
        ("MemoizationPolicy", None, False),
        ("CoreFallback", None, False),
    ]
    assert card["seconds"].keys() == {"understand", "choose", "act"}


async def test_an_interruption_shows_who_took_the_message(inspect, joker):
    call = await inspect(joker)
    view = await call("/chat/say", text="order")
    _, form, joke, *_ = (await call("/chat/say", id=view["id"], text="well?"))["cards"][1]["steps"]
    assert (form["action"], form["status"]) == ("order_form", "rejected")
    assert [(r["policy"], r["reason"]) for r in joke["proposals"] if r["won"]] == [
        ("Joker", "Cued.")
    ]


async def test_a_failure_is_explained_and_the_chat_goes_on(inspect, shop):
    call = await inspect(shop)
    view = await call("/chat/say", text="pay")
    assert view["cards"][0]["flags"] == ["error"]
    assert "no action server" in view["cards"][0]["steps"][1]["log"][0]["text"]
    view = await call("/chat/say", id=view["id"], text="goodbye")
    assert view["cards"][1]["replies"] == [{"text": "Bye."}]


async def test_prompts_are_shown_without_secrets(inspect, shop):
    async with ScriptedLlm({"thought": "Hm.", "action": "BotUtter", "text": "Blue."}) as llm:
        text = (shop / "bot.yml").read_text().replace("type: text", "type: text\n    secret: true")
        call = await inspect(write_files(shop, {"bot.yml": llm.config + text}))
        view = await call("/chat/say", text="order cake")
        view = await call("/chat/say", id=view["id"], text="why?")
    step = view["cards"][1]["steps"][1]
    assert [row["reason"] for row in step["proposals"] if row["won"]] == ["Hm."]
    assert "One ***." in step["prompts"][0]["messages"][-1]["content"]
    assert view["cards"][1]["tokens"][0] == step["prompts"][0]["input_tokens"] > 0
    assert ["cake" in prompt for prompt in llm.prompts] == [False]
    assert "cake" not in json.dumps(view)


async def test_a_failing_model_or_executer_is_an_error_and_a_flows_answer_no_fallback(
    inspect, shop, talk
):
    more = """
flows:
  ticket: {description: A ticket., steps: [{collect: problem, ask: "What?"}, say: Noted.]}
agent:
  actions:
    LookUp: {description: Look., executer: {type: python, code: "result['text'] = str(1 / 0)"}}
"""

    def respond(request):
        prompt = str(request["messages"])
        if "Choose the next action" in prompt:
            is_due = "why?" in prompt and "division" not in prompt
            return {"action": "LookUp" if is_due else "BotUtter", "text": "Sorry."}
        if "how?" in prompt:  # only the command generator fails
            return Answer(status=400)
        return "set slot problem zzz" if "zzz" in prompt else "cannot handle"

    said = ("ticket", "/StartFlow(ticket)"), ("ticket", "zzz"), ("tool", "why?"), ("model", "how?")
    async with ScriptedLlm(respond=respond) as llm:
        generator = "- name: CompactLLMCommandGenerator\npolicies:"
        text = (shop / "bot.yml").read_text().replace("policies:", generator)
        write_files(shop, {"bot.yml": llm.config + text + more})
        await asyncio.to_thread(talk, shop, *said)
    call = await inspect(shop)
    flags = {row["id"]: row["flags"] for row in (await call("/bot/conversations"))["conversations"]}
    assert flags == {"ticket": [], "tool": ["error"], "model": ["error"]}
    [card] = await call("/bot/conversation", id="tool")
    [result] = (result for step in card["steps"] for result in step["results"])
    assert "division by zero" in result["text"]
    assert {entry["text"] for entry in await call("/bot/unsure")} == {"why?", "how?"}


async def test_a_workflow_shows_what_ran_and_what_was_skipped(inspect, tmp_path):
    files = {"bot.yml": "workflows: {fork: {file: fork.yml}}", "fork.yml": WORKFLOW}
    call = await inspect(write_files(tmp_path, files))
    [card] = (await call("/chat/say", text="left"))["cards"]
    [run] = card["steps"][1]["workflows"]
    assert card["replies"] == [{"text": "Left."}]
    assert sorted(report["status"] for report in run["reports"]) == ["ran"] * 3 + ["skipped"]
    assert {report["nodeId"] for report in run["reports"]} == {n["id"] for n in run["nodes"]}


async def test_rasas_conversations_can_be_read_with_their_validation(inspect, rasa):
    call = await inspect(rasa.bot, rasa.database)
    found = (await call("/bot/conversations", text="ANN@"))["conversations"]
    assert found[0]["id"] == "midway"
    [verdict] = (await call("/bot/conversation", id="midway"))[1]["steps"][1]["verdicts"]
    assert (verdict["outcome"], verdict["kept"]) == ("changed", "ann@example.org")


async def test_an_edit_is_live_and_a_broken_one_is_named(inspect, shop):
    call, text = await inspect(shop), (shop / "bot.yml").read_text()
    write_files(shop, {"bot.yml": text.replace("action: utter_bye", "action: utter_by")})
    assert "bot.yml:" in (await call("/chat/say", text="goodbye"))["error"]
    write_files(shop, {"bot.yml": text.replace("Bye.", "So long.")})
    assert (await call("/chat/say", text="goodbye"))["cards"][0]["replies"][0]["text"] == "So long."


async def test_a_save_is_taken_back_once_and_alone(inspect, shop):
    call, taught = await inspect(shop), shop / "data/taught.yml"
    lessons = ("howdy", "greet"), ("ciao", "bye"), ("Ciao", "greet")
    howdy, old, new = [(await call("/bot/label", text=t, intent=i))["save"] for t, i in lessons]
    assert "Take that back first" in (await call("/bot/take-back", save=old))["error"]
    await call("/bot/take-back", save=howdy)
    assert "already" in (await call("/bot/take-back", save=howdy))["error"]
    await call("/bot/take-back", save=new)
    assert await call("/bot/saves") == [{"save": old, "added": ["ciao → bye"], "replaced": []}]
    assert yaml.safe_load(taught.read_text())["nlu"] == [{"intent": "bye", "examples": "- ciao\n"}]


async def test_a_repeated_call_acts_once(inspect, shop):
    call = await inspect(shop)
    view = await call("/chat/say", text="hello", stepping=True)
    view = await call("/chat/intent", id=view["id"])
    seen = {"id": view["id"], "revision": view["revision"]}
    assert (await call("/chat/action", **seen))["question"]["action"] == "action_listen"
    assert "gone on" in (await call("/chat/action", **seen))["error"]
    for verb in ("action", "test", "test"):
        await call(f"/chat/{verb}", id=view["id"])
    assert len(list((shop / "tests").iterdir())) == 1


async def test_a_fallback_shows_what_it_takes_back(inspect, shop):
    call = await inspect(shop)
    view = await call("/chat/say", text="hello")
    card = (await call("/chat/say", id=view["id"], text="tea"))["cards"][-1]
    _, fallback, listen = card["steps"]
    assert fallback["slots"] == [{"name": "item", "value": None, "how": "cleared"}]
    assert [listen["policy"], *(row["policy"] for row in listen["proposals"])] == [None, "tracker"]
    await call("/chat/say", id=view["id"], text="order cake")
    card = (await call("/chat/say", id=view["id"], text="tea"))["cards"][-1]
    assert card["steps"][1]["slots"] == [{"name": "item", "value": "cake", "how": "restored"}]


def tracker(sender, *messages):
    """Each message is a text, or parse data with its text."""
    parses = [
        {"text": m, "intent": {"name": "greet", "confidence": 1}} if isinstance(m, str) else m
        for m in messages
    ]
    said = [
        {"event": "user", "text": p["text"], "parse_data": p, "message_id": p["text"]}
        for p in parses
    ]
    return {"sender_id": sender, "events": said}


async def test_all_conversations_can_be_listed_and_a_hit_opens_at_its_turn(inspect, shop, tmp_path):
    trackers = [tracker(f"u{n}", "hello") for n in range(100)]
    trackers.append(tracker("last", "my printer", "a Zebra label printer", "bye"))
    (tmp_path / "log.json").write_text(json.dumps(trackers))
    call = await inspect(shop, tmp_path / "log.json")
    first = await call("/bot/conversations")
    second = await call("/bot/conversations", skip=first["searched"])
    assert (len(first["conversations"]), first["has_more"]) == (100, True)
    assert ([row["id"] for row in second["conversations"]], second["has_more"]) == (["last"], False)
    [hit] = (await call("/bot/conversations", text="zebra printer"))["conversations"]
    assert (hit["turn"], hit["preview"]) == (1, "a Zebra label printer")


async def test_review_offers_responses_keeps_links_as_text_and_dismisses(inspect, shop, tmp_path):
    ranking = [("faq/password", 0.5), ("faq/vpn", 0.4)]
    chosen = {"ranking": [{"intent_response_key": k, "confidence": c} for k, c in ranking]}
    faq = {"intent": {"name": "faq", "confidence": 1}, "response_selector": {"default": chosen}}
    link = {
        "text": "see [this](https://example.org) page",
        "intent": {"name": "bye", "confidence": 0.2},
    }
    (tmp_path / "log.json").write_text(json.dumps(tracker("ann", {"text": "log in", **faq}, link)))
    call = await inspect(shop, tmp_path / "log.json")
    first, second = await call("/bot/unsure")
    assert [(guess["name"], guess["confidence"]) for guess in first["guesses"]] == ranking
    [shown] = (await call("/bot/conversation", id="ann"))[0]["ranking"]
    assert shown["responses"] == first["guesses"]
    assert second["annotated"] == "see  this (https://example.org) page"
    await call("/bot/dismiss", text=second["text"])
    await call("/bot/dismiss", text="Log  in")
    assert await (await inspect(shop, tmp_path / "log.json"))("/bot/unsure") == []


async def test_the_page(inspect, shop, talk, cli, chromium_page):
    said = ("ann", "hello"), ("bob", MARKUP), ("cy", "pay"), ("dee", "so long"), ("eve", "So long")
    await asyncio.to_thread(talk, shop, *said)
    url, taught = (await inspect(shop)).url, Path(shop, "data/taught.yml")
    page = chromium_page
    page.on("dialog", lambda leaving: leaving.accept())

    async def press(name):
        await expect(page.locator("body")).not_to_have_class("busy")
        await page.get_by_role("button", name=name, exact=True).first.click()

    await page.goto(str(url))
    await expect(page.get_by_label("Message")).to_be_focused()
    await page.get_by_label("Step through").check()
    await page.get_by_label("Message").fill("howdy")
    await press("Send")
    await page.get_by_label("Intent").fill("greet")
    await press("Confirm")
    await expect(page.locator("#question")).to_contain_text("Rule 'greet'")
    await press("Run")
    await expect(page.get_by_label("Action")).to_have_value("action_listen")
    # The second half of a double click.
    await page.get_by_role("button", name="Run").dispatch_event("click", {"detail": 2})
    await page.reload()
    await expect(page.locator("#messages")).to_contain_text("Hello!")
    await press("Run")
    await expect(page.locator("#turn .won").first).to_contain_text("Rule 'greet'")
    await press("Teach")
    await expect(page.get_by_role("status")).to_contain_text("Saved to data/taught.yml")

    await page.get_by_label("Step through").uncheck()
    await page.get_by_label("Message").fill("order cake")
    await press("Send")
    await expect(page.locator("#turn code").first).to_have_text('item = "cake"')

    await press("Conversations")
    await expect(page.locator("#found button")).to_have_count(5)
    await page.get_by_label("Filter").select_option("error")
    await expect(page.locator("#found button")).to_have_count(1)
    await page.get_by_label("Filter").select_option("fallback")
    await expect(page.locator("#found button")).to_have_count(3)
    await page.get_by_label("Search", exact=True).fill("onerror")
    await page.get_by_label("Search", exact=True).press("Enter")
    await expect(page.locator("#found button")).to_have_count(1)
    await page.locator("#found button").click()
    await expect(page.locator("#stored-messages .user")).to_have_text(MARKUP)

    await press("Review")
    await expect(page.locator("#Review .card").first).to_contain_text("2 ×")
    await page.get_by_label("Another intent").first.fill("bye")
    await press("Label")
    await expect(page.locator("#Review .card")).to_have_count(1)
    assert "so long" in taught.read_text().lower()  # noqa: ASYNC240
    await press("Taught")
    await expect(page.locator("#Taught .card")).to_have_count(2)
    await press("Take back")
    await expect(page.locator("#Taught .card")).to_have_count(1)
    assert "so long" not in taught.read_text().lower()  # noqa: ASYNC240

    await press("Graphs")
    await expect(page.locator("#graph svg")).to_contain_text("KeywordIntentClassifier")
    await page.get_by_label("Search the graphs").fill("declined")
    await expect(page.locator("#graph-list button")).to_have_count(2)
    await expect(page.locator("#graph .found")).to_contain_text("utter_declined")
    await expect(page.locator("#graph g")).to_have_count(6)
    assert await page.locator("img").count() == 0
    await page.goto(f"{url}-old")
    await expect(page.get_by_role("status")).to_contain_text("out of date")

    report = shop / "report.html"
    wrong = "nlu: [{intent: bye, examples: '- hello'}, {intent: pay, examples: '- joke'}]"
    write_files(shop, {"tests/wrong.yml": wrong})
    await asyncio.to_thread(cli, "test", shop, "--html", report)
    await page.goto(report.as_uri())
    await page.get_by_label("Intent").select_option("pay (1)")
    await expect(page.locator(".mistakes td:first-child:visible")).to_have_text(["joke"])
