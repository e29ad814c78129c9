"""FastGPT's HTTP API."""
