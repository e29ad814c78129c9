"""Build a quantised ONNX graph from a transformer's safetensors weights, without PyTorch.

The graph reads one text, so it needs no padding mask. It gives the middle layer's `token_states`,
`sentence_embedding`, and for a classifier such as a cross-encoder, `logits`.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

from bothost.jsonio import JsonObject, dumps, loads
from bothost_nlu.encoders.files import EMBEDDINGS, MODEL, USAGE, Usage
from bothost_nlu.encoders.subwords import tokenizer_files

Array = NDArray[Any]

WEIGHT_LIMIT = 64
"""Of a quantised weight. Larger ones overflow on CPUs that have AVX2 but no VNNI."""
MAX_TOKENS = 512
LARGE_SIZE = 512
BLOCK = 64

_FUSED = {"DynamicQuantizeMatMul", "MatMulNBits", "MultiHeadAttention", "Gelu"}
_AS_IN_BERT = {
    r"^(bert|roberta|mpnet|distilbert)\.": "",
    r"^transformer\.": "encoder.",
    r"\.gamma$": ".weight",
    r"\.beta$": ".bias",
    r"(attn\.q|q_lin)\.": "self.query.",
    r"(attn\.k|k_lin)\.": "self.key.",
    r"(attn\.v|v_lin)\.": "self.value.",
    r"(attn\.o|out_lin)\.": "output.dense.",
    r"(attention\.LayerNorm|sa_layer_norm)\.": "attention.output.LayerNorm.",
    r"ffn\.lin1\.": "intermediate.dense.",
    r"ffn\.lin2\.": "output.dense.",
    r"output_layer_norm\.": "output.LayerNorm.",
}
_POOLINGS = {"cls_token": "cls", "mean_tokens": "mean", "max_tokens": "max"}
_E5 = re.compile(r"\be5-(small|base|large)(?!.*instruct)", re.IGNORECASE)


def build(folder: Path, name: str, pooling: str | None = None) -> dict[str, bytes]:
    config = _read(folder / "config.json")
    weights = _Weights(folder / "model.safetensors")
    graph = _Transformer(weights, config)
    graph.add_pooling(pooling or _own_pooling(folder), _dense_layers(folder))
    if any(kind.endswith("ForSequenceClassification") for kind in config.get("architectures", ())):
        graph.add_classifier()
    return {
        MODEL: graph.serialise(),
        EMBEDDINGS: graph.embeddings.tobytes(),
        USAGE: dumps(_usage(folder, name, graph.max_tokens)),
        **tokenizer_files((folder / "tokenizer.json").read_bytes()),
    }


def _read(path: Path) -> Any:
    return loads(path.read_bytes()) if path.is_file() else {}


def _own_pooling(folder: Path) -> str:
    config = _read(folder / "1_Pooling/config.json")
    modes = [mode for key, mode in _POOLINGS.items() if config.get(f"pooling_mode_{key}")]
    return str(config.get("pooling_mode") or next(iter(modes), "mean"))


def _dense_layers(folder: Path) -> list[tuple["_Weights", bool]]:
    """The layers that follow the pooling, each with whether tanh follows it."""
    paths = sorted(folder.glob("?_Dense"))
    activations = [_read(path / "config.json").get("activation_function", "") for path in paths]
    return [
        (_Weights(path / "model.safetensors"), activation.endswith("Tanh"))
        for path, activation in zip(paths, activations, strict=True)
    ]


def _usage(folder: Path, name: str, max_tokens: int) -> Usage:
    config = _read(folder / "sentence_bert_config.json")
    prompts = _read(folder / "config_sentence_transformers.json").get("prompts") or {}
    if not any(prompts.values()) and _E5.search(name):  # only their README says so
        prompts = {"query": "query: ", "passage": "passage: "}
    return Usage(
        min(config.get("max_seq_length") or MAX_TOKENS, max_tokens),
        prompts.get("query", ""),
        prompts.get("document") or prompts.get("passage", ""),
        config.get("do_lower_case", False),
    )


class _Weights:
    """A safetensors file, with its tensors under BERT's names."""

    def __init__(self, path: Path) -> None:
        self._file: Any = safe_open(path, "numpy")
        self._stored = {}
        for stored in self._file.keys():  # type: ignore[no-untyped-call]  # noqa: SIM118
            name = stored
            for pattern, replacement in _AS_IN_BERT.items():
                name = re.sub(pattern, replacement, name)
            self._stored[name] = stored

    def __contains__(self, name: str) -> bool:
        return name in self._stored

    def __getitem__(self, name: str) -> Array:
        return np.asarray(self._file.get_tensor(self._stored[name]), np.float32)


