"""Channels that acknowledge a message first, and send the replies in requests of their own."""
