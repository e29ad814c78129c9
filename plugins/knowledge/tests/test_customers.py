"""Questions as customers type them, put to a small help centre."""

import pytest

from bothost import BotError, Incoming
from bothost.testing import open_bot
from bothost.testing.llm import ScriptedLlm

UNKNOWN = "I don't know."
PARTS = "".join(f"| P{n} | Washer {n % 7} | {n % 90} EUR |\n" for n in range(1300, 1400))
FILES = {
    "docs/account/reset.md": (
        "---\ntitle: Reset your password\nlink: https://shop.example/reset\n---\n"
        "Learn how to reset your password.\n\n## Steps\n\n1. Open the page.\n2. Click Recover."
    ),
    "docs/payment-methods.txt": "We accept American Express, Mastercard, Visa and PayPal.",
    "docs/pre.md": "# What is a pre-order?\n\nAn order for a product that is not released yet.",
    "docs/wiring.md": "# Wiring\n\nThe wiring of the lamp is red and black.",
    "docs/app.md": "# Desktop app\n\nYes.\n\n## Installation\n\nIt runs on Windows and macOS.",
    "docs/errors.md": "# Error E-71\n\nReplace the fuse.\n\n# Error E-17\n\nClean the filter.",
    "docs/parts.md": f"# Parts\n\n| Code | Name | Price |\n| --- | --- | --- |\n{PARTS}",
    "docs/faq.md": """# Selling

**Is there a minimum age to sell?**
Yes, 18 years.

**Can I speed up my application?**
No. See [the rules](../rules.md).

**I forgot which login I used to apply.** Try your phone number.

Q: Is there a fee for listing?
A: None at all.""",
    "docs/buyers.md": "# Buyers\n\n## Lost parcels\n\nIf a parcel is lost, we refund you.",
    "docs/sellers.md": "# Sellers\n\n## Lost parcels\n\nIf a parcel is lost, claim the insurance.",
    "docs/terms.md": """# Terms

Our warehouse is in Parma, and is closed at weekends and on public holidays. Orders that reach us
before eleven in the morning leave it on the same day, and all others on the next working day.

Gift cards are valid for three years from the day of purchase, in the shop and on the web site. They
cannot be exchanged for cash, and whatever is left on one stays there for your next visit to us. A
lost card is not replaced.

Photographs show examples, and the colour of what you get may differ a little from them.""",
}
INTENTS = """
intents: [status, policy]
responses: {utter_status: "What is the order number?", utter_person: I will fetch someone.}
rules:
  - {rule: status, steps: [{intent: status}, {action: utter_status}]}
  - {rule: lost, steps: [{intent: nlu_fallback}, {action: utter_person}]}
  - rule: policy
    steps: [{intent: policy}, {action: action_answer_help}, {action: utter_person}]
"""


def shop(more="", settings=""):
    return open_bot(
        {"bot.yml": f"knowledge: {{help: {{sources: docs, {settings}}}}}\n{more}", **FILES}
    )


def understood(text, name, confidence):
    intent = {"name": name, "confidence": confidence}
    return {"parse_data": {"text": text, "intent": intent, "entities": []}}


async def test_with_no_model_the_part_that_answers_is_quoted():
    async with shop(INTENTS) as bot:
        for question, wanted, unwanted in [
            ("forgot pasword", "Recover.\n\nSource: Reset your password, Steps: https://", "docs/"),
            ("can i pay wiht paypal", "PayPal.\n\nSource: payment methods", "docs/"),
            ("whats a preorder", "not released", UNKNOWN),
            ("are you hiring", UNKNOWN, "lamp"),
            ("P1333", "| Price |\n| --- | --- | --- |\n| P1333 | Washer 3 | 73 EUR |\n\n", "P1334"),
            ("price of p-1333?", "P1333", "P1334"),
            ("P9333", UNKNOWN, "Washer"),
            ("e71", "fuse", "filter"),
            ("what does error E-42 mean", UNKNOWN, "fuse"),
            ("minimum age to sell", "**Is there a minimum age to sell?**\nYes, 18", "speed"),
            ("can u speed up my application", "No. See the rules.\n\nSource", "phone"),
            ("listing fee?", "**Is there a fee for listing?**\nNone at all.", "A:"),
            ("my parcel is lost", "**Buyers, Lost parcels**\nIf a parcel", UNKNOWN),
            ("lost parcel", "**Sellers, Lost parcels**\nIf a parcel", UNKNOWN),
            ("how long is a gift card valid", "three years", "Parma"),
        ]:
            [answer] = await bot.say(question, question)
            assert wanted in answer and unwanted not in answer, question

        await bot.say("is there a desktop app")
        assert "macOS" in (await bot.say("does it work on a mac?"))[0]
        assert await bot.say("ok thanks") == [UNKNOWN]

        for text, intent, confidence, first_words in [
            ("whats a preorder", "status", 0.7, ["An order"]),
            ("whats a preorder", "status", 0.95, ["What is "]),
            ("wheres my stuff", "status", 0.5, ["What is "]),
            ("whats a preorder", "policy", 0.7, ["An order", "I will f"]),
        ]:
            answers = await bot.say(text, **understood(text, intent, confidence))
            assert [answer[:8] for answer in answers] == first_words


