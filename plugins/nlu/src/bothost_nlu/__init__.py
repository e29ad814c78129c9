"""Intents and entities: the components of a pipeline, under Rasa's names."""

from bothost import Offers, hookimpl
from bothost_nlu import entities, intents


@hookimpl
def register_components() -> Offers:
    return {**entities.OFFERS, **intents.OFFERS}
