from contextlib import AsyncExitStack

import aiohttp
import pytest

from bothost.testing import open_bot

BOT = """
console:
  operators: {Sam: correct horse battery, Kim: another long password}
intents: [greet, human, pay, book]
slots:
  card: {type: text, secret: true}
  day:
    type: text
    mappings: [{type: from_text, not_intent: book, conditions: [active_loop: booking]}]
forms: {booking: {required_slots: [day]}}
flows:
  pay:
    description: Pay a bill
    nlu_trigger: [intent: pay]
    persisted_slots: [card, bill]
    steps:
    - {collect: bill, ask: "Which bill?"}
    - {collect: card, ask: "Which card?"}
    - say: "Paid with {card}."
responses:
  utter_greet: [{text: Hello.}]
  utter_default: [{text: "Pardon?"}]
  utter_ask_day: [{text: "Which day?"}]
  utter_handoff: [{text: One moment., handoff: true}]
rules:
- {rule: greet, steps: [{intent: greet}, {action: utter_greet}]}
- {rule: human, steps: [{intent: human}, {action: utter_handoff}]}
- {rule: book, steps: [{intent: book}, {action: booking}, {active_loop: booking}]}
- rule: booked
  condition: [active_loop: booking]
  steps: [{action: booking}, {active_loop: null}, {action: utter_greet}]
pipeline: [{name: RegexMessageHandler}]
policies: [{name: RulePolicy}]
"""
PASSWORDS = {"Sam": "correct horse battery", "Kim": "another long password"}


class Operator:
    def __init__(self, http):
        self.http, self.csrf_token = http, "none"

    async def get(self, path, status=200, **query):
        return await self._check(self.http.get(path, params=query), status)

    async def post(self, path, status=200, **body):
        headers = {"X-CSRF-Token": self.csrf_token}
        return await self._check(self.http.post(path, json=body, headers=headers), status)

    async def _check(self, request, status):
        async with request as answer:
            assert answer.status == status, await answer.text()
            return await answer.json()


@pytest.fixture
async def start():
    """Serve a bot with a console. `visit` gives a client, signed in if a name is given."""
    async with AsyncExitStack() as stack:

        async def start(edit=lambda text: text, files=None, **options):
            files = {"bot.yml": edit(BOT), **(files or {})}
            bot = await stack.enter_async_context(open_bot(files, **options))
            bot.url = await stack.enter_async_context(bot.serve(enable_api=True))
            bot.console = bot.bot.channels["console"]

            async def visit(name=None):
                jar = aiohttp.CookieJar(unsafe=True)
                http = aiohttp.ClientSession(f"{bot.url}/console/", cookie_jar=jar)
                operator = Operator(await stack.enter_async_context(http))
                if name:
                    about = await operator.post("sign-in", name=name, password=PASSWORDS[name])
                    operator.csrf_token = about["csrf_token"]
                return operator

            bot.visit = visit
            return bot

        yield start
