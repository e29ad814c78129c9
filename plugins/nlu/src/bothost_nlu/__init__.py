"""Intents and entities: the components of a pipeline, under Rasa's names."""

from bothost import Offer, Offers, hookimpl
from bothost_nlu import entities, intents


@hookimpl
def register_components() -> Offers:
    encoder = {"Encoder": "bothost_nlu.encoders.component:Encoder"}
    return {**entities.OFFERS, **intents.OFFERS, **encoder}


@hookimpl
def register_value_readers() -> Offers:
    return {"nlu": Offer("bothost_nlu.entities.values.service:read_values", default=True)}


@hookimpl
def register_models() -> Offers:
    return {
        "onnx": "bothost_nlu.encoders.embedder:OnnxEmbedder",
        "cross-encoder": "bothost_nlu.encoders.cross_encoder:CrossEncoder",
    }
