import asyncio
import re
import shutil
from urllib.parse import quote

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families
from yarl import URL

from bothost import BotError, events
from bothost.parts import Spec
from bothost.services.chat import USAGE
from bothost.testing import open_bot
from bothost.testing.contracts.base import SAMPLE_BOT

USER = "/conversations/user"


async def test_a_conversation_with_any_id_is_exported_and_deleted(bot):
    names = [
        "a\nb",
        "a\r\n",
        "\x1b\x7f",
        "/a//b/",
        "a/../b",
        "a/export",
        "%2F",
        "a?b#c",
        "{x}",
        " ",
    ]
    address = (await bot.http.get("/health")).url.origin()
    for name in [*names, "🍵" * 255, ".", ".."]:
        async with bot.bot.conversation(name) as turn:  # as earlier versions stored any id
            await turn.record(events.bot("Hello."))
        path = f"{address}/conversations/{quote(name, safe='')}"
        export = await bot.http.get(URL(f"{path}/export", encoded=True))
        assert (await export.json())["conversation_id"] == name
        assert (await bot.http.delete(URL(path, encoded=True))).status == 204
    assert await bot.bot.store.conversations() == []


async def test_conversations_are_listed_exported_and_deleted(bot):
    names = [f"a/{n}" for n in range(5)]
    for name in names:
        await bot.say('/order{"drink": "tea"}', name)
    listed, cursor = [], ""
    while cursor is not None:
        page = await bot.call("GET /conversations", limit=2, after=cursor)
        listed += [entry["conversation_id"] for entry in page["conversations"]]
        cursor = page["next"]
    assert listed == names[::-1]

    export = await bot.call("GET /conversations/a/0/export")
    assert (export["channel"], export["events"]) == ("test", await bot.events("a/0"))
    assert (await bot.call("GET /conversations/a/0/export", since=export["version"]))[
        "events"
    ] == []

    await bot.call("DELETE /conversations/a/0", status=204)
    await bot.call("GET /conversations/a/0/export", status=404)
    await bot.call("DELETE /conversations/a/0", status=404)
    assert (await bot.state("a/0")).slots["drink"] is None


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("GET /conversations?limit=0", None, 400),
        ("GET /conversations?after=é", None, 400),
        ("GET /conversations?after=e30=", None, 400),
        (f"POST {USER}/reply", {}, 400),
        (f"POST {USER}/reply", {"text": 5}, 400),
        (f"POST {USER}/reply", {"buttons": "yes"}, 400),
        ("POST /conversations/new/reply", {"text": "Hi"}, 404),
    ],
)
async def test_a_bad_request_is_refused(bot, route, body, status):
    await bot.say("/greet")
    assert (await bot.call(route, body, status))["error"]


async def test_an_operator_takes_over_and_hands_back(bot):
    await bot.say("/greet")
    assert (await bot.call(f"POST {USER}/pause"))["paused"] is True
    assert await bot.say("/greet") == []
    answer = await bot.call(f"POST {USER}/reply", {"text": "Ann here.", "operator": "ann"})
    assert answer["pushed"] is False
    assert (await bot.events())[-1]["metadata"] == {"operator": "ann"}
    assert (await bot.call(f"POST {USER}/resume"))["paused"] is False
    assert await bot.say("/greet") == ["Hello."]


async def test_a_fallback_does_not_take_back_a_resume(bot):
    await bot.say("/greet")
    await bot.call(
        f"POST {USER}/tracker/events", [{"event": "pause"}, events.action("action_listen")]
    )
    await bot.call(f"POST {USER}/resume")
    await bot.say("gibberish")
    assert "action_default_fallback" in await bot.actions()
    assert await bot.say("/greet") == ["Hello."]


async def scrape(bot):
    families = text_string_to_metric_families(await bot.call("GET /metrics"))
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


