"""The web chat in Chromium."""
# ruff: noqa: E501

import asyncio
import base64
import os
import shutil

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from playwright.async_api import async_playwright, expect

from bothost import events

GIF = base64.b64decode("R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==")
MARKDOWN = {
    "**a** *b* `<i>` ~~c~~": "<p><strong>a</strong> <em>b</em> <code>&lt;i&gt;</code> <del>c</del></p>",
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
    "|a|\n|-|\n|b|": "<div><table><thead><tr><th>a</th></tr></thead><tbody><tr><td>b</td></tr></tbody></table></div>",
}
RENDER = """async (text) => {
  const { markdown } = await import("/webhooks/web/markdown.js");
  const box = document.createElement("div");
  box.append(...markdown(text));
  return box.innerHTML.replace(/ (dir|target|rel|class|tabindex)="[^"]*"/g, "");
}"""


@pytest.fixture
async def page(start):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=chromium, args=["--disable-quic"]
        )
        page, faults = await browser.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line))
        expect.set_options(timeout=20_000)
        yield page
        await browser.close()
    assert faults == []


async def say(page, text):
    await page.get_by_role("textbox", name="Write a message").fill(text)
    await expect(page.locator("#send")).to_be_enabled()
    await page.get_by_role("textbox", name="Write a message").press("Enter")


def bubbles(page):
    return expect(page.locator("#log div.bubble"))


async def test_a_conversation_from_its_first_word_to_a_new_one(start, page, store):
    server = await start("{web: {suggestions: [/rich], pictures: true}}")
    turns = []
    server.bot.bot.observers.append(turns.append)
    await page.goto(server.url)
    await page.get_by_role("button", name="/rich").click()
    await page.get_by_role("button", name="Say hello").press("Enter")
    said = ["/rich", "One.Two.", "Say hello", "Hello."]
    await bubbles(page).to_have_text(said)
    await expect(page.get_by_role("log")).to_contain_text("Hello.")

    # A streamed reply is taken back when its turn is not stored, and can be asked for again.
    await page.keyboard.type("/slow\n")
    await bubbles(page).to_have_text([*said, "/slow", "Almost"])
    store.is_down = True
    server.gate.set()
    await expect(page.locator(".failure")).to_contain_text("Please try again.")
    await bubbles(page).to_have_text([*said, "/slow"])
    store.is_down = False
    await page.get_by_role("button", name="Try again").click()
    await bubbles(page).to_have_text(said := [*said, "/slow", "Almost there."])

    cited = {"n": 1, "source": "<u>a</u>.pdf", "page": 3}
    answer = events.bot("<b>Yes</b> [1]\n\n[1] <u>a</u>.pdf, page 3", citations=[cited])
    await server.announce(turns[0].conversation_id, answer)
    await bubbles(page).to_have_text(said := [*said, "<b>Yes</b> [1]1 <u>a</u>.pdf · page 3"])

    await page.locator("#file").set_input_files({"name": "a", "mimeType": "", "buffer": b"text"})
    await expect(page.locator("#notice")).to_contain_text("not a picture")
    await page.locator("#file").set_input_files({"name": "a", "mimeType": "", "buffer": GIF})
    await expect(page.locator("#preview")).to_be_visible()
    await say(page, "/greet <i>")
    await bubbles(page).to_contain_text([*said, "/greet <i>"])

    field = {"type": "numberInput", "key": "n", "label": "Guests"}
    form = {"type": "userInput", "params": {"inputForm": [field]}}
    await server.announce(turns[0].conversation_id, events.bot(custom=form))
    await page.get_by_label("Guests").fill("4")
    await page.get_by_label("Guests").press("Enter")
    await bubbles(page).to_contain_text(["Guests: 4"])
    await say(page, "/greet")  # messages go in order, so its reply shows that the form is stored
    await bubbles(page).to_contain_text(["Guests: 4", "/greet", "Hello."])
    await expect(page.get_by_role("log")).to_contain_text("Hello.")
    await page.reload()
    await bubbles(page).to_contain_text([*said, "/greet <i>", "Guests: 4"])
    await expect(page.locator(".user img")).to_be_visible()
    assert turns[-2].message.text == '{"n":4}'

    assert {text: await page.evaluate(RENDER, text) for text in MARKDOWN} == MARKDOWN

    await page.get_by_role("button", name="New conversation").click()
    await page.get_by_role("dialog").get_by_role("button", name="New conversation").click()
    await expect(page.get_by_text("How can I help?")).to_be_visible()


async def test_the_widget_appears_on_the_named_origins_alone(start, page):
    async def shop(request):
        markup = f'<!doctype html><script src="{server.url}/widget.js" async></script>'
        return web.Response(text=markup, content_type="text/html")

    apps = web.Application(), web.Application()
    for app in apps:
        app.router.add_get("/", shop)
    async with TestServer(apps[0]) as named, TestServer(apps[1]) as other:
        server = await start(cors=(str(named.make_url("")),))
        async with page.expect_console_message(lambda line: "--cors" in line.text):
            await page.goto(str(other.make_url("/")))
        await expect(page.get_by_role("button")).to_have_count(0)

        await page.set_viewport_size({"width": 360, "height": 640})
        await page.goto(str(named.make_url("/")))
        await page.get_by_role("button", name="Open the chat").press("Enter")
        chat = page.frame_locator("iframe")
        await say(chat, "/greet")
        await bubbles(chat).to_have_text(["/greet", "Hello."])
        assert (await page.locator("iframe").bounding_box())["width"] == 360
        await page.keyboard.press("Escape")
        await expect(page.get_by_role("button", name="Open the chat")).to_be_focused()
        await asyncio.wait_for(server.stop(), 5)
