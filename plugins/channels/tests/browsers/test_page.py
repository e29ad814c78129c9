"""The web chat in Chromium."""
# ruff: noqa: E501

import asyncio
import base64
import time

import jwt
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from playwright.async_api import expect

from bothost import events, handoff
from bothost.sign_in import subject_of

GIF = base64.b64decode("R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==")
MARKDOWN = {
    "**a** *b* `<i>` ~~c~~": "<p><strong>a</strong> <em>b</em> <code>&lt;i&gt;</code> <s>c</s></p>",
    "**a *b***, **注意：**是": "<p><strong>a <em>b</em></strong>, <strong>注意：</strong>是</p>",
    "2*3*4 a_b_c * \\*x\\*": "<p>2*3*4 a_b_c * *x*</p>",
    "<img src=x onerror=alert(1)>": "<p>&lt;img src=x onerror=alert(1)&gt;</p>",
    "[a](javascript:alert(1))": "<p>[a](javascript:alert(1))</p>",
    "(https://a.example/b_(c)).": '<p>(<a href="https://a.example/b_(c)">https://a.example/b_(c)</a>).</p>',
    "[https://a.example](https://b.example)": '<p><a href="https://b.example">https://a.example</a></p>',
    "![](https://a.example/p.png)": "<p><button>Show the picture from a.example</button></p>",
    "# A\n> b\n\n---": "<h2>A</h2><blockquote><p>b</p></blockquote><hr>",
    "3. a\n   - b\n\n4. c": '<ol start="3"><li><p>a</p><ul><li><p>b</p></li></ul></li><li><p>c</p></li></ol>',
    "```py\n**a**\n\n<b>": "<pre><code>**a**\n\n&lt;b&gt;</code></pre>",
    "a &amp; b\n    c\n[1]: d": "<p>a &amp; b\nc\n[1]: d</p>",
    "- [x] a": '<ul><li><p><input type="checkbox" disabled=""> a</p></li></ul>',
    r"\\srv\share\_a": r"<p>\\srv\share\_a</p>",
    "[a](/api/v1/files/0/../../x)": "<p>[a](/api/v1/files/0/../../x)</p>",
    "[Go]()": '<p><button type="button">Go</button></p>',
    "|a|\n|-|\n|b<br>c|": "<div><table><thead><tr><th>a</th></tr></thead><tbody><tr><td>b\nc</td></tr></tbody></table></div>",
}
KEY = "a-key-that-the-site-and-the-bot-share"
CLAIM = """
steps:
- form: Your claim
  id: f
  fields:
    name: {label: Name, maxLength: 8}
    pin: {label: PIN, type: password, required: false}
    day: {label: Day, type: date}
    receipt: {label: Receipt, type: file}
- {read: "{{f.receipt}}", id: receipt}
- say: "**{{f.name}}** {{f.pin}} {{f.day}}\\n\\n{{receipt.text}}"
"""
DENY_FRAMES_STORAGE = """if (parent !== window) for (const name of ["localStorage", "sessionStorage"])
  Object.defineProperty(window, name, { get() { throw new DOMException("Denied", "SecurityError"); } });"""
"""What Chromium does when third-party cookies are blocked."""
LITERALS = 'async (text) => (await import("/webhooks/web/literals.js")).literalsIn(text)'
FIELD = """async ([field, value]) =>
  (await import("/webhooks/web/fields.js")).control(field, value).value()"""
KEPT_VALUES = [
    ({"type": "multipleSelect", "list": [{"value": "a"}, {"value": "b"}]}, ["b"]),
    ({"type": "timeRangeSelect"}, ["2030-01-02", "2030-01-03"]),
    ({"type": "timePointSelect", "timeGranularity": "minute"}, "2030-01-02 09:30"),
]
RENDER = """async (text) => {
  const { markdown } = await import("/webhooks/web/markdown.js");
  const box = document.createElement("div");
  box.append(...markdown(text));
  return box.innerHTML.replace(/ (dir|target|rel|class|tabindex|aria-label)="[^"]*"/g, "");
}"""


@pytest.fixture
def page(start, chromium_page):
    return chromium_page