async def test_metrics_count_what_the_bot_did(bot):
    async def fail(turn):
        turn.remarks.append({"event": USAGE, "model": "m", "input_tokens": 7, "output_tokens": 2})
        raise BotError("No.")

    await bot.say("/greet")
    await bot.say("gibberish")
    bot.bot.model.actions["utter_greet"].run = fail
    await bot.say("/greet")
    await bot.call("PUT /conversations/copy/tracker/events", await bot.events())
    await bot.call("GET /conversations/nobody/export", status=404)
    figures = await scrape(bot)
    assert figures["bothost_refusals_total", "404"] == 1
    assert figures["bothost_turns_total", "test"] == 3
    assert figures["bothost_turn_seconds_count", "commit"] == 3
    assert figures["bothost_policy_choices_total", "RulePolicy"] >= 2
    assert figures["bothost_fallbacks_total", "action_default_fallback"] == 1
    assert figures["bothost_errors_total", "utter_greet"] == 1
    assert figures["bothost_llm_tokens_total", "input", "m"] == 7


@pytest.fixture
def shared_store(tmp_path):
    return Spec("sql", {"url": f"sqlite:///{tmp_path}/shared.db"})


async def test_one_scrape_shows_every_worker(managed, shared_store):
    options = {"workers": 2, "store": shared_store}
    async with managed(**options) as one, managed(**options) as two:
        await one.say("/greet", "a", channel="first")
        await two.say("/greet", "b", channel="second")
        turns = [key[1] for key in await scrape(one) if key[0] == "bothost_turns_total"]
    assert sorted(turns) == ["first", "second"]


@pytest.fixture
async def other_model(tmp_path):
    async with open_bot({"bot.yml": SAMPLE_BOT.replace("Hello.", "Howdy.")}) as other:
        return str(shutil.copy(other.project.model_path, tmp_path / "next.zip"))


async def test_a_model_is_replaced_and_a_bad_one_refused(bot, other_model):
    assert (await bot.call("GET /status"))["model_file"] == "model.zip"
    for file in ("missing.zip", "bot.yml", ".", "\0"):
        assert (
            "previous model" in (await bot.call("PUT /model", {"model_file": file}, 400))["message"]
        )
    assert await bot.say("/greet") == ["Hello."]
    await bot.call("PUT /model", {"model_file": other_model}, 204)
    assert await bot.say("/greet") == ["Howdy."]
    assert (await bot.call("GET /status"))["model_file"] == "next.zip"


async def test_running_and_restarted_workers_follow(managed, shared_store, other_model):
    async def follows(worker):
        async with asyncio.timeout(10):
            while (await worker.call("GET /status"))["model_file"] != "next.zip":  # noqa: ASYNC110
                await asyncio.sleep(0.02)
        return await worker.say("/greet")

    options = {"workers": 2, "store": shared_store}
    async with managed(**options) as one:
        async with managed(**options) as two:
            await one.call("PUT /model", {"model_file": other_model}, 204)
            assert await follows(two) == ["Howdy."]
        async with managed(**options) as restarted:
            assert await follows(restarted) == ["Howdy."]


async def test_the_domain_comes_as_json_or_yaml(bot):
    domain = await bot.call("GET /domain")
    assert domain["responses"]["utter_greet"] == [{"text": "Hello."}]
    async with bot.http.get("/domain", headers={"Accept": "application/x-yaml"}) as answer:
        assert yaml.safe_load(await answer.text()) == domain


async def test_a_route_that_is_left_out_says_what_to_do(bot):
    assert "bothost test" in (await bot.call("POST /model/test/stories", status=501))["message"]


async def test_the_openapi_document_has_every_route_and_no_other(bot):
    context, served = bot.bot.model.context, {}
    plugins = [p for p in context.registry.plugins if p.name in ("channels", "rasa")]
    for name in [name for p in plugins for name in context.registry.offered_by(p, "apis")]:
        api = context.build("apis", Spec(name))
        for route in api.routes(bot.bot):
            path = re.sub(r":[^}]*", "", route.path)
            served[route.method.lower(), path] = route.path in api.open_paths
    described = {
        (method, path): operation.get("security") == []
        for path, operations in (await bot.call("GET /openapi.json"))["paths"].items()
        for method, operation in operations.items()
        if method != "parameters" and not path.startswith(("/webhooks", "/health", "/ready"))
    }
    assert described == served
