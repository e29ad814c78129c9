"""Conversation stores, and the channel on Redis."""

from bothost import Offer, Offers, hookimpl


@hookimpl
def register_stores() -> Offers:
    return {
        "sql": Offer("bothost_stores.sql.store:SqlStore", default=True),
        "redis": "bothost_stores.redis.store:RedisStore",
    }


@hookimpl
def register_channels() -> Offers:
    return {"redis": "bothost_stores.redis.channel:RedisChannel"}