async def say(page, text):
    await page.get_by_role("textbox", name="Write a message").fill(text)
    await expect(page.locator("#send")).to_be_enabled()
    await page.get_by_role("textbox", name="Write a message").press("Enter")


def bubbles(page):
    return expect(page.locator("#log div.bubble"))


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def test_a_conversation_from_its_first_word_to_a_new_one(start, page, store):
    server = await start("{web: {suggestions: [/rich], pictures: true}}")
    turns = []
    server.bot.bot.observers.append(turns.append)
    await page.goto(server.url)
    await button(page, "/rich").click()
    await button(page, "Say hello").dblclick()
    said = ["/rich", "One.Two.", "Say hello", "Hello."]
    await expect(page.get_by_role("log")).to_contain_text("Hello.")
    await bubbles(page).to_have_text(said)
    await expect(button(page, "Say hello")).to_be_disabled()

    # A streamed reply is taken back when its turn is not stored, and can be asked for again.
    await say(page, "/slow")
    await bubbles(page).to_have_text([*said, "/slow", "Almost"])
    store.is_down = True
    server.gate.set()
    await expect(page.locator(".failure")).to_contain_text("Please try again.")
    await bubbles(page).to_have_text([*said, "/slow"])
    store.is_down = False
    server.gate.clear()
    await button(page, "Try again").click()
    await bubbles(page).to_have_text([*said, "/slow", "Almost"])

    # A reload while the answer is under way loses nothing, and takes no second turn.
    await page.keyboard.type("half a thought")
    await page.reload()
    await bubbles(page).to_have_text([*said, "/slow"])
    await expect(page.locator("#text")).to_have_value("half a thought")
    server.gate.set()
    await bubbles(page).to_have_text(said := [*said, "/slow", "Almost there."])

    cited, footer = {"n": 1, "title": "<u>a</u>", "page": 3}, "\n\n[1] <u>a</u>"
    answer = events.bot("<b>Yes</b> [1]" + footer, citations=[cited], footer=footer)
    await server.announce(turns[0].conversation_id, answer)
    async with server.bot.bot.conversation(turns[0].conversation_id) as turn:
        await handoff.take(server.bot.bot, turn, "Sam")
        await handoff.reply(server.bot.bot, turn, "Sam", text="Try __a*b*__.", is_plain=True)
    await bubbles(page).to_have_text(
        said := [*said, "<b>Yes</b> [1]1 <u>a</u> · page 3", "Try __a*b*__."]
    )
    await expect(page.get_by_role("status")).to_have_text("Chatting with Sam")
    await expect(page.locator(".speaker")).to_have_text("Sam")

    await page.locator("#file").set_input_files({"name": "a", "mimeType": "", "buffer": b"text"})
    await expect(page.locator("#notice")).to_contain_text("not a picture")
    await page.locator("#file").set_input_files({"name": "a", "mimeType": "", "buffer": GIF})
    await expect(page.locator("#preview")).to_be_visible()

    # Another tab follows.
    await (tab := await page.context.new_page()).goto(server.url)
    await bubbles(tab).to_have_text(said)
    await say(page, "/greet <i>")
    await button(page, "Helpful").first.press("Enter")
    await bubbles(tab).to_have_text([*said, "/greet <i>"])
    await expect(tab.locator(".user img")).to_be_visible()
    await expect(button(tab, "Helpful").first).to_have_attribute("aria-pressed", "true")
    await tab.close()

    assert {text: await page.evaluate(RENDER, text) for text in MARKDOWN} == MARKDOWN
    for field, value in KEPT_VALUES:
        assert await page.evaluate(FIELD, [field, value]) == value
    assert await page.evaluate(LITERALS, "Translate:\n# Title\n- **one**") == []
    assert "__Ann__" in await page.evaluate(LITERALS, "Name: __Ann__\nItems: tea\n- milk")

    await button(page, "New conversation").click()
    await button(page.get_by_role("dialog"), "New conversation").click()
    await expect(page.get_by_text("How can I help?")).to_be_visible()


