"""The files that make up an encoder, in the cache and in a model archive."""

from msgspec import Struct

MODEL = "model.onnx"
EMBEDDINGS = "embeddings.bin"
"""A built model's 8-bit word vectors. ONNX Runtime would hold three copies while it loads them."""
TOKENIZER = "tokenizer.json"
SENTENCEPIECE = "sentencepiece.model"
"""If it is there, it splits the text, and the tokenizer only says which markers to add."""
USAGE = "usage.json"


class Usage(Struct):
    """How a model's makers say to call it."""

    max_tokens: int = 256
    query_prefix: str = ""
    document_prefix: str = ""
    lower_case: bool = False
