"""Conversations in MongoDB."""

from bothost.errors import require_driver

require_driver("MongoDB", "pymongo", "pymongo")