async def test_a_form_is_refused_corrected_and_sent_on_a_phone(start, page):
    server = await start(files={"bot.yml": "workflows: {w: w.yml}", "w.yml": CLAIM})
    await page.set_viewport_size({"width": 360, "height": 480})
    await page.goto(server.url)
    await say(page, "hello")
    form, name = page.locator("#log form"), page.get_by_label("Name")
    await name.fill("Far too long")
    await page.get_by_label("Day").fill("2030-02-03")
    receipt = {"name": "taxi.txt", "mimeType": "text/plain", "buffer": b"12 euros"}
    await form.locator("[type=file]").set_input_files(receipt)
    await expect(form.locator(".file")).to_have_text("taxi.txt\N{MULTIPLICATION SIGN}")
    await page.reload()
    await page.get_by_label("PIN").fill("s3cret")
    assert "s3cret" not in await page.evaluate("JSON.stringify(sessionStorage)")
    await name.press("Enter")
    await expect(form.get_by_text("at most 8 characters")).to_be_in_viewport()
    await expect(name).to_have_value("Far too long")

    await name.fill("__Ann__")
    await button(form, "Send").dblclick()
    sent = "Name: __Ann__ PIN: ••• Day: 2030-02-03 Receipt: taxi.txt"
    await bubbles(page).to_contain_text([sent, "__Ann__ s3cret 2030-02-03taxi.txt12 euros"])
    await expect(form).to_have_count(0)

    await say(page, "again")
    await expect(name).to_have_value("")
    await button(form, "Cancel").click()
    await bubbles(page).to_contain_text(["Cancel", "Cancelled."])


async def test_the_widget_follows_its_visitor_on_the_named_origins_alone(start, page):
    async def shop(request):
        markup = f'<!doctype html><script src="{server.url}/widget.js" async></script>'
        return web.Response(text=markup, content_type="text/html")

    async def sign_in(subject, seconds=3600):
        token = subject and jwt.encode({"sub": subject, "exp": time.time() + seconds}, KEY)
        await page.locator("script").evaluate("(s, token) => (s.dataset.token = token)", token)

    apps, turns = (web.Application(), web.Application()), []
    for app in apps:
        app.router.add_get("/{page:.*}", shop)
    async with TestServer(apps[0]) as named, TestServer(apps[1]) as other:
        site = f"http://localhost:{named.port}"  # another site than the bot's, as is usual
        server = await start(f"{{}}\nsign_in: {{key: {KEY}}}", cors=(site,))
        await page.add_init_script(DENY_FRAMES_STORAGE)
        server.bot.bot.observers.append(turns.append)
        async with page.expect_console_message(lambda line: "--cors" in line.text):
            await page.goto(str(other.make_url("/")))
        await expect(page.get_by_role("button")).to_have_count(0)

        await page.goto(site)
        await button(page, "Open the chat").press("Enter")
        chat = page.frame_locator("iframe")
        await say(chat, "/greet")
        await expect(chat.get_by_role("log")).to_contain_text("Hello.")
        await chat.locator("#text").fill("half a thought")
        await page.wait_for_function("JSON.stringify(sessionStorage).includes('half a thought')")
        await page.goto(cart := f"{site}/cart")
        await bubbles(chat).to_have_text(said := ["/greet", "Hello."])
        await expect(chat.locator("#text")).to_have_value("half a thought")
        await chat.locator("#text").press("Escape")
        await expect(button(page, "Open the chat")).to_be_focused()

        await page.set_viewport_size({"width": 360, "height": 640})
        await page.reload()
        await server.announce(turns[0].conversation_id, events.bot("News."))
        await button(page, "Open the chat. New message").click()
        await bubbles(chat).to_have_text(said := [*said, "News."])
        assert (await page.locator("iframe").bounding_box())["width"] == 360

        await sign_in("ann", seconds=-3600)
        await expect(chat.get_by_text("Please sign in")).to_be_visible()
        await sign_in("ann")
        await expect(chat.get_by_text("How can I help?")).to_be_visible()
        await say(chat, "/rich")
        await expect(button(chat, "Say hello")).to_be_enabled()
        assert subject_of(turns[-1].conversation_id) == "ann"
        await sign_in("")
        await bubbles(chat).to_have_text(said)

        await page.evaluate("history.back()")
        await expect(button(page, "Open the chat")).to_be_visible()
        assert page.url == cart
        await asyncio.wait_for(server.stop(), 20)
