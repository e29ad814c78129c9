from bothost.testing import contracts


class TestContract(contracts.PolicyContract):
    part = "StuckPolicy"
    settings = {"action": "utter_greet", "times": 2}
    messages = ["/order", "/order"]


def test_the_third_time_is_different(start_bot):
    bot = start_bot("bot")
    bot.expect("refund", "A refund takes five days.")
    bot.expect("my refund?", "A refund takes five days.")
    bot.expect("I want my refund!", "That does not seem to help. Please call us.")
    bot.expect("refund", "A refund takes five days.", conversation_id="another user")
