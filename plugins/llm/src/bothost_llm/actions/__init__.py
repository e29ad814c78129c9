"""What an LLM agent can do."""
