"""The policies of an LLM agent."""
