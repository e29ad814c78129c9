"""Conversations in MongoDB."""

from bothost_stores.outage import require_driver

require_driver("MongoDB", "pymongo", "pymongo")