def _quantise(rows: Array, limit: int) -> tuple[Array, Array]:
    """Integers, and a scale for each row. It overwrites `rows`, which may be very large."""
    scales = np.maximum(np.maximum(rows.max(axis=1), -rows.min(axis=1)), 1e-9) / limit
    rows /= scales[:, None]
    return rows.round(out=rows).astype(np.int8), scales


class _Transformer:
    def __init__(self, weights: _Weights, config: JsonObject) -> None:
        self._weights, self._config = weights, config
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._outputs: list[str] = []
        self._heads = config.get("num_attention_heads") or config["n_heads"]
        if (activation := config.get("hidden_act", "gelu")) != "gelu":
            raise ValueError(f"its activation is {activation}, not gelu")
        if (kind := config.get("position_embedding_type", "absolute")) != "absolute":
            raise ValueError(f"its positions are {kind}, not absolute")
        self._length = self._op("Shape", "input_ids", start=1)
        states, bias = self._embed(), self._position_bias()
        self._is_large = self.embeddings.shape[1] >= LARGE_SIZE
        layers = config.get("num_hidden_layers") or config["n_layers"]
        for layer in range(layers):
            states = self._layer(states, f"encoder.layer.{layer}", bias)
            if layer == (layers - 1) // 2:  # later layers blur the tokens into the sentence
                self._output(states, "token_states")
        self._states = states

    def add_pooling(self, mode: str, dense_layers: list[tuple[_Weights, bool]]) -> None:
        vector = self._pool(mode)
        for weights, has_tanh in dense_layers:
            vector = self._dense(vector, weights, "linear")
            vector = self._op("Tanh", vector) if has_tanh else vector
        self._output(vector, "sentence_embedding")

    def add_classifier(self) -> None:
        weights = self._weights
        if "classifier.out_proj.weight" in weights:
            hidden, activation, last = "classifier.dense", "Tanh", "classifier.out_proj"
        elif "pre_classifier.weight" in weights:
            hidden, activation, last = "pre_classifier", "Relu", "classifier"
        else:
            hidden, activation, last = "pooler.dense", "Tanh", "classifier"
        vector = self._op(activation, self._dense(self._pool("cls"), weights, hidden))
        self._output(self._dense(vector, weights, last), "logits")

    def serialise(self) -> bytes:
        tensor = helper.make_tensor_value_info
        inputs = [
            tensor("input_ids", TensorProto.INT64, [1, "tokens"]),
            tensor("token_type_ids", TensorProto.INT64, [1, "tokens"]),
            tensor("word_vectors", TensorProto.INT8, [1, "tokens", self.embeddings.shape[1]]),
        ]
        outputs = [tensor(name, TensorProto.FLOAT, None) for name in self._outputs]
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return bytes(
            helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()
        )

    def _embed(self) -> str:
        weights = self._weights
        self.embeddings, scales = _quantise(weights["embeddings.word_embeddings.weight"], 127)
        words = self._op("Cast", "word_vectors", to=TensorProto.FLOAT)
        words = self._op("Mul", words, self._op("Gather", scales[:, None], "input_ids"))
        if (types := "embeddings.token_type_embeddings.weight") in weights:
            words = self._op("Add", words, self._op("Gather", weights[types], "token_type_ids"))
        is_bert = self._config["model_type"] in ("bert", "distilbert")
        first = 0 if is_bert else self._config.get("pad_token_id", 1) + 1
        positions = weights["embeddings.position_embeddings.weight"][first:][:MAX_TOKENS]
        self.max_tokens = len(positions)
        used = self._op("Slice", positions[None], np.array([0]), self._length, np.array([1]))
        return self._add_and_normalise(words, used, "embeddings.LayerNorm")

    def _position_bias(self) -> str:
        """MPNet adds to each attention score a number that depends on the tokens' distance."""
        if (name := "encoder.relative_attention_bias.weight") not in self._weights:
            return ""
        offsets = np.arange(self.max_tokens)[:, None] - np.arange(self.max_tokens)
        distance = np.abs(offsets)
        far = np.minimum(8 + 2 * np.log2(np.maximum(distance, 8) / 8), 15).astype(int)
        buckets = (np.where(distance < 8, distance, far) + 16 * (offsets < 0)).astype(np.int32)
        ends = self._op("Concat", self._length, self._length, axis=0)
        used = self._op("Slice", buckets, np.array([0, 0]), ends)
        return self._op("Gather", self._weights[name].T[None], used, axis=2)

    def _layer(self, states: str, name: str, position_bias: str) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        joined = self._linear(states, *parts)
        split = [f"{joined}.{part}" for part in "qkv"]
        self._nodes.append(helper.make_node("Split", [joined], split, axis=2))
        mixed = self._op("MultiHeadAttention", *split, "", "", position_bias, num_heads=self._heads)
        mixed = self._linear(mixed, f"{name}.attention.output.dense")
        states = self._add_and_normalise(mixed, states, f"{name}.attention.output.LayerNorm")
        inner = self._op("Gelu", self._linear(states, f"{name}.intermediate.dense"))
        linear = self._linear_in_blocks if self._is_large else self._linear
        outer = linear(inner, f"{name}.output.dense")
        return self._add_and_normalise(outer, states, f"{name}.output.LayerNorm")

    def _linear(self, states: str, *names: str) -> str:
        """The layers of these names side by side, with a scale for each output channel."""
        matrix = np.vstack([self._weights[f"{name}.weight"] for name in names])
        bias = np.hstack([self._weights[f"{name}.bias"] for name in names])
        integers, scales = _quantise(matrix, WEIGHT_LIMIT)
        return self._op("DynamicQuantizeMatMul", states, integers.T, scales, "", bias)

    def _linear_in_blocks(self, states: str, name: str) -> str:
        """Slower. In large models a few inputs are so big that one scale would lose the others."""
        matrix = self._weights[f"{name}.weight"]
        rows, columns = matrix.shape
        integers, scales = _quantise(matrix.reshape(-1, BLOCK), 127)
        unsigned = (integers.view(np.uint8) + np.uint8(128)).reshape(rows, -1, BLOCK)
        inputs = states, unsigned, scales, "", "", self._weights[f"{name}.bias"]
        layout = {"N": rows, "K": columns, "bits": 8, "block_size": BLOCK, "accuracy_level": 4}
        return self._op("MatMulNBits", *inputs, **layout)

    def _dense(self, vector: str, weights: _Weights, name: str) -> str:
        bias = [weights[f"{name}.bias"]] if f"{name}.bias" in weights else []
        return self._op("Gemm", vector, weights[f"{name}.weight"], *bias, transB=1)

    def _add_and_normalise(self, states: str, skip: str, name: str) -> str:
        scale, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        epsilon = float(self._config.get("layer_norm_eps", 1e-12))
        total = self._op("Add", states, skip)  # the fused SkipLayerNormalization is slower
        return self._op("LayerNormalization", total, scale, bias, epsilon=epsilon)

    def _pool(self, mode: str) -> str:
        if mode == "cls":
            return self._op("Gather", self._states, np.array(0), axis=1)
        if not (reduce := {"mean": "ReduceMean", "max": "ReduceMax"}.get(mode)):
            raise ValueError(f"its pooling is {mode}, not mean, max or cls")
        return self._op(reduce, self._states, axes=[1], keepdims=0)

    def _output(self, value: str, name: str) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(name)

    def _op(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        """Add a node, and return the name of its result. An array becomes a constant."""
        result, names = f"{kind}_{len(self._nodes)}", []
        for place, given in enumerate(inputs):
            names.append(given if isinstance(given, str) else f"{result}.{place}")
            if not isinstance(given, str):
                self._constants.append(numpy_helper.from_array(given, names[-1]))
        domain = "com.microsoft" if kind in _FUSED else ""
        self._nodes.append(helper.make_node(kind, names, [result], domain=domain, **attributes))
        return result
