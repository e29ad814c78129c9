"""Conversation stores."""

from bothost import Offer, Offers, hookimpl


@hookimpl
def register_stores() -> Offers:
    return {"sql": Offer("bothost_stores.sql:SqlStore", default=True)}
