"""Intents and entities: the components of a pipeline, under Rasa's names."""

from bothost import Offers, hookimpl
from bothost_nlu import entities, intents


@hookimpl
def register_components() -> Offers:
    encoder = {"Encoder": "bothost_nlu.encoders.component:Encoder"}
    return {**entities.OFFERS, **intents.OFFERS, **encoder}


@hookimpl
def register_models() -> Offers:
    return {"onnx": "bothost_nlu.encoders.embedder:OnnxEmbedder"}
