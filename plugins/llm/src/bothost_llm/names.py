"""The names that an agent's actions share with its policies. docs/llm.md describes the events."""

USER, REPLY, RAG, SELECTOR = "UserUtter", "BotUtter", "RAG", "Selector"
ASK_CONFIRMATION, GIVE_UP = "action_ask_confirmation", "action_agent_fallback"
SELECTOR_POLICY = "LLMSelector"
FALLBACK_RESPONSE = "utter_default"
SHELL_CHANNEL = "cmdline"

CHOICE, RESULT, QUESTION = "llm.choice", "llm.result", "llm.question"
