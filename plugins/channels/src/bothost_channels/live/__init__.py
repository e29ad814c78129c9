"""Channels that keep a connection open: Socket.IO, WebSocket and server-sent events."""