async def test_a_passage_that_fits_well_keeps_a_loosely_fitting_flow_from_starting():
    flows = """flows:
      order_status:
        description: Check an order's status
        examples: [where is my order, track my order]
        steps: [{say: On its way.}]"""
    async with shop(flows, "reranker: false") as bot:
        assert "not released" in (await bot.say("whats a preorder"))[0]
        assert await bot.say("any update on my order") == ["On its way."]


class Stream(list):
    delta = list.append

    def __bool__(self):
        return True

    def reply(self, reply):
        pass


async def test_a_model_judges_and_may_answer_in_part():
    partial = "We take PayPal [1]. Klarna: NO_ANSWER"
    script = ["Yes [1].", partial, "Sorry, NO_ANSWER", "**NO_ANSWER**"]
    async with ScriptedLlm(*script) as llm, shop(llm.config + "agent: false" + INTENTS) as bot:
        assert await bot.say("do u take amex") == ["Yes [1].\n\n[1] payment methods"]
        assert "American Express" in llm.prompts[0] and "docs/" not in llm.prompts[0]

        [reply] = await bot.bot.handle(
            Incoming("b", "paypal or klarna?", "test"), shown := Stream()
        )
        assert reply.text == f"We take PayPal [1]. Klarna: {UNKNOWN}\n\n[1] payment methods"
        assert "".join(shown) == reply.text

        text = "can i pay by cheque"
        assert await bot.say(text, "c") == [UNKNOWN]
        unclear = understood(text, "nlu_fallback", 0.3)
        assert await bot.say(text, "d", **unclear) == ["I will fetch someone."]
        assert len(llm.requests) == len(script)


async def test_an_answer_keeps_to_the_agents_persona_and_need_not_cite():
    agent = "agent: {system: {description: You are Pip. Never promise a date.}}"
    script = [{"action": "action_answer_help"}, "We take PayPal. Klarna: NO_ANSWER"]
    async with ScriptedLlm(*script) as llm, shop(llm.config + agent, "citations: false") as bot:
        [reply] = await bot.send("paypal or klarna?")
        assert reply.text == f"We take PayPal. Klarna: {UNKNOWN}"
        assert "footer" not in reply.metadata
        assert llm.requests[1]["messages"][0]["content"].startswith("You are Pip. Never promise")


async def test_a_model_spells_out_a_word_that_a_large_base_lacks(embedder):
    files = {f"docs/{n}.txt": f"Washer {n} is made of steel." for n in range(50)}
    files["docs/pay.txt"] = "We accept American Express."
    base = "knowledge: {help: {sources: docs}}\nagent: false\n"
    async with ScriptedLlm("Do you accept American Express?", "Yes [1].", "We do.") as llm:
        files["bot.yml"] = f"{base}{llm.config}  words: {{type: words, size: 999}}"
        async with open_bot(files, extra=embedder.plugin) as bot:
            assert await bot.say("do u take amex") == ["Yes [1].\n\n[1] pay"]
            assert (await bot.say("accept american exprss?", "b"))[0].startswith("We do.")
            assert bot.bot.model.context.services("knowledge")["help"].reranker is None


async def test_an_agents_prompt_holds_a_passage_that_barely_fits():
    agent = "agent: {actions: {RAG: {description: Look it up.}}}"
    async with ScriptedLlm({"action": "RAG"}, "Yes.") as llm, shop(llm.config + agent) as bot:
        assert await bot.say("do u take amex") == ["Yes."]
        assert "American Express" in llm.prompts[-1]


async def test_the_embedder_follows_the_documents_language(open_base):
    await (await open_base({"a.txt": "退款会原路退回到您的付款账户，一般需要三个工作日。"})).stop()
    base = await open_base()
    assert "multilingual" in base.embedder.identity
    assert await base.search("Where does my refund go?")


async def test_a_reranker_that_is_none_is_refused():
    with pytest.raises(BotError, match="is not a cross-encoder"):
        async with shop(settings="reranker: sentence-transformers/all-MiniLM-L6-v2"):
            pass
