from bothost.testing import contracts

HEADERS = {"X-Token": "secret"}


class TestContract(contracts.ChannelContract):
    part = "sms"
    settings = {"token": "secret"}

    async def exchange(self, http, user, text):
        body = {"from": user, "text": text}
        async with http.post("/webhooks/sms", json=body, headers=HEADERS) as answer:
            return (await answer.json())["texts"] if answer.ok else None


def test_only_the_gateway_is_answered(start_bot, monkeypatch):
    monkeypatch.setenv("SMS_TOKEN", "secret")
    bot, body = start_bot("bot"), {"from": "555", "text": "hello"}
    assert bot.request("POST", "/webhooks/sms", json=body).status == 401
    answer = bot.request("POST", "/webhooks/sms", json=body, headers=HEADERS)
    assert answer.json() == {"texts": ["Hello!"]}
