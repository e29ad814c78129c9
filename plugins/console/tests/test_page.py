"""The console in Chromium."""

import pytest
from playwright.async_api import expect

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def page(start, chromium_page):
    expect.set_options(timeout=30_000)
    return chromium_page


async def test_an_operator_works_by_keyboard_and_follows_a_figure_on_a_phone(start, page):
    bot, keys = await start(), page.keyboard
    await page.goto(f"{bot.url}/console")
    await expect(page.get_by_label("Name")).to_be_focused()
    await keys.type("Sam")
    await keys.press("Tab")
    await keys.type("correct horse battery\n")
    await expect(page.get_by_text("Nobody is waiting.")).to_be_visible()

    for text in (MARKUP, "/human"):
        await bot.say(text)
    await expect(page).to_have_title("(1) bot console")
    await keys.press("j")
    await expect(page.locator(".bubble.user").first).to_have_text(MARKUP)
    await keys.press("t")
    await expect(page.get_by_label("Reply", exact=True)).to_be_focused()
    await keys.type("the kit\n")
    await expect(page.locator(".bubble.operator")).to_have_text("the kit")
    await expect(page.get_by_label("Reply", exact=True)).to_have_value("")
    assert await bot.say("Thanks") == ["Sam has joined the chat.", "the kit"]
    await expect(page.locator(".bubble.user")).to_have_text([MARKUP, "/human", "Thanks"])
    await keys.press("Escape")
    await keys.press("h")
    await expect(page.get_by_text("With the bot · test")).to_be_visible()

    await page.set_viewport_size({"width": 375, "height": 667})
    await page.get_by_role("link", name="Back to the list").click()
    await page.get_by_role("link", name="Overview").click()
    await page.get_by_role("link", name=MARKUP).click()
    await page.locator(".entry", has_text=MARKUP).click()
    await expect(page.locator(".target .bubble")).to_have_text(MARKUP)
    assert await page.evaluate("document.documentElement.scrollWidth") == 375
