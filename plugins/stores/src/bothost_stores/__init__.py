"""Conversation stores."""

from bothost import Offer, Offers, hookimpl


@hookimpl
def register_stores() -> Offers:
    return {
        "sql": Offer("bothost_stores.sql.store:SqlStore", default=True),
        "redis": "bothost_stores.redis.store:RedisStore",
        "mongod": "bothost_stores.mongodb.store:MongoStore",
    }
