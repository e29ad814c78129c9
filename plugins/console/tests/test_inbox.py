import asyncio
import json

from bothost import events, uploads

CARD = "4111 1111 1111 1234"


async def test_an_operator_hears_of_a_handoff_and_a_colleague_cannot_cut_in_unawares(start):
    bot = await start()
    sam, kim = await bot.visit("Sam"), await bot.visit("Kim")
    held = asyncio.create_task(sam.get("inbox", seen=(await sam.get("inbox"))["tag"]))
    await bot.say("/human")
    assert [entry["status"] for entry in (await held)["handoffs"]] == ["waiting"]

    await sam.post("conversation", id="user", verb="take")
    for verb in ("take", "reply", "hand_back"):
        refusal = await kim.post("conversation", 409, id="user", verb=verb, text="x", key="k")
        assert "Sam" in refusal["error"]
    await kim.post("conversation", id="user", verb="take", taken_from="Sam")
    for _ in range(2):
        await kim.post("conversation", id="user", verb="reply", text="Hi.", key="same")
    await kim.post("conversation", id="user", verb="hand_back")
    await kim.post("conversation", 409, id="user", verb="reply", text="Too late.", key="other")

    messages = (await sam.get("conversation", id="user"))["messages"]
    assert [(m["role"], m["content"]["text"]) for m in messages][2:] == [
        ("notice", "Sam has joined the chat."),
        ("notice", "Kim has joined the chat."),
        ("operator", "Hi."),
        ("notice", "You are chatting with the bot again."),
    ]


async def test_no_route_shows_a_secret(start):
    bot = await start()
    for text in ("/pay", "gas", CARD, f"is {CARD} right", "/human", f"again {CARD}"):
        await bot.say(text, claims={"sub": "7", "name": "Ann"})
    sam = await bot.visit("Sam")
    await bot.console._follower.sweep()
    conversation = await sam.get("conversation", id="user")
    assert conversation["slots"].items() >= {"bill": "gas", "card": "***"}.items()
    assert conversation["claims"]["name"] == "Ann"
    others = [
        await sam.get(path, name="unanswered") for path in ("inbox", "overview", "conversations")
    ]
    for answer in (conversation, *others):
        assert "***" in json.dumps(answer) and "4111 " not in json.dumps(answer)


async def test_a_visitors_file_is_only_ever_a_download(start):
    bot = await start()
    async with bot.bot.conversation("user") as turn:
        await uploads.save(bot.bot.store, turn, 'a"\n.html', b"<script>")
    sam, query = await bot.visit("Sam"), {"id": "user", "position": 0}
    [message] = (await sam.get("conversation", id="user"))["messages"]
    assert message["content"]["text"] == 'a"\n.html'
    answer = await sam.http.get("upload", params=query)
    assert (answer.content_disposition.type, await answer.read()) == ("attachment", b"<script>")
    await (await bot.visit()).get("upload", 401, **query)
    await sam.get("upload", 404, id="user", position=1)


async def test_a_bad_request_is_refused(start):
    sam = await (await start()).visit("Sam")
    await sam.get("conversation", 404, id="nobody")
    await sam.get("conversation", 400, id="x" * 300)
    await sam.get("overview", 400, days=0)
    await sam.get("conversations", 400, last="yesterday")
    await sam.post("conversation", 400, id="user", verb="explode")
    assert (await sam.get("conversations", last="0001-01-01"))["conversations"] == []


async def test_a_form_is_shown_by_its_labels_and_a_reply_is_sent_as_typed(start):
    bot = await start()
    form = {"type": "userInput", "params": {"inputForm": [{"key": "a", "label": "Name"}]}}
    await bot.say("/human")
    async with bot.bot.conversation("user") as turn:
        await turn.record(events.bot("Your claim", custom=form))
    sam = await bot.visit("Sam")
    shown = (await sam.get("conversation", id="user"))["messages"][-1]
    assert shown["content"] == {"text": "Your claim\nName: ____"}
    await sam.post("conversation", id="user", verb="reply", text="*a*", key="1")
    said = [event for event in await bot.events() if event.get("text") == "*a*"]
    assert said[0]["metadata"]["is_plain"]
